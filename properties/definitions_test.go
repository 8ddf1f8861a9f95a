package properties_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

func TestEachPropertyCatchesWhatNoOtherDoes(t *testing.T) {
	t.Parallel()
	// Mutual exclusion is for locks, so no cache is held to it.
	const others = "no-stale-after-write converges monotonic-reads bounded-staleness=2m bounded-loads=9 lock-ownership " +
		"bounded-wait=15s recovers keys-expire isolation independent-keys contained-errors no-leaks"
	crashed := faults{Crash: 1}
	checks := []check{
		{strategies.DoubleDelete(), scenario{Readers: 1, Writers: 1}, "no-stale-after-write"},
		{strategies.Naive(), scenario{Writers: 1, Warm: true, Faults: crashed}, "converges"},
		{newShowsOldRow, scenario{Readers: 2, Writers: 1}, "monotonic-reads"},
		{newSlowToInvalidate, scenario{Readers: 1, Writers: 1, Warm: true}, "bounded-staleness=150ms"},
		{strategies.Naive(), scenario{Readers: 2}, "bounded-loads=1"},
		{strategies.Mutex(), scenario{Readers: 2, Faults: faults{LoseLock: 1}}, "lock-ownership"},
		{strategies.Fenced(), scenario{Readers: 1, Faults: crashed}, "bounded-wait=1s"},
		{strategies.Lease(strategies.WithLockTTL(time.Hour)), scenario{Readers: 1, Faults: crashed}, "recovers"},
		{strategies.Versioned(), scenario{Writers: 1}, "keys-expire"},
		{strategies.CacheLock(strategies.WithPolling(time.Second, 12*time.Second)), scenario{Readers: 2, Keys: 2}, "independent-keys"},
		{strategies.SingleFlight(), scenario{Instances: 1, Readers: 2, Faults: faults{Cancel: 1}}, "contained-errors"},
		{newLeaky, scenario{Readers: 1}, "no-leaks"},
		{strategies.NoCache(), scenario{Readers: 2}, "mutual-exclusion"},
	}
	covered := []string{"isolation"} // the row of another key always breaks stored-values too
	for _, c := range checks {
		name, _, _ := strings.Cut(c.properties, "=")
		covered = append(covered, name)
		c.breaks(t, name)

		// As the scenario's own, the rest need not all be exercised.
		c.scenario.Properties = slices.DeleteFunc(parse(t, others), func(p schedule.Property) bool { return strings.HasPrefix(p.Name, name) })
		c.properties = ""
		c.holds(t, "all but "+name)
	}
	for _, info := range properties.Catalogue() {
		if !slices.Contains(covered, info.Name) {
			t.Errorf("no subject breaks %s", info.Name)
		}
	}
}

func TestChecksThatAlwaysApply(t *testing.T) {
	t.Parallel()
	for property, c := range map[string]check{
		"no-panic":      {newPanicky, scenario{Readers: 1}, "converges"},
		"no-deadlock":   {newStuck, scenario{Readers: 1}, "converges"},
		"stored-values": {newSharedKeys, scenario{Readers: 2, Tenants: 2}, "converges"},
	} {
		c.run(t, property, func(t *testing.T, got schedule.Result) { requireViolation(t, got, property) })
	}
}

func TestDeleters(t *testing.T) {
	t.Parallel()
	race := scenario{Readers: 1, Deleters: 1}
	check{strategies.Naive(), race, "no-stale-after-write"}.breaks(t, "a deleted row is cached")
	check{strategies.Naive(), race, "converges"}.breaks(t, "a deleted row stays cached")
	check{newForgetsToDelete, race, "no-stale-after-write"}.breaks(t, "Delete leaves the row")
	check{newSharedKeys, race, "converges"}.incomplete(t, "no Delete method", "no Delete method")
	race.Writers, race.Readers = 1, 2
	check{strategies.Fenced(), race, "no-stale-after-write converges monotonic-reads"}.holds(t, "fenced")
}

func TestStalenessIsReadJustPastItsBound(t *testing.T) {
	t.Parallel()
	race := scenario{Readers: 1, Writers: 1}
	check{strategies.DoubleDelete(), race, "bounded-staleness=499ms"}.breaks(t, "between the window and the settle time")
	check{strategies.DoubleDelete(), race, "bounded-staleness=500ms"}.holds(t, "at the bound")
	check{strategies.Naive(), race, "bounded-staleness=30s"}.breaks(t, "beyond the settle time")
	check{strategies.Naive(), race, "bounded-staleness=61s"}.holds(t, "beyond the TTL")
}

func TestContainedErrorsKnowsWhoseContextEnded(t *testing.T) {
	t.Parallel()
	lateLeader := func(env strategies.Env) strategies.Strategy { return &slowToLeave{direct: directTo(env)} }
	check{lateLeader, scenario{Instances: 1, Readers: 2, LoadTime: 20 * time.Second, NoProbe: true}, "contained-errors"}.
		breaks(t, "the leader returns after its follower")
	check{newImpatient, scenario{Readers: 2, Faults: faults{Cancel: 1}}, "contained-errors"}.
		holds(t, "a timeout of its own after another's cancellation")
}

func TestMonotonicReadsTellsTwoAbsencesApart(t *testing.T) {
	t.Parallel()
	deletion := schedule.Event{Kind: schedule.Stored, Role: schedule.Deleter, Key: "k", Absent: true, Version: 2, Current: 2}
	start := schedule.Event{Kind: schedule.Started, Role: schedule.Reader, Key: "k"}
	row := schedule.Event{Kind: schedule.Returned, Role: schedule.Reader, Key: "k", Value: "v1", Version: 1, Oldest: 1}
	absent := schedule.Event{Kind: schedule.Returned, Role: schedule.Reader, Key: "k", Absent: true, Version: 2}
	observe := func(events ...schedule.Event) (err error) {
		memory := schedule.Memory{Shared: map[string]int64{}, Call: map[string]int64{}}
		for _, e := range events {
			err = errors.Join(err, properties.MonotonicReads().Observe(e, &memory))
		}
		return err
	}
	if err := observe(deletion, start, absent, start, row); err != nil {
		t.Errorf("absent and then v1 is in order, but got: %v", err)
	}
	if observe(deletion, start, row, start, absent, start, row) == nil {
		t.Error("v1, absent, v1 passed")
	}
}

func TestNoPassIsEmpty(t *testing.T) {
	t.Parallel()
	reads := scenario{Readers: 2}
	check{newFailing, reads, "bounded-loads=1"}.incomplete(t, "no read succeeds", "no read succeeded")
	for _, property := range []string{"lock-ownership", "no-stale-after-write", "bounded-staleness=1s", "isolation", "independent-keys"} {
		check{strategies.Naive(), reads, property}.incomplete(t, property, property+" was never exercised")
	}
	for _, property := range []string{"converges", "recovers", "keys-expire", "no-leaks"} {
		check{strategies.Naive(), scenario{Readers: 1, NoProbe: true}, property}.incomplete(t, property, property+" was never exercised")
	}
	check{strategies.Lease(), scenario{Readers: 2, LockPattern: "mutex:*"}, "lock-ownership"}.incomplete(t, "no lock matches", `"mutex:*"`)
	check{strategies.Naive(), reads, "converges"}.under(faults{LoseLock: 1}).incomplete(t, "a named fault", "lose-lock was never exercised")

	reads.Faults, reads.RaceFaults, reads.Properties = faults{LoseLock: 1}, faults{LoseLock: 1}, parse(t, "converges lock-ownership")
	check{strategies.Naive(), reads, ""}.run(t, "the race's own", func(t *testing.T, got schedule.Result) {
		require(t, got, "holds, with lock-ownership and lose-lock not exercised", got.Verdict == schedule.Holds &&
			slices.Equal(got.NotExercised, []string{"lock-ownership", "lose-lock"}) && strings.Contains(schedule.Report(got), "not exercised"))
	})
}

// showsOldRow lets readers see the old row for a moment between a store and its return.
type showsOldRow struct{ direct }

func newShowsOldRow(env strategies.Env) strategies.Strategy { return showsOldRow{directTo(env)} }

func (s showsOldRow) Get(ctx context.Context, key string) (string, error) {
	return s.cachedOr(ctx, key, func() (string, error) { return s.direct.Get(ctx, key) })
}

func (s showsOldRow) Put(ctx context.Context, key, value string) error {
	old, err := s.direct.Get(ctx, key)
	return errors.Join(err, s.direct.Put(ctx, key, value), s.Redis.Set(ctx, key, old, time.Minute).Err(), s.Redis.Del(ctx, key).Err())
}

type slowToInvalidate struct{ direct }

func newSlowToInvalidate(env strategies.Env) strategies.Strategy {
	return slowToInvalidate{directTo(env)}
}

func (s slowToInvalidate) Get(ctx context.Context, key string) (string, error) {
	return s.aside(ctx, key, key)
}

func (s slowToInvalidate) Put(ctx context.Context, key, value string) error {
	return errors.Join(s.direct.Put(ctx, key, value), s.Clock.Sleep(ctx, 200*time.Millisecond), s.Redis.Del(ctx, key).Err())
}

type leaky struct{ direct }

func newLeaky(env strategies.Env) strategies.Strategy { return leaky{directTo(env)} }

func (l leaky) Get(ctx context.Context, key string) (string, error) {
	go func() { make(chan string) <- key }()
	return l.direct.Get(ctx, key)
}

type panicky struct{ direct }

func newPanicky(env strategies.Env) strategies.Strategy { return panicky{directTo(env)} }

func (panicky) Get(context.Context, string) (string, error) { panic("no reads today") }

type stuck struct{ direct }

func newStuck(env strategies.Env) strategies.Strategy { return stuck{directTo(env)} }

func (stuck) Get(context.Context, string) (string, error) { return <-make(chan string), nil }

type failing struct{ direct }

func newFailing(env strategies.Env) strategies.Strategy { return failing{directTo(env)} }

func (failing) Get(context.Context, string) (string, error) { return "", errors.ErrUnsupported }

type forgetsToDelete struct{ direct }

func newForgetsToDelete(env strategies.Env) strategies.Strategy {
	return forgetsToDelete{directTo(env)}
}

func (f forgetsToDelete) Delete(ctx context.Context, key string) error {
	return f.Redis.Del(ctx, key).Err()
}

type impatient struct{ direct }

func newImpatient(env strategies.Env) strategies.Strategy { return impatient{directTo(env)} }

func (i impatient) Get(ctx context.Context, key string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Millisecond)
	defer cancel()
	return i.direct.Get(ctx, key)
}

// slowToLeave shares a load on its leader's context. The leader then lingers.
type slowToLeave struct {
	direct
	group singleflight.Group
}

func (s *slowToLeave) Get(ctx context.Context, key string) (string, error) {
	led := false
	value, err, _ := s.group.Do(key, func() (any, error) {
		led = true
		return s.direct.Get(ctx, key)
	})
	if led {
		time.Sleep(time.Second)
	}
	return value.(string), err
}
