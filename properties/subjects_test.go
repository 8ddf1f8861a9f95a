package properties_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/clock"
	"github.com/cachecheck/cachecheck/strategies"
)

// direct is the base of the small subjects. It caches nothing, so no property finds fault with it.
type direct struct {
	Redis  *redis.Client
	Source strategies.Source
	Clock  clock.Clock
	Rand   *rand.Rand
}

func directTo(env strategies.Env) direct { return direct{env.Redis, env.Source, env.Clock, env.Rand} }

func (d direct) Get(ctx context.Context, key string) (string, error) {
	row, err := d.Source.Load(ctx, key)
	return row.Value, err
}

func (d direct) Put(ctx context.Context, key, value string) error {
	_, err := d.Source.Store(ctx, key, value)
	return err
}

// cachedOr returns the value at a Redis key, or else what miss gets.
func (d direct) cachedOr(ctx context.Context, redisKey string, miss func() (string, error)) (string, error) {
	value, err := d.Redis.Get(ctx, redisKey).Result()
	if errors.Is(err, redis.Nil) {
		return miss()
	}
	return value, err
}

// aside is plain cache-aside at a Redis key.
func (d direct) aside(ctx context.Context, redisKey, key string) (string, error) {
	return d.cachedOr(ctx, redisKey, func() (string, error) {
		value, err := d.Get(ctx, key)
		if err != nil {
			return "", err
		}
		return value, d.Redis.Set(ctx, redisKey, value, time.Minute).Err()
	})
}

// putThenDelete stores the row and deletes Redis keys.
func (d direct) putThenDelete(ctx context.Context, key, value string, redisKeys ...string) error {
	if err := d.Put(ctx, key, value); err != nil {
		return err
	}
	return d.Redis.Del(ctx, redisKeys...).Err()
}

func (d direct) token() string { return fmt.Sprintf("t%016x", d.Rand.Uint64()) }
