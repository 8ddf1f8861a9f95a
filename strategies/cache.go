package strategies

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/clock"
)

// protocol is a strategy as a choice of parts. The parts are structs rather than closures, so that
// the checker can see which memory calls share.
type protocol struct {
	config
	miss  missPath // nil: reads never use Redis
	hit   hitPath  // nil: a hit is returned as it is
	fill  fillPath
	write writePath
}

// A missPath gets the row when Redis has none.
type missPath interface {
	onMiss(ctx context.Context, c *cache, k key) (entry, error)
}

// A hitPath decides whether a cached row needs a refresh.
type hitPath interface {
	onHit(ctx context.Context, c *cache, k key, cached entry) (entry, error)
}

// A fillPath loads the row and caches it.
type fillPath interface {
	reload(ctx context.Context, c *cache, k key) (entry, error)
}

// A writePath commits a change to the source and updates Redis.
type writePath interface {
	apply(ctx context.Context, c *cache, k key, change entry) error
}

// cache runs a protocol for one instance.
type cache struct {
	protocol
	redis  *redis.Client
	source Source
	clock  clock.Clock
	rand   *rand.Rand

	jobs     jobs
	local    *localTier // nil without WithLocalTier
	fallback fallback   // nil unless the outage policy has one
}

func newCache(p protocol, env Env) *cache {
	if env.Source == nil {
		panic("strategies: Env.Source is nil")
	}
	if env.Redis == nil && (p.miss != nil || p.localSize > 0) {
		panic("strategies: Env.Redis is nil")
	}
	c := &cache{protocol: p, redis: env.Redis, source: env.Source, clock: env.Clock, rand: env.Rand}
	if c.clock == nil {
		c.clock = clock.Wall()
	}
	if c.rand == nil {
		c.rand = rand.New(runtimeRandom{})
	}
	c.fallback = p.outage.newFallback(c.clock)
	if p.localSize > 0 {
		c.local = startLocalTier(c)
	}
	return c
}

// runtimeRandom is the runtime's generator: seeded by the system, and safe for concurrent use.
type runtimeRandom struct{}

func (runtimeRandom) Uint64() uint64 { return rand.Uint64() }

func (c *cache) Get(ctx context.Context, name string) (string, error) {
	k, err := c.keyFor(ctx, name)
	if err != nil {
		return "", err
	}
	var e entry
	if c.local != nil {
		e, err = c.local.read(ctx, c, k)
	} else {
		e, err = c.readShared(ctx, k)
	}
	switch {
	case err != nil:
		return "", err
	case e.absent:
		return "", ErrNotFound
	}
	return e.value, nil
}

// readShared reads through Redis, under the outage policy.
func (c *cache) readShared(ctx context.Context, k key) (entry, error) {
	if c.fallback != nil {
		return c.fallback.read(ctx, c, k)
	}
	return c.readThrough(ctx, k)
}

func (c *cache) readThrough(ctx context.Context, k key) (entry, error) {
	if c.miss == nil {
		c.observe(Miss, 0)
		return c.load(ctx, k)
	}
	cached, found, err := c.cachedRow(ctx, k, c.redis.Get(ctx, k.cached))
	if err != nil {
		return entry{}, err
	}
	if !found {
		c.observe(Miss, 0)
		return c.miss.onMiss(ctx, c, k)
	}
	c.observeHit(cached)
	if c.hit != nil {
		return c.hit.onHit(ctx, c, k, cached)
	}
	return cached, nil
}

func (c *cache) Put(ctx context.Context, name, value string) error {
	return c.change(ctx, name, entry{value: value})
}

func (c *cache) Delete(ctx context.Context, name string) error {
	if _, ok := c.source.(SourceDeleter); !ok {
		return ErrCannotDelete
	}
	return c.change(ctx, name, entry{absent: true})
}

func (c *cache) change(ctx context.Context, name string, change entry) error {
	k, err := c.keyFor(ctx, name)
	if err != nil {
		return err
	}
	err = c.write.apply(ctx, c, k, change)
	// A write that failed may have committed, so copies go either way.
	if c.fallback != nil {
		c.fallback.forget(k)
	}
	if c.local != nil {
		err = errors.Join(err, c.local.invalidate(ctx, c, k))
	}
	return err
}

// Close stops background work and waits for it to end. It leaves the Redis client open.
func (c *cache) Close() error {
	c.jobs.stop()
	return nil
}
