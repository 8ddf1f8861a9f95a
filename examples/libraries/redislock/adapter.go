// Package redislock checks github.com/bsm/redislock.
package redislock

import (
	"context"
	"time"

	"github.com/bsm/redislock"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/strategies"
)

const ttl = 2 * time.Second

type locker struct{ client *redislock.Client }

// New builds one instance's locker. A caller tries three times, a second apart.
func New(env strategies.Env) properties.Locker { return locker{redislock.New(env.Redis)} }

func (l locker) Acquire(ctx context.Context, name string) (properties.Lock, error) {
	retry := redislock.LimitRetry(redislock.LinearBackoff(time.Second), 2)
	held, err := l.client.Obtain(ctx, name, ttl, &redislock.Options{RetryStrategy: retry})
	return lock{held}, err
}

type lock struct{ *redislock.Lock }

func (l lock) Extend(ctx context.Context) error { return l.Refresh(ctx, ttl, nil) }
