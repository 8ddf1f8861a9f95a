//go:build !linux

package worker

import (
	"io"
	"os"
)

func openPipe(fd uintptr) io.ReadWriter { return os.NewFile(fd, "pipe") }
