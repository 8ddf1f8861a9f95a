package worker

import (
	"io"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// pipe hides its short waits from the runtime, which would spend longer than a step takes on
// handing the processor over and back.
type pipe struct {
	file *os.File
	fd   uintptr
}

func quick(file *os.File) io.ReadWriter { return pipe{file, file.Fd()} }

// shortWait also ends if the runtime wants the processor.
const shortWait = 20 * time.Millisecond

func (p pipe) Read(b []byte) (int, error) {
	poll, limit := unix.PollFd{Fd: int32(p.fd), Events: unix.POLLIN}, unix.NsecToTimespec(int64(shortWait))
	if ready, _, _ := syscall.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&poll)), 1, uintptr(unsafe.Pointer(&limit)), 0, 0, 0); ready == 1 {
		if n := p.raw(unix.SYS_READ, b); n > 0 {
			return n, nil
		}
	}
	return p.file.Read(b)
}

// atomicWrite is how much a pipe takes whole or not at all.
const atomicWrite = 4096

func (p pipe) Write(b []byte) (int, error) {
	if len(b) <= atomicWrite && p.raw(unix.SYS_WRITE, b) == len(b) {
		return len(b), nil
	}
	return p.file.Write(b)
}

// raw returns the bytes moved, or -1.
func (p pipe) raw(trap uintptr, b []byte) int {
	n, _, _ := syscall.RawSyscall(trap, p.fd, uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b)))
	return int(n)
}
