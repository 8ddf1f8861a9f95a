//go:build amd64 || arm64

package worker

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// forbidSockets makes this process die, with a stack trace, if it opens an IP socket from now on.
// A kernel that refuses the filter leaves things as they were.
func forbidSockets() {
	const load, equals, result = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, unix.BPF_RET | unix.BPF_K
	const callNumber, firstArgument = 0, 16 // offsets in struct seccomp_data
	filter := []unix.SockFilter{
		{Code: load, K: callNumber},
		{Code: equals, K: unix.SYS_SOCKET, Jf: 4},
		{Code: load, K: firstArgument},
		{Code: equals, K: unix.AF_INET, Jt: 1},
		{Code: equals, K: unix.AF_INET6, Jf: 1},
		{Code: result, K: unix.SECCOMP_RET_TRAP},
		{Code: result, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == nil {
		_, _, _ = unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
			unix.SECCOMP_FILTER_FLAG_TSYNC|unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, uintptr(unsafe.Pointer(&program)))
	}
}
