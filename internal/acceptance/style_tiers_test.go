package acceptance

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/strategies"
)

// Two tiers: a sync.Map that a janitor sweeps, in front of a Redis hash that a pipeline fills.

type tiers struct {
	rdb   *redis.Client
	db    strategies.Source
	local sync.Map
}

type localItem struct {
	value   string
	expires time.Time
}

func newTiers(env strategies.Env) strategies.Strategy {
	c := &tiers{rdb: env.Redis, db: env.Source}
	go c.janitor()
	return c
}

func (c *tiers) janitor() {
	for now := range time.Tick(4 * time.Second) {
		c.local.Range(func(key, item any) bool {
			if now.After(item.(localItem).expires) {
				c.local.Delete(key)
			}
			return true
		})
	}
}

func (c *tiers) Get(ctx context.Context, key string) (string, error) {
	if item, ok := c.local.Load(key); ok {
		return item.(localItem).value, nil
	}
	value, err := c.rdb.HGet(ctx, key, "value").Result()
	if err != nil {
		row, err := c.db.Load(ctx, key)
		if err != nil {
			return "", err
		}
		value = row.Value
		pipe := c.rdb.Pipeline()
		pipe.HSet(ctx, key, "value", value)
		pipe.Expire(ctx, key, time.Minute)
		if _, err := pipe.Exec(ctx); err != nil {
			return "", err
		}
	}
	c.local.Store(key, localItem{value, time.Now().Add(2 * time.Second)})
	return value, nil
}

func (c *tiers) Put(ctx context.Context, key, value string) error {
	if _, err := c.db.Store(ctx, key, value); err != nil {
		return err
	}
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return c.rdb.Del(ctx, key).Err() })
	g.Go(func() error { return c.rdb.Del(ctx, "index").Err() })
	g.Go(func() error { c.local.Delete(key); return nil })
	return g.Wait()
}

func TestStyleTiers(t *testing.T) {
	t.Parallel()
	expect(t, newTiers,
		breaks(warm, properties.NoStaleAfterWrite()), // the other instance keeps its copy
		holds(warm, properties.Converges()),          // until the janitor comes
		breaks(cold, properties.Converges()),
		breaks(alone, properties.NoLeaks()),
		holds(alone, properties.KeysExpire()))
}
