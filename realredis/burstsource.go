package realredis

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/clock"
	"github.com/cachecheck/cachecheck/strategies"
)

// standIn is a source that has every row, and takes a fixed time to load one.
type standIn struct{ loadTime time.Duration }

func (s standIn) Load(ctx context.Context, key string) (strategies.Row, error) {
	return strategies.Row{Value: "value of " + key, Version: 1}, clock.Wall().Sleep(ctx, s.loadTime)
}

func (standIn) Store(context.Context, string, string) (strategies.Row, error) {
	return strategies.Row{}, errors.New("a burst's stand-in source is read-only")
}

// meteredSource is one instance's view of the source. It counts loads and injects their faults.
type meteredSource struct {
	strategies.Source
	burst    *burst
	instance *instance
}

func (s meteredSource) Load(ctx context.Context, key string) (strategies.Row, error) {
	// A strategy may detach a load from its caller, but not from its instance.
	if err := s.instance.ctx.Err(); err != nil {
		return strategies.Row{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.instance.ctx, cancel)()

	b, began := s.burst, time.Now()
	b.loading.Add(1)
	defer b.loading.Add(-1)
	first := b.loads.Add(1) == 1
	if first && b.Inject == Crash {
		b.arrivals.await(ctx)
		s.instance.crash()
		return strategies.Row{}, errCrashed
	}
	row, err := s.Source.Load(ctx, key)
	if err != nil && !errors.Is(err, strategies.ErrNotFound) && ctx.Err() == nil {
		b.fail(fmt.Errorf("the source failed: %w", err))
	}
	b.arrivals.await(ctx)
	if first && b.Inject == SlowLoad && err == nil {
		err = clock.Wall().Sleep(ctx, b.SlowLoadTime-time.Since(began))
	}
	return row, err
}

func (b *burst) awaitBackgroundLoads() {
	ctx, cancel := context.WithTimeout(b.ctx, callDeadline)
	defer cancel()
	pollUntil(ctx, func() bool { return b.loading.Load() == 0 })
}

func pollUntil(ctx context.Context, done func() bool) {
	for !done() && ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
}

// openingCommands is how many of its commands a caller needs to find a key cold: a read, and then a
// second read or a try for a lock.
const openingCommands = 2

// arrivals knows when every caller has had its first look at the cache. It is a go-redis hook.
type arrivals struct {
	pending atomic.Int64 // callers yet to start, and opening commands yet to be answered
	over    atomic.Bool
}

type commandCountKey struct{}

func asCaller(ctx context.Context) context.Context {
	return context.WithValue(ctx, commandCountKey{}, new(atomic.Int64))
}

func (a *arrivals) expect(callers int) { a.pending.Add(int64(callers)) }

func (a *arrivals) arrive() { a.pending.Add(-1) }

func (a *arrivals) await(ctx context.Context) {
	pollUntil(ctx, func() bool { return a.over.Load() || a.pending.Load() == 0 })
	if ctx.Err() == nil {
		a.over.Store(true)
	}
}

func (a *arrivals) track(ctx context.Context, send func() error) error {
	if sent, ok := ctx.Value(commandCountKey{}).(*atomic.Int64); ok && sent.Add(1) <= openingCommands {
		a.pending.Add(1)
		defer a.pending.Add(-1)
	}
	return send()
}

func (a *arrivals) DialHook(next redis.DialHook) redis.DialHook { return next }

func (a *arrivals) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		return a.track(ctx, func() error { return next(ctx, cmd) })
	}
}

func (a *arrivals) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		return a.track(ctx, func() error { return next(ctx, cmds) })
	}
}
