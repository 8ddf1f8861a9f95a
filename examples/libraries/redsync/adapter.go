// Package redsync checks github.com/go-redsync/redsync on one Redis node.
package redsync

import (
	"context"
	"time"

	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/strategies"
)

type locker struct{ sync *redsync.Redsync }

// New builds one instance's locker. A lock lives 2 s, and a caller tries three times, a second apart.
func New(env strategies.Env) properties.Locker {
	return locker{redsync.New(goredis.NewPool(env.Redis))}
}

func (l locker) Acquire(ctx context.Context, name string) (properties.Lock, error) {
	mutex := l.sync.NewMutex(name, redsync.WithExpiry(2*time.Second), redsync.WithTries(3), redsync.WithRetryDelay(time.Second))
	return lock{mutex}, mutex.LockContext(ctx)
}

type lock struct{ mutex *redsync.Mutex }

func (l lock) Release(ctx context.Context) error {
	_, err := l.mutex.UnlockContext(ctx)
	return err
}

func (l lock) Extend(ctx context.Context) error {
	_, err := l.mutex.ExtendContext(ctx)
	return err
}
