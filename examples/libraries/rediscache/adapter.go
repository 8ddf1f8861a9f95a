// Package rediscache checks github.com/go-redis/cache, used as a cache-aside: Once to read, Delete
// after a write.
package rediscache

import (
	"context"
	"time"

	"github.com/go-redis/cache/v9"

	"github.com/cachecheck/cachecheck/strategies"
)

type adapter struct {
	cache  *cache.Cache
	source strategies.Source
}

// New builds one instance's cache, with no in-memory tier.
func New(env strategies.Env) strategies.Strategy {
	return adapter{cache.New(&cache.Options{Redis: env.Redis}), env.Source}
}

func (a adapter) Get(ctx context.Context, key string) (value string, err error) {
	err = a.cache.Once(&cache.Item{Ctx: ctx, Key: key, Value: &value, TTL: time.Minute, Do: func(*cache.Item) (any, error) {
		row, err := a.source.Load(ctx, key)
		return row.Value, err
	}})
	return value, err
}

func (a adapter) Put(ctx context.Context, key, value string) error {
	if _, err := a.source.Store(ctx, key, value); err != nil {
		return err
	}
	return a.cache.Delete(ctx, key)
}
