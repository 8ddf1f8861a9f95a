package bubble

import (
	"time"
	"unsafe"
)

// These types mirror the start of the runtime's own. Package synctest can neither tell when the
// next timer is due nor move time without firing timers on the way, and the checker needs both.
// Verify proves the mirror right before it is trusted.

type runtimeBubble struct {
	_      uintptr
	timers runtimeTimers
	_      uint64
	now    int64
	_      [3]unsafe.Pointer
	_      [2]bool
	total  int
}

type runtimeTimers struct {
	_               uintptr
	heap            []heapEntry
	_               [2]uint32
	_               uintptr
	minWhenHeap     int64
	minWhenModified int64
}

type heapEntry struct {
	timer *runtimeTimer
	when  int64
}

type runtimeTimer struct {
	_      uintptr
	_      uint8
	state  uint8
	isChan bool
	isFake bool
	_      uint32
	order  uint32 // among timers due at the same instant
	when   int64
	_      int64
	_      [3]unsafe.Pointer
	_      uintptr
	owner  *runtimeTimers
}

// zombie marks a timer that is in the heap but will not fire.
const zombie = 1 << 2

type timeTimer struct {
	_     unsafe.Pointer
	_     bool
	timer runtimeTimer
}

// locate finds the bubble of the calling goroutine, or nil if the runtime is laid out otherwise.
//
//go:nocheckptr
//go:norace
func locate() *runtimeBubble {
	probe := time.AfterFunc(time.Hour, func() {})
	defer probe.Stop()
	now := time.Now().UnixNano()
	t := &(*timeTimer)(unsafe.Pointer(probe)).timer
	if t.when != now+int64(time.Hour) || !t.isFake || t.isChan || t.owner == nil {
		return nil
	}
	b := (*runtimeBubble)(unsafe.Add(unsafe.Pointer(t.owner), -int(unsafe.Offsetof(runtimeBubble{}.timers))))
	if b.now != now || b.timers.minWhenHeap != t.when || len(b.timers.heap) != 1 || b.timers.heap[0].timer != t {
		return nil
	}
	return b
}
