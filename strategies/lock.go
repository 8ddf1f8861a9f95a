package strategies

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/redis/go-redis/v9"
)

// lock is one caller's claim on a Redis key.
type lock struct {
	name  string
	token string // anyHolder, or unique to the caller
}

// anyHolder is the value of a lock that does not know its holder.
const anyHolder = "1"

func (c *cache) newToken() string { return fmt.Sprintf("t%016x", c.rand.Uint64()) }

func (l lock) acquire(ctx context.Context, c *cache) (won bool, err error) {
	won, err = c.redis.SetNX(ctx, l.name, l.token, c.lockTTL).Result()
	return won, fromRedis(ctx, err)
}

var releaseScript = redis.NewScript(`-- release
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
return redis.call('DEL', KEYS[1])`)

// release runs even if the caller was cancelled, since others are waiting.
func (l lock) release(ctx context.Context, c *cache) error {
	ctx = context.WithoutCancel(ctx)
	if l.token == anyHolder {
		return fromRedis(ctx, c.redis.Del(ctx, l.name).Err())
	}
	return fromRedis(ctx, releaseScript.Run(ctx, c.redis, []string{l.name}, l.token).Err())
}

// lead takes the given path, and then releases the lock.
func (l lock) lead(ctx context.Context, c *cache, k key, path missPath) (e entry, err error) {
	defer func() {
		if releaseErr := l.release(ctx, c); err == nil {
			err = c.unlessTolerated(releaseErr)
		}
	}()
	return path.onMiss(ctx, c, k)
}

// polling is when a reader that lost the lock looks again.
type polling struct {
	atOnce    int // looks without a sleep, before the rest
	interval  time.Duration
	doublings int           // of the interval
	total     time.Duration // of the sleeps
}

// sleeps yields the sleep before each look.
func (p polling) sleeps() iter.Seq[time.Duration] {
	return func(yield func(time.Duration) bool) {
		for range p.atOnce {
			if !yield(0) {
				return
			}
		}
		for look, left := 0, p.total; left > 0; look++ {
			d := min(p.interval<<min(look, p.doublings), left)
			if !yield(d) {
				return
			}
			left -= d
		}
	}
}

func (c *cache) sleep(ctx context.Context, d time.Duration) error {
	if d == 0 {
		return ctx.Err()
	}
	return c.clock.Sleep(ctx, d)
}
