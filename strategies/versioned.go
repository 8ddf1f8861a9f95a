package strategies

import (
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"
)

// Versioned keeps a counter per key. A miss reads it, loads, and fills only if it is unchanged; a
// write stores, increments it and deletes the key. No load that a write overtook is cached, however
// slow. But every reader of a cold key loads, counters never expire, an evicted one comes back as 0,
// and a writer that crashes after its store leaves the old row.
func Versioned(opts ...Option) Factory { return must(versioned, opts) }

func versioned() protocol { return withCounter(naive()) }

// VersionedLease is [Lease] with the fill and write of [Versioned], no jitter, and followers that
// read twice more without sleeping. It is the protocol of the benchmarks. A lost lock cannot make
// it stale; an evicted counter or a crashed writer can.
func VersionedLease(opts ...Option) Factory { return must(versionedLease, opts) }

func versionedLease() protocol {
	p := withCounter(lease())
	p.jitter, p.polling = jitter{}, polling{atOnce: 2}
	return p
}

func withCounter(p protocol) protocol {
	p.fill, p.write = counterGuard{}, counterGuard{}
	return p
}

// SourceVersioned is [Lease], but the cached value carries Row.Version, and fills and writes set it
// only if theirs is newer. A Delete leaves a marker with its version. The guard is the cached value
// itself: once that is evicted or expires, a slow load caches an old row.
func SourceVersioned(opts ...Option) Factory { return must(sourceVersioned, opts) }

func sourceVersioned() protocol {
	p := lease()
	p.fill, p.write, p.keepsVersion = versionGuard{}, versionGuard{}, true
	return p
}

type counterGuard struct{}

var fillIfUnchanged = redis.NewScript(`-- fill-if-unchanged
if (redis.call('GET', KEYS[2]) or '0') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
return 1`)

func (counterGuard) reload(ctx context.Context, c *cache, k key) (entry, error) {
	seen, err := c.redis.Get(ctx, k.counter()).Result()
	if errors.Is(err, redis.Nil) {
		seen = "0"
	} else if err != nil {
		return entry{}, fromRedis(ctx, err)
	}
	e, err := c.load(ctx, k)
	if err != nil || !c.cacheable(e) {
		return e, err
	}
	text, ttl := c.pack(e)
	err = fillIfUnchanged.Run(ctx, c.redis, []string{k.cached, k.counter()}, seen, text, ttl.Milliseconds()).Err()
	return e, c.unlessTolerated(fromRedis(ctx, err))
}

func (counterGuard) apply(ctx context.Context, c *cache, k key, change entry) error {
	if _, err := c.commit(ctx, k, change); err != nil {
		return err
	}
	if err := c.redis.Incr(ctx, k.counter()).Err(); err != nil {
		return fromRedis(ctx, err)
	}
	return fromRedis(ctx, c.redis.Del(ctx, k.cached).Err())
}

type versionGuard struct{}

// Versions are compared as digits, because Lua's numbers round those above 2^53.
var setIfNewer = redis.NewScript(`-- set-if-newer
local ours, theirs = ARGV[1], string.match(redis.call('GET', KEYS[1]) or '', '^~v=(%d+)')
if theirs and (#theirs > #ours or (#theirs == #ours and theirs >= ours)) then return 0 end
redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
return 1`)

func (g versionGuard) reload(ctx context.Context, c *cache, k key) (entry, error) {
	e, err := c.load(ctx, k)
	if err != nil || !c.cacheable(e) {
		return e, err
	}
	return e, c.unlessTolerated(g.set(ctx, c, k, e))
}

func (g versionGuard) apply(ctx context.Context, c *cache, k key, change entry) error {
	stored, err := c.commit(ctx, k, change)
	if err != nil {
		return err
	}
	return g.set(ctx, c, k, stored)
}

func (versionGuard) set(ctx context.Context, c *cache, k key, e entry) error {
	if e.version < 0 {
		return fmt.Errorf("the source gave key %q the negative version %d", k.row, e.version)
	}
	text, ttl := c.pack(e)
	return fromRedis(ctx, setIfNewer.Run(ctx, c.redis, []string{k.cached}, e.version, text, ttl.Milliseconds()).Err())
}
