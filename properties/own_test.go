package properties_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/internal/rerun"
	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/races"
	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

// The snippets of docs/properties.md are from this file.

func TestChosenProperties(t *testing.T) {
	properties.Check(t, strategies.Versioned(), races.UpdateThenDelete())
	properties.Check(t, strategies.Lease(), races.ColdStampede(), properties.BoundedLoads(1), properties.KeysExpire())
	properties.ExpectViolation(t, strategies.Versioned(), races.Eviction(), properties.Converges())
}

func TestOwnScenario(t *testing.T) {
	deleteInAnOutage := schedule.Scenario{
		Name:    "delete-in-an-outage",
		Readers: 1, Deleters: 1, Warm: true,
		Faults:     schedule.Faults{Outage: 1},
		Properties: []schedule.Property{properties.Converges()},
	}
	properties.Check(t, strategies.Fenced(), deleteInAnOutage)
	properties.ExpectViolation(t, strategies.Naive(), deleteInAnOutage, properties.Converges())
}

// OneFill holds when no key but a lock is written twice.
func OneFill() schedule.Property {
	return schedule.Property{
		Name: "one-fill",
		Observe: func(e schedule.Event, m *schedule.Memory) error {
			written := e.Kind == schedule.Created || e.Kind == schedule.Changed || e.Kind == schedule.Extended
			if !written || e.Lock {
				return nil
			}
			m.Exercised = true
			if m.Shared[e.Key]++; m.Shared[e.Key] > 1 {
				return fmt.Errorf("%s was filled twice", e.Key)
			}
			return nil
		},
	}
}

func TestOwnProperty(t *testing.T) {
	twoReaders := schedule.Scenario{Readers: 2}
	properties.Check(t, strategies.Fenced(), twoReaders, OneFill())
	properties.ExpectViolation(t, strategies.Naive(), twoReaders, OneFill())
}

type tryLock struct {
	redis *redis.Client
	name  string
}

func (l tryLock) Acquire(ctx context.Context, name string) (properties.Lock, error) {
	err := l.redis.SetArgs(ctx, name, 1, redis.SetArgs{Mode: "NX", TTL: time.Second}).Err()
	return tryLock{l.redis, name}, err // redis.Nil if it is taken
}

func (l tryLock) Release(ctx context.Context) error { return l.redis.Del(ctx, l.name).Err() }

func TestOwnLock(t *testing.T) {
	newLocker := func(env strategies.Env) properties.Locker { return tryLock{redis: env.Redis} }
	properties.CheckLock(t, newLocker, schedule.Scenario{Readers: 3, Faults: schedule.Faults{Crash: 1}})

	paused := schedule.Scenario{Readers: 2, Window: 2 * time.Second, Faults: schedule.Faults{Pause: 1}}
	properties.ExpectViolation(t, properties.UnderLock(newLocker), paused, properties.LockOwnership())
}

// recorder notes a failure in place of the test that it wraps.
type recorder struct {
	testing.TB
	failure string
}

func (r *recorder) Errorf(format string, args ...any) { r.failure = fmt.Sprintf(format, args...) }
func (r *recorder) Fatalf(format string, args ...any) { r.Errorf(format, args...) }

func TestCheckLockFailsABrokenLock(t *testing.T) {
	t.Cleanup(func() {
		if !rerun.InWorker() {
			must(t, os.RemoveAll(filepath.Join("testdata", "cachecheck", t.Name())))
			os.Remove(filepath.Join("testdata", "cachecheck")) // unless it has other failures
		}
	})
	r := &recorder{TB: t}
	newLocker := func(env strategies.Env) properties.Locker { return tryLock{redis: env.Redis} }
	properties.CheckLock(r, newLocker, schedule.Scenario{Readers: 2, Faults: schedule.Faults{LoseLock: 1}})
	if !strings.Contains(r.failure, "violated") {
		t.Errorf("want a failure, got %q", r.failure)
	}
}

func TestExpectViolationFailsOnceTheFlawIsFixed(t *testing.T) {
	r := &recorder{TB: t}
	properties.ExpectViolation(r, strategies.Fenced(), schedule.Scenario{Readers: 1, Writers: 1}, properties.Converges())
	if !strings.Contains(r.failure, "if the flaw is fixed, use Check") {
		t.Errorf("want a failure, got %q", r.failure)
	}
}
