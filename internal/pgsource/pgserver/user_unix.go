//go:build unix

package pgserver

import (
	"os"
	"os/exec"
	"syscall"
)

const nobody = 65534

// dropRoot hands the directory and the commands to an unprivileged user, if this process is root.
func dropRoot(dir string, commands ...*exec.Cmd) error {
	if os.Geteuid() != 0 {
		return nil
	}
	for _, cmd := range commands {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return os.Chown(dir, nobody, nobody)
}
