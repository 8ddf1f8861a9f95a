package catalog

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	claimPrefix = "claim:" // no JSON value starts with this
	claimTTL    = 5 * time.Second
)

var fillIfClaimed = redis.NewScript(`
if redis.call('GET', KEYS[1]) == ARGV[1] then
	redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
end
return 0`)

// cached returns the JSON under key. On a miss it claims the key, loads, and caches the result
// only if the claim is still there. Update deletes the key, and the claim with it.
func (s Service) cached(ctx context.Context, key string, load func() ([]byte, error)) ([]byte, error) {
	data, err := s.Redis.Get(ctx, key).Bytes()
	if bytes.HasPrefix(data, []byte(claimPrefix)) {
		return load() // another reader will fill it
	}
	if !errors.Is(err, redis.Nil) {
		return data, err
	}
	claim := claimPrefix + rand.Text()
	if err := s.Redis.SetNX(ctx, key, claim, claimTTL).Err(); err != nil {
		return nil, err
	}
	if data, err = load(); err != nil {
		return nil, err
	}
	return data, fillIfClaimed.Run(ctx, s.Redis, []string{key}, claim, data, cacheTTL.Milliseconds()).Err()
}
