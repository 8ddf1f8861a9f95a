package strategies

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// WithLocalTier keeps up to size rows in the process for ttl each, in front of Redis. Writes drop
// them on every instance by pub/sub, so every instance that writes needs this option. A peer serves
// the old row until the message arrives, or for ttl if it is lost. Close the strategy when done.
func WithLocalTier(size int, ttl time.Duration) Option {
	return func(c *config) error {
		c.localSize, c.localTTL = size, ttl
		return cmp.Or(positive("the size of the local tier", size), span("the local TTL", ttl))
	}
}

const resubscribeDelay = time.Second

type localTier struct {
	rows       *memo
	channel    string
	subscribed atomic.Bool // rows are kept only while invalidations can arrive
}

func startLocalTier(c *cache) *localTier {
	l := &localTier{rows: newMemo(c.clock, c.localSize, c.localTTL), channel: c.prefix + "invalidations"}
	sub := c.redis.Subscribe(context.Background()) // connects on first use
	c.jobs.start(context.Background(), func(ctx context.Context) { l.listen(ctx, c, sub) })
	c.jobs.start(context.Background(), func(ctx context.Context) {
		<-ctx.Done()
		sub.Close() // the only way to interrupt Receive
	})
	return l
}

func (l *localTier) listen(ctx context.Context, c *cache, sub *redis.PubSub) {
	_ = sub.Subscribe(ctx, l.channel) // Receive subscribes again whenever it reconnects
	for {
		received, err := sub.Receive(ctx)
		switch message := received.(type) {
		case *redis.Subscription:
			l.rows.forgetAll()
			l.subscribed.Store(true)
		case *redis.Message:
			l.rows.forget(message.Payload)
		}
		if err != nil {
			l.subscribed.Store(false)
			if c.clock.Sleep(ctx, resubscribeDelay) != nil {
				return
			}
		}
	}
}

func (l *localTier) read(ctx context.Context, c *cache, k key) (entry, error) {
	if !l.subscribed.Load() {
		return c.readShared(ctx, k)
	}
	if e, found := l.rows.get(k.cached); found {
		c.observeHit(e)
		return e, nil
	}
	slot := l.rows.reserve(k.cached)
	defer l.rows.cancel(slot)
	e, err := c.readShared(ctx, k)
	if err == nil && c.cacheable(e) && !e.borrowed {
		l.rows.keep(slot, e)
	}
	return e, err
}

func (l *localTier) invalidate(ctx context.Context, c *cache, k key) error {
	l.rows.forget(k.cached)
	ctx = context.WithoutCancel(ctx) // peers must hear, whatever became of the caller
	return fromRedis(ctx, c.redis.Publish(ctx, l.channel, k.cached).Err())
}
