package strategies

import (
	"context"
	"time"
)

// NoCache loads on every read. It is never stale, and shields the source from nothing.
func NoCache(opts ...Option) Factory { return must(noCache, opts) }

func noCache() protocol {
	p := naive()
	p.miss, p.write = nil, storeOnly{}
	return p
}

// Naive is cache-aside: GET, and on a miss load and SET; a write stores the row and deletes the key.
// Spring's @Cacheable behaves so on Redis. Staleness ends with the TTL, and that is its one
// guarantee: every reader of a cold key loads, and a load that a write overtakes caches the old row.
func Naive(opts ...Option) Factory { return must(naive, opts) }

func naive() protocol {
	return protocol{
		config: config{ttl: time.Minute},
		miss:   justReload{},
		fill:   plainFill{},
		write:  storeThenDelete{},
	}
}

// FailOpen is [Naive], but a Redis error on a read counts as a miss. Reads survive an outage, and
// every one of them reaches the source.
func FailOpen(opts ...Option) Factory { return must(failOpen, opts) }

func failOpen() protocol {
	p := naive()
	p.outage.mode = errorIsMiss
	return p
}

// DeleteFirst is [Naive], but a write deletes the key and then stores. A write that cannot reach
// Redis changes nothing, but any read between the two steps caches the old row.
func DeleteFirst(opts ...Option) Factory { return must(deleteFirst, opts) }

func deleteFirst() protocol {
	p := naive()
	p.write = deleteThenStore{}
	return p
}

// WriteThrough is [Naive], but a write stores and then SETs the new value. A write causes no miss,
// but a slower load or writer overwrites it with an older row.
func WriteThrough(opts ...Option) Factory { return must(writeThrough, opts) }

func writeThrough() protocol {
	p := naive()
	p.write = storeThenSet{}
	return p
}

// DoubleDelete is [Naive] with a second delete in the background, 500 ms after a write. That clears
// a stale fill that lands in time. Reads are stale until then, and a longer pause, a crash or Close
// leaves the old row for its whole TTL.
func DoubleDelete(opts ...Option) Factory { return must(doubleDelete, opts) }

func doubleDelete() protocol {
	p := naive()
	p.write, p.secondDelete = storeThenDeleteTwice{}, 500*time.Millisecond
	return p
}

// WithSecondDelete sets how long after a write [DoubleDelete] deletes again.
func WithSecondDelete(delay time.Duration) Option {
	return func(c *config) error {
		c.secondDelete = delay
		return span("the delay of the second delete", delay)
	}
}

type justReload struct{}

func (justReload) onMiss(ctx context.Context, c *cache, k key) (entry, error) {
	return c.fill.reload(ctx, c, k)
}

type plainFill struct{}

func (plainFill) reload(ctx context.Context, c *cache, k key) (entry, error) {
	e, err := c.load(ctx, k)
	if err != nil || !c.cacheable(e) {
		return e, err
	}
	text, ttl := c.pack(e)
	return e, c.unlessTolerated(fromRedis(ctx, c.redis.Set(ctx, k.cached, text, ttl).Err()))
}

type storeOnly struct{}

func (storeOnly) apply(ctx context.Context, c *cache, k key, change entry) error {
	_, err := c.commit(ctx, k, change)
	return err
}

type storeThenDelete struct{}

func (storeThenDelete) apply(ctx context.Context, c *cache, k key, change entry) error {
	if _, err := c.commit(ctx, k, change); err != nil {
		return err
	}
	return fromRedis(ctx, c.redis.Del(ctx, k.cached).Err())
}

type deleteThenStore struct{}

func (deleteThenStore) apply(ctx context.Context, c *cache, k key, change entry) error {
	if err := c.redis.Del(ctx, k.cached).Err(); err != nil {
		return fromRedis(ctx, err)
	}
	return storeOnly{}.apply(ctx, c, k, change)
}

type storeThenSet struct{}

func (storeThenSet) apply(ctx context.Context, c *cache, k key, change entry) error {
	stored, err := c.commit(ctx, k, change)
	switch {
	case err != nil:
		return err
	case !c.cacheable(stored):
		return fromRedis(ctx, c.redis.Del(ctx, k.cached).Err())
	}
	text, ttl := c.pack(stored)
	return fromRedis(ctx, c.redis.Set(ctx, k.cached, text, ttl).Err())
}

type storeThenDeleteTwice struct{}

func (storeThenDeleteTwice) apply(ctx context.Context, c *cache, k key, change entry) error {
	if err := (storeThenDelete{}).apply(ctx, c, k, change); err != nil {
		return err
	}
	c.jobs.start(ctx, func(ctx context.Context) {
		if c.clock.Sleep(ctx, c.secondDelete) == nil {
			c.redis.Del(ctx, k.cached) // the writer has returned: nobody is left to tell
		}
	})
	return nil
}
