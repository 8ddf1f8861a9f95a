// Package gozero checks the cache of github.com/zeromicro/go-zero, used as its sqlc package does:
// Take to read, Del after a write.
package gozero

import (
	"context"
	"time"

	"github.com/zeromicro/go-zero/core/stores/cache"
	"github.com/zeromicro/go-zero/core/syncx"

	"github.com/cachecheck/cachecheck/strategies"
)

type adapter struct {
	cache  cache.Cache
	source strategies.Source
}

// New builds one instance's cache. Its Stat is a literal, since NewStat starts a logger that never stops.
func New(env strategies.Env) strategies.Strategy {
	node := cache.NewNode(connect(env), syncx.NewSingleFlight(), &cache.Stat{}, strategies.ErrNotFound, cache.WithExpiry(time.Minute))
	return adapter{node, env.Source}
}

func (a adapter) Get(ctx context.Context, key string) (value string, err error) {
	err = a.cache.TakeCtx(ctx, &value, key, func(any) error {
		row, err := a.source.Load(ctx, key)
		value = row.Value
		return err
	})
	return value, err
}

func (a adapter) Put(ctx context.Context, key, value string) error {
	if _, err := a.source.Store(ctx, key, value); err != nil {
		return err
	}
	return a.cache.DelCtx(ctx, key)
}
