package acceptance

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

// Each subject here breaks only if a context ends at one particular moment.

// bestEffort ignores a failed DEL.
type bestEffort struct{ aside }

func (b bestEffort) Put(ctx context.Context, key, value string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if _, err := b.db.Store(ctx, key, value); err != nil {
		return err
	}
	b.rdb.Del(ctx, key)
	return nil
}

func TestContextEndsBetweenStoreAndDelete(t *testing.T) {
	t.Parallel()
	factory := func(env strategies.Env) strategies.Strategy { return bestEffort{asideOf(env)} }
	expect(t, factory, holds(oneWrite, properties.NoStaleAfterWrite()))
	for _, faults := range []schedule.Faults{{Cancel: 1}, {Pause: 1}} {
		replays(t, factory, with(oneWrite, faults), properties.NoStaleAfterWrite())
	}
}

// delegating hands its writes, with their contexts, to a worker.
type delegating struct {
	bestEffort
	jobs chan func()
}

func (d delegating) Put(ctx context.Context, key, value string) error {
	done := make(chan error)
	d.jobs <- func() { done <- d.bestEffort.Put(ctx, key, value) }
	return <-done
}

func TestContextEndsInAWorker(t *testing.T) {
	t.Parallel()
	replays(t, func(env strategies.Env) strategies.Strategy {
		d := delegating{bestEffort{asideOf(env)}, make(chan func())}
		go func() {
			for job := range d.jobs {
				job()
			}
		}()
		return d
	}, with(oneWrite, schedule.Faults{Cancel: 1}), properties.NoStaleAfterWrite())
}

// replays fails unless the check finds a violation whose saved trace reproduces.
func replays(t *testing.T, factory strategies.Factory, s schedule.Scenario, p schedule.Property) {
	t.Helper()
	got := schedule.Explore(t, factory, s, p)
	if t.Log(schedule.Report(got)); got.Verdict != schedule.Violated {
		t.Fatal("want a violation")
	}
	path := filepath.Join(t.TempDir(), "trace.json")
	if err := schedule.WriteTrace(path, got.Trace); err != nil {
		t.Fatal(err)
	}
	trace, err := schedule.ReadTrace(path)
	if err != nil {
		t.Fatal(err)
	}
	if replayed := schedule.Replay(t, factory, trace, nil, p); !replayed.Reproduced {
		t.Errorf("the trace did not reproduce: %s", replayed.Departure)
	}
}

func TestPauseEndsBetweenTwoTimers(t *testing.T) {
	t.Parallel()
	replays(t, withGet(func(a aside) getter {
		return func(ctx context.Context, key string) (string, error) {
			soon, stopSoon := context.WithTimeout(ctx, 3*time.Second)
			defer stopSoon()
			later, stopLater := context.WithTimeout(ctx, 4*time.Second)
			defer stopLater()
			a.rdb.Set(ctx, "mark", 1, 0)
			if soon.Err() == nil || later.Err() != nil {
				a.rdb.Del(ctx, "mark")
			}
			row, err := a.db.Load(ctx, key)
			return row.Value, err
		}
	}), schedule.Scenario{Readers: 1, NoProbe: true, Faults: schedule.Faults{Pause: 1}}, marks)
}

// marks is broken by a load that follows no deletion.
var marks = schedule.Property{Name: "unmarked", Observe: func(e schedule.Event, m *schedule.Memory) error {
	if m.Exercised = true; e.Kind == schedule.Deleted {
		m.Call["deleted"] = 1
	} else if e.Kind == schedule.Loading && m.Call["deleted"] == 0 {
		return errors.New("the mark is still there")
	}
	return nil
}}

func TestContextHasEndedBeforeTheCall(t *testing.T) {
	t.Parallel()
	keepsItsSlot := withGet(func(a aside) getter {
		var slot sync.Mutex
		return func(ctx context.Context, key string) (string, error) {
			if !slot.TryLock() {
				return "", errors.New("busy")
			}
			if err := a.rdb.Get(ctx, key).Err(); err != nil && !errors.Is(err, redis.Nil) {
				return "", err
			}
			defer slot.Unlock()
			row, err := a.db.Load(ctx, key)
			return row.Value, err
		}
	})
	replays(t, keepsItsSlot, with(alone, schedule.Faults{Cancel: 1}), properties.Recovers())
}

func TestContextOfTheWarmUpIsKept(t *testing.T) {
	t.Parallel()
	expect(t, withGet(func(a aside) getter {
		var first context.Context
		return func(ctx context.Context, key string) (string, error) {
			if first == nil {
				first = ctx
			}
			return a.Get(first, key)
		}
	}), breaks(schedule.Scenario{Readers: 1, Warm: true, Faults: schedule.Faults{Cancel: 1}}, properties.Recovers()))
}
