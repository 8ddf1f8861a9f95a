// Package tether runs a server as a child process that does not outlive this one.
package tether

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"time"
)

const (
	// maxSocketDir leaves room for a socket's name in the 104 bytes that macOS allows for its path.
	maxSocketDir = 60
	startLimit   = 30 * time.Second
	stopLimit    = 5 * time.Second
)

// Process is a running child and the directory that goes away with it.
type Process struct {
	cmd     *exec.Cmd
	output  bytes.Buffer // safe to read once exited is closed
	exited  chan struct{}
	stopped func()
}

// TempDir makes a private directory whose path is short enough to hold a unix socket.
func TempDir() (string, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil || len(parent) > maxSocketDir && runtime.GOOS != "windows" {
		parent = "/tmp"
	}
	return os.MkdirTemp(parent, "cachecheck-")
}

// Start runs cmd and takes over dir. If this process ends without calling Stop, the child is sent
// the signal and dir is removed all the same. The child does not see the terminal's Ctrl-C.
func Start(cmd *exec.Cmd, dir string, signal syscall.Signal) (*Process, error) {
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &p.output, &p.output, time.Second
	detach(cmd, signal)
	started := make(chan error)
	go func() {
		// Linux signals the child when the thread that started it ends, so hold on to that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait()
		}
		close(p.exited)
	}()
	if err := <-started; err != nil {
		_ = os.RemoveAll(dir)
		return nil, err
	}
	dismiss, err := startJanitor(cmd.Process.Pid, signal, dir)
	p.stopped = sync.OnceFunc(func() {
		p.end(signal)
		_ = os.RemoveAll(dir)
		dismiss()
	})
	if err != nil {
		p.Stop()
		return nil, err
	}
	return p, nil
}

// Await polls until ready. If the child exits or ctx ends first, it calls Stop and says why.
func (p *Process) Await(ctx context.Context, ready func() bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, startLimit, fmt.Errorf("not ready after %v", startLimit))
	defer cancel()
	for !ready() {
		select {
		case <-time.After(time.Millisecond):
		case <-p.exited:
			p.Stop()
			return fmt.Errorf("%v: %s", p.cmd.ProcessState, bytes.TrimSpace(p.output.Bytes()))
		case <-ctx.Done():
			p.Stop()
			return context.Cause(ctx)
		}
	}
	return nil
}

// Stop ends the child, waits for it and removes the directory. It may be called more than once.
func (p *Process) Stop() { p.stopped() }

func (p *Process) end(signal syscall.Signal) {
	if p.cmd.Process.Signal(signal) == nil {
		select {
		case <-p.exited:
		case <-time.After(stopLimit):
		}
	}
	_ = p.cmd.Process.Kill()
	<-p.exited
}
