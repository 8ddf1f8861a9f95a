package strategies

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

// The writers key maps each write's token to the milliseconds that it had left when the key's TTL
// was last set. The loop ages them by that TTL, so that a stream of writes cannot keep a crashed
// writer's announcement alive.
var announceScript = redis.NewScript(`-- announce
local value, lease, writers = KEYS[1], KEYS[2], KEYS[3]
for _, writer in ipairs(redis.call('HKEYS', writers)) do
  local aged = redis.call('PTTL', writers) - tonumber(ARGV[2])
  if redis.call('HINCRBY', writers, writer, aged) <= 0 then redis.call('HDEL', writers, writer) end
end
redis.call('HSET', writers, ARGV[1], ARGV[2])
redis.call('PEXPIRE', writers, ARGV[2])
redis.call('DEL', value)
redis.call('DEL', lease)
return 1`)

// The announcement may have expired or been lost, and a reader let in, so this invalidates again.
var finishScript = redis.NewScript(`-- finish
local value, lease, writers = KEYS[1], KEYS[2], KEYS[3]
redis.call('DEL', value)
redis.call('DEL', lease)
if ARGV[1] then redis.call('HDEL', writers, ARGV[1]) end
return 1`)

// A write that cannot invalidate tries again at this interval, for this long.
const (
	finishInterval = time.Second
	finishPatience = 7 * time.Second
)

// announcedWrite is the write path of [Fenced].
type announcedWrite struct{}

func (w announcedWrite) apply(ctx context.Context, c *cache, k key, change entry) error {
	token := c.newToken()
	if err := announceScript.Run(ctx, c.redis, k.fencedKeys(), token, c.announceTTL.Milliseconds()).Err(); err != nil {
		return fromRedis(ctx, err)
	}
	_, err := c.commit(ctx, k, change)
	ctx = context.WithoutCancel(ctx) // the row may have changed, whatever became of the caller
	if err != nil {
		// A store that failed may have committed, or may yet, so its announcement stays.
		return errors.Join(err, w.finish(ctx, c, k))
	}
	if err := w.finish(ctx, c, k, token); err != nil {
		return fmt.Errorf("the row is stored, but its invalidation failed: %w", err)
	}
	return nil
}

// finish invalidates the key, and withdraws the announcement if given its token.
func (announcedWrite) finish(ctx context.Context, c *cache, k key, token ...any) error {
	giveUp := c.clock.Now().Add(finishPatience)
	for {
		err := finishScript.Run(ctx, c.redis, k.fencedKeys(), token...).Err()
		if err == nil || errors.Is(err, redis.ErrClosed) || c.clock.Now().After(giveUp) {
			return fromRedis(ctx, err)
		}
		if err := c.clock.Sleep(ctx, finishInterval); err != nil {
			return err
		}
	}
}
