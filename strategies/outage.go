package strategies

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/cachecheck/cachecheck/clock"
)

// outagePolicy is what a read does when Redis fails. A write always fails.
type outagePolicy struct {
	mode   outageMode
	limit  int           // of fallback loads, or of stale copies
	period time.Duration // that the breaker stays open, or that a copy may be served
}

type outageMode uint8

const (
	failClosed outageMode = iota
	errorIsMiss
	fallbackLoads
	staleCopies
)

// WithFailClosed fails a read with [ErrUnavailable] when Redis fails. It is the default, except in
// [FailOpen].
func WithFailClosed() Option {
	return func(c *config) error {
		c.outage = outagePolicy{}
		return nil
	}
}

// WithFallbackLoads opens a breaker for cooldown when Redis fails a read. Until it closes, the
// instance's reads skip Redis: the first few load from the source, up to loads of them over all
// keys, and the rest fail with [ErrUnavailable].
func WithFallbackLoads(loads int, cooldown time.Duration) Option {
	return func(c *config) error {
		c.outage = outagePolicy{mode: fallbackLoads, limit: loads, period: cooldown}
		return cmp.Or(positive("the number of fallback loads", loads), span("the breaker's cooldown", cooldown))
	}
}

// WithStaleCopy keeps the rows of the last size keys that the instance read. When Redis fails, a
// read returns its key's copy if that is younger than maxAge, though a write may have replaced it.
func WithStaleCopy(size int, maxAge time.Duration) Option {
	return func(c *config) error {
		c.outage = outagePolicy{mode: staleCopies, limit: size, period: maxAge}
		return cmp.Or(positive("the number of stale copies", size), span("the age of a stale copy", maxAge))
	}
}

// unlessTolerated drops a Redis error that came once the read had its row, unless reads fail closed.
func (c *cache) unlessTolerated(err error) error {
	if c.outage.mode != failClosed && isOutage(err) {
		return nil
	}
	return err
}

// unlessFailOpen drops a Redis error that is to count as a miss.
func (c *cache) unlessFailOpen(err error) error {
	if c.outage.mode != errorIsMiss {
		return err
	}
	return c.unlessTolerated(err)
}

// A fallback answers reads that Redis cannot.
type fallback interface {
	read(ctx context.Context, c *cache, k key) (entry, error)
	forget(k key)
}

func (p outagePolicy) newFallback(clk clock.Clock) fallback {
	switch p.mode {
	case fallbackLoads:
		return &breaker{}
	case staleCopies:
		return staleCopy{newMemo(clk, p.limit, p.period)}
	}
	return nil
}

type breaker struct {
	mu       sync.Mutex
	cause    error // the failure that last opened it
	closesAt time.Time
	loads    int // since it opened
}

func (b *breaker) read(ctx context.Context, c *cache, k key) (entry, error) {
	if b.isOpen(c.clock.Now()) {
		c.observe(Miss, 0)
	} else {
		e, err := c.readThrough(ctx, k)
		if !isOutage(err) {
			return e, err
		}
		b.open(c.clock.Now(), c.outage.period, err)
	}
	if err := b.admit(c.outage.limit); err != nil {
		return entry{}, err
	}
	return c.load(ctx, k)
}

func (b *breaker) forget(key) {}

func (b *breaker) isOpen(now time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return now.Before(b.closesAt)
}

func (b *breaker) open(now time.Time, cooldown time.Duration, cause error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !now.Before(b.closesAt) { // reads that fail together share one allowance
		b.cause, b.closesAt, b.loads = cause, now.Add(cooldown), 0
	}
}

func (b *breaker) admit(limit int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.loads >= limit {
		return b.cause
	}
	b.loads++
	return nil
}

type staleCopy struct{ copies *memo }

func (s staleCopy) read(ctx context.Context, c *cache, k key) (entry, error) {
	slot := s.copies.reserve(k.cached)
	defer s.copies.cancel(slot)
	e, err := c.readThrough(ctx, k)
	if err == nil {
		s.copies.keep(slot, e)
	} else if isOutage(err) {
		if old, found := s.copies.get(k.cached); found {
			old.borrowed = true
			return old, nil
		}
	}
	return e, err
}

func (s staleCopy) forget(k key) { s.copies.forget(k.cached) }
