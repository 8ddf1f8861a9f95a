package linked

import _ "unsafe"

//go:linkname now runtime.nanotime
func now() int64

type T struct{}
