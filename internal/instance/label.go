package instance

import (
	"context"
	"runtime/pprof"
	"strconv"
	"sync"
	"unsafe"
)

// label marks the goroutines of one slot. It is a profiler label, since that is the one thing that
// a goroutine inherits from the one that starts it.
type label struct {
	ctx  context.Context
	slot int32
}

//go:linkname currentLabels runtime/pprof.runtime_getProfLabel
func currentLabels() unsafe.Pointer

var (
	labelsBySlot    sync.Map // int32 to label
	slotsByLabelSet sync.Map // unsafe.Pointer to int32
)

func labelOf(slot int32) label {
	if known, ok := labelsBySlot.Load(slot); ok {
		return known.(label)
	}
	l := label{pprof.WithLabels(context.Background(), pprof.Labels("call", strconv.Itoa(int(slot)))), slot}
	known, _ := labelsBySlot.LoadOrStore(slot, l)
	return known.(label)
}

func (l label) apply() {
	pprof.SetGoroutineLabels(l.ctx)
	slotsByLabelSet.LoadOrStore(currentLabels(), l.slot)
}

func clearLabel() { pprof.SetGoroutineLabels(context.Background()) }

// currentSlot returns the slot of the call that started the calling goroutine, or 0.
func (s *session) currentSlot() int32 {
	if slot, ok := slotsByLabelSet.Load(currentLabels()); ok && int(slot.(int32)) < len(s.slots) {
		return slot.(int32)
	}
	return 0
}
