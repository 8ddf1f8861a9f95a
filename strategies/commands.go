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

// cachedRow reads the reply to a GET of the cached row. Its callers send the command themselves, so
// that a trace points at their step of the protocol.
func (c *cache) cachedRow(ctx context.Context, k key, reply *redis.StringCmd) (e entry, found bool, err error) {
	text, err := reply.Result()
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
		return entry{}, false, c.unlessTolerated(fromRedis(ctx, c.redis.Del(ctx, k.cached).Err()))
	}
	return entry{}, false, fmt.Errorf("%w: key %q: %w", ErrUndecodable, k.cached, err)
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
