package acceptance

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

// Each subject here does work outside its calls, which faults must reach.

func with(s schedule.Scenario, faults schedule.Faults) schedule.Scenario {
	s.Faults = faults
	return s
}

var oneWrite = schedule.Scenario{Writers: 1, Warm: true}

// deletesLater deletes a key after a write has returned.
type deletesLater struct {
	aside
	delay time.Duration
	// callers makes it use the caller's context, and delete no sooner.
	callers bool
}

func (d deletesLater) Put(ctx context.Context, key, value string) (err error) {
	if d.callers {
		_, err = d.db.Store(ctx, key, value)
	} else {
		err = d.aside.Put(ctx, key, value)
	}
	if !d.callers || err != nil {
		ctx = context.WithoutCancel(ctx)
	}
	go func() {
		time.Sleep(d.delay)
		d.rdb.Del(ctx, key)
	}()
	return err
}

func deletingLater(delay time.Duration, callers bool) strategies.Factory {
	return func(env strategies.Env) strategies.Strategy { return deletesLater{asideOf(env), delay, callers} }
}

func TestFaultEndsAfterBackgroundWork(t *testing.T) {
	t.Parallel()
	converges := properties.Converges()
	expect(t, deletingLater(500*time.Millisecond, false),
		holds(oneWrite, converges), breaks(with(oneWrite, schedule.Faults{Failover: 1}), converges))
	expect(t, deletingLater(8*time.Second, false),
		holds(cold, converges), breaks(with(cold, schedule.Faults{LateCommand: 1}), converges))
}

func TestContextEndsAfterTheCall(t *testing.T) {
	t.Parallel()
	expect(t, deletingLater(time.Second, true),
		holds(oneWrite, properties.Converges()), breaks(with(oneWrite, schedule.Faults{Cancel: 1}), properties.Converges()))
}

// writesBehind leaves its writes to a ticker, and never tries one twice.
type writesBehind struct {
	aside
	dirty chan [2]string
}

func (w writesBehind) Put(_ context.Context, key, value string) error {
	w.dirty <- [2]string{key, value}
	return nil
}

func TestFaultMeetsTheFactorysTicker(t *testing.T) {
	t.Parallel()
	expect(t, func(env strategies.Env) strategies.Strategy {
		w := writesBehind{asideOf(env), make(chan [2]string, 8)}
		go func() {
			for range time.Tick(2 * time.Second) {
				for len(w.dirty) > 0 {
					row := <-w.dirty
					_ = w.aside.Put(context.Background(), row[0], row[1])
				}
			}
		}()
		return w
	}, holds(oneWrite, properties.Converges()), breaks(with(oneWrite, schedule.Faults{SourceError: 1}), properties.Converges()))
}

func TestIdleInstanceRestartsAndPreloads(t *testing.T) {
	t.Parallel()
	s := schedule.Scenario{Instances: 2, Writers: 1}
	expect(t, func(env strategies.Env) strategies.Strategy {
		_, _ = asideOf(env).fill(context.Background(), "k", func() time.Duration { return time.Minute })
		return asideOf(env)
	}, holds(s, properties.NoStaleAfterWrite()), breaks(with(s, schedule.Faults{Crash: 1}), properties.NoStaleAfterWrite()))
}

// generational has keys that are named after the time at which it was made.
type generational struct {
	aside
	born time.Time
}

func (g generational) Get(ctx context.Context, key string) (string, error) {
	if g.rdb.SetNX(ctx, fmt.Sprint(g.born.UnixMilli(), key), 1, time.Minute).Val() {
		return g.aside.fill(ctx, key, func() time.Duration { return time.Minute })
	}
	return g.rdb.Get(ctx, key).Result()
}

func TestIdleInstanceRestartsAtAnotherTime(t *testing.T) {
	t.Parallel()
	s := schedule.Scenario{Readers: 1, Warm: true, NoProbe: true}
	expect(t, func(env strategies.Env) strategies.Strategy { return generational{asideOf(env), time.Now()} },
		holds(s, properties.BoundedLoads(0)), breaks(with(s, schedule.Faults{Crash: 1}), properties.BoundedLoads(0)))
}

// deletesBehind caches nothing, and reports a deletion before it is made.
type deletesBehind struct{ aside }

func (d deletesBehind) Get(ctx context.Context, key string) (string, error) {
	row, err := d.db.Load(ctx, key)
	return row.Value, err
}

func (d deletesBehind) Delete(ctx context.Context, key string) error {
	go func() { _, _ = d.db.(strategies.SourceDeleter).Delete(context.WithoutCancel(ctx), key) }()
	return nil
}

func TestLateDeletionOfARowThatWasOnceAbsent(t *testing.T) {
	t.Parallel()
	expect(t, func(env strategies.Env) strategies.Strategy { return deletesBehind{asideOf(env)} },
		breaks(schedule.Scenario{Readers: 1, Writers: 1, Deleters: 1, Absent: true}, properties.NoStaleAfterWrite()))
}

func TestHedgedLoadIsOneCall(t *testing.T) {
	t.Parallel()
	hedging := withGet(func(a aside) getter {
		return func(ctx context.Context, key string) (string, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			values := make(chan string, 2)
			for range 2 {
				go func() { row, _ := a.db.Load(ctx, key); values <- row.Value }()
			}
			return <-values, nil
		}
	})
	expect(t, hedging, holds(schedule.Scenario{Readers: 1, NoProbe: true}, properties.MutualExclusion()), breaks(apart, properties.MutualExclusion()))
}
