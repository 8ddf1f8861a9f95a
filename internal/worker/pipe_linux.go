package worker

import (
	"io"
	"syscall"
	"unsafe"
)

// pipe is the worker's end of one. It hides its system calls from the runtime, which would
// otherwise wake its monitor thread for each; the worker has nothing else to do meanwhile.
type pipe uintptr

func openPipe(fd uintptr) io.ReadWriter { return pipe(fd) }

func (p pipe) call(trap uintptr, b []byte) (int, error) {
	for {
		switch n, _, errno := syscall.RawSyscall(trap, uintptr(p), uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b))); {
		case errno == syscall.EINTR:
		case errno != 0:
			return 0, errno
		case n == 0 && len(b) > 0:
			return 0, io.EOF
		default:
			return int(n), nil
		}
	}
}

func (p pipe) Read(b []byte) (int, error) { return p.call(syscall.SYS_READ, b) }

func (p pipe) Write(b []byte) (written int, err error) {
	for n := 0; written < len(b) && err == nil; written += n {
		n, err = p.call(syscall.SYS_WRITE, b[written:])
	}
	return written, err
}
