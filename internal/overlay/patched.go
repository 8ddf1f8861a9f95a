//go:build cachecheck_patched

package overlay

import "runtime"

// Patched reports whether this binary runs on the patched runtime.
const Patched = true

// Reseed seeds the caller's bubble: draws decides what the top-level functions of math/rand/v2
// return, and order decides select, map iteration, timers due at one instant and maphash seeds.
func Reseed(draws, order uint64) { runtime.CachecheckReseed(draws, order) }

// Drew reports whether the caller's bubble has used those top-level functions since Reseed.
func Drew() bool { return runtime.CachecheckDrew() }
