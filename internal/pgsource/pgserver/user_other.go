//go:build !unix

package pgserver

import "os/exec"

func dropRoot(string, ...*exec.Cmd) error { return nil }
