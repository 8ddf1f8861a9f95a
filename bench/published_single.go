package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cachecheck/cachecheck/clock"
	"github.com/cachecheck/cachecheck/realredis"
	"github.com/cachecheck/cachecheck/strategies"
)

// source has one row, whatever the key. A load picks it at once, and delivers it after the load time.
type source struct {
	stores, loads atomic.Int64
	duringLoad    func()
}

func rowAt(stores int64) strategies.Row {
	return strategies.Row{Value: fmt.Sprint("v", stores+1), Version: stores + 1}
}

func (s *source) Load(ctx context.Context, _ string) (strategies.Row, error) {
	s.loads.Add(1)
	picked := rowAt(s.stores.Load())
	if s.duringLoad != nil {
		s.duringLoad()
	}
	return picked, clock.Wall().Sleep(ctx, realredis.DefaultLoadTime)
}

func (s *source) Store(context.Context, string, string) (strategies.Row, error) {
	return rowAt(s.stores.Add(1)), nil
}

// instance builds the named strategy. With no namespace, it caches a row under the row's own key.
func (b published) instance(name string, s *source) (strategies.Strategy, error) {
	factory, err := strategies.New(name)
	if err != nil {
		return nil, err
	}
	return factory(strategies.Env{Redis: b.redis, Source: s, Clock: clock.Wall()}), nil
}

// warm returns the named strategy once it has cached a key of the same name.
func (b published) warm(name string, s *source) (strategies.Strategy, error) {
	cache, err := b.instance(name, s)
	if err == nil {
		_, err = cache.Get(b.ctx, name)
	}
	return cache, err
}

func (b published) refreshAhead() error {
	const name, callers, left = "refresh-ahead", 50, 3 * time.Second
	s := &source{}
	cache, err := b.warm(name, s)
	if err != nil {
		return err
	}
	if err := b.redis.PExpire(b.ctx, name, left).Err(); err != nil {
		return err
	}
	s.loads.Store(0)
	s.stores.Add(1) // so that only the cache can give the first version
	var group errgroup.Group
	var fromCache atomic.Int64
	gate := make(chan struct{})
	for range callers {
		group.Go(func() error {
			<-gate
			value, err := cache.Get(b.ctx, name)
			if value == rowAt(0).Value {
				fromCache.Add(1)
			}
			return err
		})
	}
	close(gate)
	if err := errors.Join(group.Wait(), clock.Wall().Sleep(b.ctx, 10*realredis.DefaultLoadTime)); err != nil {
		return err
	}
	ttl, err := b.redis.PTTL(b.ctx, name).Result()
	b.row(code(name)+", 3 s left, 50 callers", "served from cache; loads; TTL after", "50; 1; renewed",
		fmt.Sprintf("%d; %d; %d s", fromCache.Load(), s.loads.Load(), ttl/time.Second))
	return err
}

func (b published) writeDuringLoad() error {
	for _, published := range [][2]string{{"naive", "the old row, 59 s to live"}, {"versioned", "nothing"}} {
		name, key, s := published[0], "overtaken-"+published[0], &source{}
		cache, err := b.instance(name, s)
		if err != nil {
			return err
		}
		var putErr error
		s.duringLoad = sync.OnceFunc(func() { putErr = cache.Put(b.ctx, key, rowAt(1).Value) })
		_, getErr := cache.Get(b.ctx, key)
		time.Sleep(time.Millisecond) // as whole seconds, the TTL would depend on whether one has passed
		ttl, ttlErr := b.redis.PTTL(b.ctx, key).Result()
		next, nextErr := cache.Get(b.ctx, key)
		if err := errors.Join(putErr, getErr, ttlErr, nextErr); err != nil {
			return err
		}
		cached := fmt.Sprintf("the new row, %d s to live", ttl/time.Second)
		if s.loads.Load() > 1 {
			cached = "nothing"
		} else if next == rowAt(0).Value {
			cached = fmt.Sprintf("the old row, %d s to live", ttl/time.Second)
		}
		b.row("A write during a miss's load", "what "+code(name)+" caches", published[1], cached)
	}
	return nil
}
