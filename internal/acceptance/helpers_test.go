// Package acceptance checks ordinary code through go test, as a user does.
package acceptance

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

// aside is the plain cache-aside that most subjects here start from.
type aside struct {
	rdb *redis.Client
	db  strategies.Source
}

func asideOf(env strategies.Env) aside { return aside{env.Redis, env.Source} }

func newAside(env strategies.Env) strategies.Strategy { return asideOf(env) }

func (a aside) Get(ctx context.Context, key string) (string, error) {
	return a.get(ctx, key, time.Minute)
}

func (a aside) get(ctx context.Context, key string, ttl time.Duration) (string, error) {
	if value, err := a.rdb.Get(ctx, key).Result(); !errors.Is(err, redis.Nil) {
		return value, err
	}
	row, err := a.db.Load(ctx, key)
	if err != nil {
		return "", err
	}
	return row.Value, a.rdb.Set(ctx, key, row.Value, ttl).Err()
}

func (a aside) Put(ctx context.Context, key, value string) error {
	if _, err := a.db.Store(ctx, key, value); err != nil {
		return err
	}
	return a.rdb.Del(ctx, key).Err()
}

type getter = func(ctx context.Context, key string) (string, error)

// wrapped is an aside with another Get.
type wrapped struct {
	aside
	read getter
}

func (w wrapped) Get(ctx context.Context, key string) (string, error) { return w.read(ctx, key) }

func withGet(build func(aside) getter) strategies.Factory {
	return func(env strategies.Env) strategies.Strategy { return wrapped{asideOf(env), build(asideOf(env))} }
}

// Small scenarios. A cache-aside can fill a stale value in cold, but not in warm, where the reader
// misses only after the write.
var (
	cold       = schedule.Scenario{Instances: 2, Readers: 1, Writers: 1}
	warm       = schedule.Scenario{Instances: 2, Readers: 1, Writers: 1, Warm: true}
	alone      = schedule.Scenario{Instances: 1, Readers: 1}
	together   = schedule.Scenario{Instances: 1, Readers: 2, NoProbe: true}
	apart      = schedule.Scenario{Instances: 2, Readers: 2, NoProbe: true}
	losingLock = schedule.Scenario{Instances: 2, Readers: 2, NoProbe: true, Untimed: true, Faults: schedule.Faults{LoseLock: 1}}
)

// claim is a verdict that was worked out by reasoning.
type claim struct {
	scenario schedule.Scenario
	property schedule.Property
	verdict  schedule.Verdict
}

func holds(s schedule.Scenario, p schedule.Property) claim  { return claim{s, p, schedule.Holds} }
func breaks(s schedule.Scenario, p schedule.Property) claim { return claim{s, p, schedule.Violated} }

func expect(t *testing.T, factory strategies.Factory, claims ...claim) {
	t.Helper()
	for _, c := range claims {
		c.scenario.Search.Budget = 5 * time.Minute // a busy machine must not change a verdict
		got := schedule.Explore(t, factory, c.scenario, c.property)
		if got.Verdict != c.verdict || got.Verdict == schedule.Violated && got.Trace.Property != c.property.Name {
			t.Errorf("want %s: %s, got\n%s", c.verdict, c.property.Name, schedule.Report(got))
		}
		t.Logf("%s: %s, %d states, %d runs, %v", got.Verdict, c.property.Name, got.States, got.Executions, got.Elapsed)
	}
}

// recorder is a testing.TB that keeps what a check says.
type recorder struct {
	testing.TB
	failed bool
	said   string
}

func (r *recorder) Log(args ...any)                   { r.said += fmt.Sprintln(args...) }
func (r *recorder) Logf(format string, args ...any)   { r.Log(fmt.Sprintf(format, args...)) }
func (r *recorder) Error(args ...any)                 { r.failed = true; r.Log(args...) }
func (r *recorder) Errorf(format string, args ...any) { r.Error(fmt.Sprintf(format, args...)) }
func (r *recorder) Fatal(args ...any)                 { r.Error(args...); runtime.Goexit() }
func (r *recorder) Fatalf(format string, args ...any) { r.Fatal(fmt.Sprintf(format, args...)) }

func record(t *testing.T, f func(testing.TB)) *recorder {
	r, done := &recorder{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		f(r)
	}()
	<-done
	return r
}

// mentions fails unless the text has every phrase, wherever its lines were wrapped.
func mentions(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}
