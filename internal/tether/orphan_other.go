//go:build unix && !linux

package tether

import "syscall"

const kernelSignalsOrphans = false

func signalOnParentDeath(*syscall.SysProcAttr, syscall.Signal) {}
