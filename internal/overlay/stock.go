//go:build !cachecheck_patched

package overlay

// Patched reports whether this binary runs on the patched runtime.
const Patched = false

// Reseed seeds the caller's bubble on the patched runtime. Here it does nothing.
func Reseed(_, _ uint64) {}

// Drew reports, on the patched runtime, whether the caller's bubble has used the top-level
// functions of math/rand/v2 since Reseed. Here it is always false.
func Drew() bool { return false }
