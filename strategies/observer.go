package strategies

import (
	"errors"
	"strconv"
	"time"
)

// Observer receives a strategy's metrics. It is called from many goroutines at once, and must not
// block. It never sees a key, so a metric's labels stay few.
type Observer interface {
	// Observe reports one event. The duration is 0 except for [ValueAge] and [LoadTime].
	Observe(metric Metric, d time.Duration)
}

// ObserverFunc makes an [Observer] of a function.
type ObserverFunc func(metric Metric, d time.Duration)

// Observe calls f.
func (f ObserverFunc) Observe(metric Metric, d time.Duration) { f(metric, d) }

// Metric is a kind of event that an [Observer] sees.
type Metric uint8

// The metrics.
const (
	Hit             Metric = iota // a read's first look found the row
	Miss                          // a read's first look did not
	LeaseWon                      // a caller took a lock or lease
	LeaseContended                // a caller found it taken; once per call
	RefreshDone                   // a row was reloaded before it left Redis
	RefreshFailed                 // such a reload failed
	FollowerTimeout               // a reader gave up waiting for another's load
	ValueAge                      // the time since a hit's value was cached in Redis
	LoadTime                      // the time that a load took, failed or not
)

// String returns a name fit for a label, such as "lease_won".
func (m Metric) String() string {
	names := [...]string{
		"hit", "miss", "lease_won", "lease_contended", "refresh_done", "refresh_failed",
		"follower_timeout", "value_age", "load_time",
	}
	if int(m) >= len(names) {
		return "metric_" + strconv.Itoa(int(m))
	}
	return names[m]
}

// WithObserver reports metrics to o. Cached values then carry the time at which they were cached.
func WithObserver(o Observer) Option {
	return func(c *config) error {
		if f, isFunc := o.(ObserverFunc); o == nil || isFunc && f == nil {
			return errors.New("the observer is nil")
		}
		c.observer = o
		return nil
	}
}

func (c *cache) observe(metric Metric, d time.Duration) {
	if c.observer != nil {
		c.observer.Observe(metric, d)
	}
}

func (c *cache) observeHit(e entry) {
	c.observe(Hit, 0)
	if c.observer != nil && e.cachedAt != 0 {
		c.observe(ValueAge, max(c.clock.Now().Sub(time.UnixMilli(e.cachedAt)), 0))
	}
}

func (c *cache) observeLock(won bool) {
	if won {
		c.observe(LeaseWon, 0)
	} else {
		c.observe(LeaseContended, 0)
	}
}
