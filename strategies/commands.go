package strategies

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/redis/go-redis/v9"
)

const forever = time.Duration(math.MaxInt64)

// lookup is one GET of the cached row.
func (c *cache) lookup(ctx context.Context, k key) (e entry, found bool, err error) {
	text, err := c.redis.Get(ctx, k.cached).Result()
	if err == nil {
		return c.accept(ctx, k, text)
	}
	if errors.Is(err, redis.Nil) {
		return entry{}, false, nil
	}
	return entry{}, false, c.unlessFailOpen(fromRedis(ctx, err))
}

// accept decodes a cached value.
func (c *cache) accept(ctx context.Context, k key, text string) (e entry, found bool, err error) {
	e, err = decode(text)
	if err == nil && c.checkValue != nil && !e.absent {
		err = c.checkValue(e.value)
	}
	switch {
	case err == nil:
		return e, true, nil
	case c.undecodableIsMiss:
		// Left in place, it would make a guarded fill stand down.
		return entry{}, false, c.unlessTolerated(c.remove(ctx, k.cached))
	}
	return entry{}, false, fmt.Errorf("%w: key %q: %w", ErrUndecodable, k.cached, err)
}

func (c *cache) set(ctx context.Context, k key, e entry) error {
	text, ttl := c.pack(e)
	return fromRedis(ctx, c.redis.Set(ctx, k.cached, text, ttl).Err())
}

func (c *cache) remove(ctx context.Context, redisKey string) error {
	return fromRedis(ctx, c.redis.Del(ctx, redisKey).Err())
}

// remaining is the time that the cached row has left.
func (c *cache) remaining(ctx context.Context, k key) (time.Duration, error) {
	left, err := c.redis.PTTL(ctx, k.cached).Result()
	if err != nil {
		return forever, c.unlessTolerated(fromRedis(ctx, err))
	}
	if left == -1 { // the key has no TTL
		return forever, nil
	}
	return max(left, 0), nil
}
