//go:build unix

package tether

import (
	"fmt"
	"os/exec"
	"strconv"
	"syscall"
)

// janitor waits for a line. If its input ends without one, its parent is dead and it cleans up.
const janitor = `read -r line && exit; [ "$1" = 0 ] || kill "-$2" "$1"; rm -rf -- "$3" || { sleep 1; rm -rf -- "$3"; }`

func detach(cmd *exec.Cmd, signal syscall.Signal) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	signalOnParentDeath(cmd.SysProcAttr, signal)
}

func startJanitor(pid int, signal syscall.Signal, dir string) (dismiss func(), err error) {
	if kernelSignalsOrphans {
		pid = 0
	}
	cmd := exec.Command("/bin/sh", "-c", janitor, "cachecheck-janitor", strconv.Itoa(pid), strconv.Itoa(int(signal)), dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return func() {}, fmt.Errorf("start the clean-up shell: %w", err)
	}
	return func() {
		_, _ = fmt.Fprintln(input)
		_ = cmd.Wait()
	}, nil
}
