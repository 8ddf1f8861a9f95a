// Package locks dresses a plain distributed lock as a strategy, so that the checker can drive it.
package locks

import (
	"context"

	"github.com/cachecheck/cachecheck/strategies"
)

// Locker takes a lock by name. Any error means that the caller does not hold it.
type Locker interface {
	Acquire(ctx context.Context, name string) (Lock, error)
}

// Lock is a lock that was taken.
type Lock interface {
	Release(ctx context.Context) error
}

type extender interface {
	Extend(ctx context.Context) error
}

// Strategy uses the source's load as the critical section.
type Strategy struct {
	Locker Locker
	Source strategies.Source
}

// Get loads the row under its lock.
func (s Strategy) Get(ctx context.Context, key string) (string, error) {
	lock, err := s.Locker.Acquire(ctx, "lock:"+key)
	if err != nil {
		return "", err
	}
	defer lock.Release(ctx) //nolint:errcheck // a release that fails leaves the lock to its TTL
	row, err := s.Source.Load(ctx, key)
	if e, ok := lock.(extender); ok && err == nil && e.Extend(ctx) == nil {
		row, err = s.Source.Load(ctx, key)
	}
	return row.Value, err
}

// Put stores the row. Nothing is cached, so it needs no lock.
func (s Strategy) Put(ctx context.Context, key, value string) error {
	_, err := s.Source.Store(ctx, key, value)
	return err
}
