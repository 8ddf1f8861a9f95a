// Package sturdyc checks github.com/viccon/sturdyc with Redis as its distributed storage:
// GetOrFetch to read, and a delete from both tiers after a write.
package sturdyc

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/viccon/sturdyc"

	"github.com/cachecheck/cachecheck/strategies"
)

type adapter struct {
	cache *sturdyc.Client[string]
	env   strategies.Env
}

// New builds one instance's cache. Values live 5 s in memory and a minute in Redis.
func New(env strategies.Env) strategies.Strategy {
	return adapter{sturdyc.New[string](100, 1, 5*time.Second, 10, sturdyc.WithDistributedStorage(storage{redis: env.Redis})), env}
}

func (a adapter) Get(ctx context.Context, key string) (string, error) {
	return a.cache.GetOrFetch(ctx, key, func(ctx context.Context) (string, error) {
		row, err := a.env.Source.Load(ctx, key)
		return row.Value, err
	})
}

func (a adapter) Put(ctx context.Context, key, value string) error {
	if _, err := a.env.Source.Store(ctx, key, value); err != nil {
		return err
	}
	defer a.cache.Delete(key) // last, or a read could copy the old value back from Redis
	return a.env.Redis.Del(ctx, key).Err()
}

// storage is the part that sturdyc leaves to its user.
type storage struct {
	sturdyc.DistributedStorage // nil: only GetOrFetchBatch calls the batch methods
	redis                      *redis.Client
}

func (s storage) Get(ctx context.Context, key string) ([]byte, bool) {
	record, err := s.redis.Get(ctx, key).Bytes()
	return record, err == nil
}

func (s storage) Set(ctx context.Context, key string, record []byte) {
	s.redis.Set(ctx, key, record, time.Minute)
}
