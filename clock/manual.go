package clock

import (
	"context"
	"maps"
	"sync"
	"time"
)

// Manual is a virtual [Clock] that moves only when told to.
type Manual struct {
	mu       sync.Mutex
	now      time.Time
	sleepers map[chan struct{}]time.Time // when to close each channel
}

// NewManual returns a clock that stands at start.
func NewManual(start time.Time) *Manual { return &Manual{now: start} }

// Now returns the clock's time.
func (m *Manual) Now() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.now
}

// Sleep waits until the clock has advanced by d, or returns the context's error if that ends first.
func (m *Manual) Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	wake := make(chan struct{})
	m.mu.Lock()
	if m.sleepers == nil {
		m.sleepers = make(map[chan struct{}]time.Time)
	}
	m.sleepers[wake] = m.now.Add(d)
	m.mu.Unlock()

	select {
	case <-wake:
	case <-ctx.Done():
		m.mu.Lock()
		delete(m.sleepers, wake)
		m.mu.Unlock()
	}
	return ctx.Err()
}

// Advance moves the clock forward by d and wakes the sleepers that are then due, without waiting
// for them to run. It panics if d is negative.
func (m *Manual) Advance(d time.Duration) {
	if d < 0 {
		panic("clock: cannot advance by the negative duration " + d.String())
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.now = m.now.Add(d)
	maps.DeleteFunc(m.sleepers, func(wake chan struct{}, due time.Time) bool {
		if due.After(m.now) {
			return false
		}
		close(wake)
		return true
	})
}

// Sleepers returns the number of calls waiting in Sleep, so that a test can tell when to advance.
func (m *Manual) Sleepers() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.sleepers)
}
