// Package bubble runs code in a testing/synctest bubble whose clock moves only when told to.
package bubble

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// Bubble is the clock and census of one bubble. Only the goroutine that Run started may use it,
// and only while all others are blocked.
type Bubble struct {
	// T ends with the bubble.
	T *testing.T

	runtime  *runtimeBubble
	baseline int
	// pending holds the timers that will fire, oldest first. Age breaks ties between timers that are
	// due together, which the runtime would break at random.
	pending []heapEntry
}

// Run calls f in a new bubble, and reports whether it left goroutines blocked for ever.
func Run(f func(*Bubble)) (leaked bool) {
	defer func() {
		r := recover()
		leaked = r != nil
		if leaked && !strings.HasPrefix(fmt.Sprint(r), "deadlock") {
			panic(r)
		}
	}()
	synctest.Test(new(testing.T), func(t *testing.T) {
		b := &Bubble{T: t, runtime: locate()}
		if b.runtime != nil {
			b.baseline = b.Goroutines()
		}
		f(b)
	})
	return false
}

// Wait returns once every other goroutine is blocked.
//
//go:norace
func (b *Bubble) Wait() {
	synctest.Wait()
	b.pending = slices.DeleteFunc(b.pending, stale)
	for _, e := range b.runtime.timers.heap {
		e.when = e.timer.when
		if !stale(e) && !slices.Contains(b.pending, e) {
			b.pending = append(b.pending, e)
		}
	}
}

//go:norace
func stale(e heapEntry) bool {
	t := e.timer
	return t.owner == nil || t.state&zombie != 0 || t.when == 0 || t.when != e.when
}

// Goroutines counts the goroutines that f has started, and that are still there.
//
//go:norace
func (b *Bubble) Goroutines() int { return b.runtime.total - b.baseline }

// Timers appends the time left on each timer that is running.
//
//go:norace
func (b *Bubble) Timers(left []time.Duration) []time.Duration {
	for _, e := range b.pending {
		left = append(left, time.Duration(e.when-b.runtime.now))
	}
	return left
}

// Jump moves the clock in one leap, as a paused process sees it. The timers that fell due fire in
// order, at the new time, during the next Wait.
//
//go:norace
func (b *Bubble) Jump(d time.Duration) {
	b.runtime.now += int64(d)
	now, timers := b.runtime.now, &b.runtime.timers
	if len(timers.heap) == 0 {
		// The runtime throws if it finds a stale minimum in the past.
		timers.minWhenHeap, timers.minWhenModified = 0, 0
		return
	}
	slices.SortStableFunc(b.pending, func(x, y heapEntry) int { return cmp.Compare(x.when, y.when) })
	for i, e := range b.pending {
		e.timer.order, e.timer.when = uint32(i), max(e.when, now)
	}
	for i, e := range timers.heap {
		timers.heap[i].when = max(cmp.Or(e.timer.when, e.when), now)
	}
	slices.SortFunc(timers.heap, heapOrder) // a sorted slice is a heap
	timers.minWhenHeap, timers.minWhenModified = timers.heap[0].when, 0
}

//go:norace
func heapOrder(x, y heapEntry) int {
	return cmp.Or(cmp.Compare(x.when, y.when), cmp.Compare(x.timer.order, y.timer.order))
}

// Verify reports whether this Go runtime's bubbles can be driven.
var Verify = sync.OnceValue(func() error {
	works := false
	Run(func(b *Bubble) {
		if b.runtime == nil {
			return
		}
		start := time.Now()
		woke := make(chan time.Duration, 1)
		go func() { time.Sleep(time.Second); woke <- time.Since(start) }()
		b.Wait()
		if b.Goroutines() != 1 || !slices.Equal(b.Timers(nil), []time.Duration{time.Second}) {
			return
		}
		b.Jump(time.Minute)
		b.Wait()
		works = b.Goroutines() == 0 && <-woke == time.Minute
	})
	if !works {
		return errors.New("cachecheck cannot drive the timers of " + runtime.Version() + "; use Go 1.26, or a newer cachecheck")
	}
	return nil
})
