package acceptance

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/races"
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
		return g.fill(ctx, key, func() time.Duration { return time.Minute })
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

// pooled hands its reads to a worker, which the first one starts.
func pooled(ttl time.Duration) strategies.Factory {
	return withGet(func(a aside) getter {
		jobs := make(chan func())
		start := sync.OnceFunc(func() {
			go func() {
				for job := range jobs {
					job()
				}
			}()
		})
		return func(_ context.Context, key string) (value string, err error) {
			start()
			done := make(chan struct{})
			jobs <- func() { value, err = a.get(context.Background(), key, ttl); close(done) }
			<-done
			return value, err
		}
	})
}

func TestLoadsOfAWorker(t *testing.T) {
	t.Parallel()
	expect(t, pooled(time.Second), holds(alone, properties.BoundedLoads(1)),
		breaks(schedule.Scenario{Instances: 2, Readers: 2, NearExpiry: true, NoProbe: true}, properties.BoundedLoads(1)))
}

// refreshesBehind has a worker load a row after a write, and again if that took too long. A failure
// then leaves a mark for ever.
type refreshesBehind struct {
	aside
	jobs chan string
}

func (r refreshesBehind) Put(ctx context.Context, key, value string) error {
	_, err := r.db.Store(ctx, key, value)
	r.jobs <- key
	return err
}

func (r refreshesBehind) work(ctx context.Context) {
	for key := range r.jobs {
		r.rdb.Set(ctx, "lease", 1, 20*time.Millisecond)
		if _, err := r.db.Load(ctx, key); err != nil || r.rdb.Exists(ctx, "lease").Val() == 1 {
			continue
		}
		if _, err := r.db.Load(ctx, key); err != nil {
			r.rdb.Set(ctx, "broken", 1, 0)
		}
	}
}

func TestFaultAfterAWorkersSlowLoad(t *testing.T) {
	t.Parallel()
	expect(t, func(env strategies.Env) strategies.Strategy {
		r := refreshesBehind{asideOf(env), make(chan string, 4)}
		go r.work(context.Background())
		return r
	}, breaks(schedule.Scenario{Writers: 1, Faults: schedule.Faults{SourceError: 1}}, properties.KeysExpire()))
}

func TestFactoryPingsInAnOutage(t *testing.T) {
	t.Parallel()
	s := schedule.Scenario{Readers: 1, Untimed: true, FaultLimit: time.Second, Faults: schedule.Faults{Crash: 1, Outage: 1}}
	expect(t, withGet(func(a aside) getter {
		if err := a.rdb.Ping(context.Background()).Err(); err != nil {
			return func(context.Context, string) (string, error) { return "", err }
		}
		return a.Get
	}), breaks(s, properties.Recovers()))
}

func TestFactoryOfALateRestartIsNotStuck(t *testing.T) {
	t.Parallel()
	expect(t, func(env strategies.Env) strategies.Strategy {
		_, _ = env.Source.Load(context.Background(), "k")
		go func() {
			for range time.Tick(45 * time.Second) { // only to keep time moving
			}
		}()
		return asideOf(env)
	}, holds(schedule.Scenario{Readers: 1, NoProbe: true, Window: 100 * time.Second, Faults: schedule.Faults{Crash: 1}}, properties.BoundedWait(time.Second)))
}

type stoppable struct {
	aside
	stop chan struct{}
}

func startStoppable(env strategies.Env) stoppable {
	s := stoppable{asideOf(env), make(chan struct{})}
	go func() { <-s.stop }()
	return s
}

type (
	closesPlainly     struct{ stoppable }
	closesWithContext struct{ stoppable }
)

func (c closesPlainly) Close()                          { close(c.stop) }
func (c closesWithContext) Close(context.Context) error { close(c.stop); return nil }

func TestOtherKindsOfClose(t *testing.T) {
	t.Parallel()
	ends := holds(alone, properties.NoLeaks())
	expect(t, func(env strategies.Env) strategies.Strategy { return closesPlainly{startStoppable(env)} }, ends)
	expect(t, func(env strategies.Env) strategies.Strategy { return closesWithContext{startStoppable(env)} }, ends)
}

func TestNearExpiryNeedsATTL(t *testing.T) {
	t.Parallel()
	expect(t, pooled(0), claim{schedule.Scenario{Readers: 1, NearExpiry: true}, properties.BoundedLoads(1), schedule.Incomplete})
	got := schedule.Explore(t, pooled(0), races.ExpiryStampede())
	mentions(t, schedule.Report(got), "not exercised expiry")
}
