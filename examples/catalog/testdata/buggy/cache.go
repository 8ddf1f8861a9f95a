package catalog

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"
)

// cached returns the JSON under key. On a miss it loads it, and caches it.
func (s Service) cached(ctx context.Context, key string, load func() ([]byte, error)) ([]byte, error) {
	data, err := s.Redis.Get(ctx, key).Bytes()
	if !errors.Is(err, redis.Nil) {
		return data, err
	}
	if data, err = load(); err != nil {
		return nil, err
	}
	return data, s.Redis.Set(ctx, key, data, cacheTTL).Err()
}
