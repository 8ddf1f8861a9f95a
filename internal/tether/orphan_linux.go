package tether

import "syscall"

const kernelSignalsOrphans = true

func signalOnParentDeath(attr *syscall.SysProcAttr, signal syscall.Signal) { attr.Pdeathsig = signal }
