//go:build !unix

package tether

import (
	"os/exec"
	"syscall"
)

// Outside Unix, only Stop ends the child.

func detach(*exec.Cmd, syscall.Signal) {}

func startJanitor(int, syscall.Signal, string) (dismiss func(), err error) { return func() {}, nil }
