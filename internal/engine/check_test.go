package engine_test

import (
	"context"
	"encoding/json"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/internal/engine"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/races"
)

func counterexample(t *testing.T, strategy string, s model.Scenario, options engine.Options) string {
	t.Helper()
	result := check(t, recipe{Strategy: strategy}, s, options)
	text, err := json.Marshal(result.Trace)
	if err != nil || result.Verdict != model.Violated {
		t.Fatalf("%s %s, %v", result.Verdict, result.Reason, err)
	}
	return string(text)
}

func TestSameSeedGivesSameTrace(t *testing.T) {
	t.Parallel()
	for _, search := range []model.Search{{}, {Random: true}} {
		s := races.UpdateThenDelete()
		s.Seed, s.Search = 7, search
		first := counterexample(t, "lease", s, engine.Options{})
		for range 49 {
			if again := counterexample(t, "lease", s, engine.Options{}); again != first {
				t.Fatalf("%+v gave\n%s\nand then\n%s", search, first, again)
			}
		}
		if s.Seed++; counterexample(t, "lease", s, engine.Options{}) == first {
			t.Error("another seed gave the same lock token")
		}
	}
}

func TestThreadsChangeNoTrace(t *testing.T) {
	t.Parallel()
	for strategy, s := range map[string]model.Scenario{"lease": races.LostLock(), "fail-open": races.RedisOutage()} {
		alone := counterexample(t, strategy, s, engine.Options{Eager: true, Threads: 1})
		for _, threads := range []int{2, 8} {
			if got := counterexample(t, strategy, s, engine.Options{Eager: true, Threads: threads}); got != alone {
				t.Errorf("%s: one thread gave\n%s\nand %d gave\n%s", strategy, alone, threads, got)
			}
		}
	}
}

func TestViolationThatThreadsFoundSurvivesAnInterruption(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	stale := properties.NoStaleAfterWrite()
	var violated atomic.Bool
	watched := stale
	watched.Observe = func(e model.Event, m *model.Memory) error {
		err := stale.Observe(e, m)
		violated.Store(violated.Load() || err != nil)
		return err
	}
	// The first report after a violation that counts one state is from the search on one thread.
	options := engine.Options{Eager: true, Threads: 2, Progress: func(p model.Progress) {
		if violated.Load() && p.States == 1 {
			interrupt()
		}
	}}
	got, err := engine.Check(ctx, recipe{Strategy: "lease"}.subject(), races.LostLock(), []model.Property{watched}, options)
	if err != nil || ctx.Err() == nil || got.Verdict != model.Violated || got.Trace == nil {
		t.Errorf("got %s %s, %v; interrupted: %v", got.Verdict, got.Reason, err, ctx.Err() != nil)
	}
}

func TestPollsAreNotCountedUnlessTheyMatter(t *testing.T) {
	t.Parallel()
	lease := recipe{Strategy: "lease"}
	s := races.LeaderPause()
	s.Properties = []model.Property{properties.LockOwnership()}
	timeless, timed := check(t, lease, s, engine.Options{Eager: true}), check(t, lease, s, engine.Options{Eager: true, KeepTime: true})
	if timeless.Verdict != model.Holds || timed.Verdict != model.Holds || timeless.States >= timed.States {
		t.Errorf("%s in %d states, and with time %s in %d", timeless.Verdict, timeless.States, timed.Verdict, timed.States)
	}
	// Followers load only after their last poll.
	s = races.LeaderCrash()
	if got := check(t, recipe{Strategy: "token-lock"}, s, engine.Options{Eager: true}, properties.BoundedLoads(2)); got.Verdict != model.Violated {
		t.Errorf("got %s", got.Verdict)
	}
}

func TestIncompleteSaysWhatWasCovered(t *testing.T) {
	t.Parallel()
	s := races.LostLock()
	s.Readers, s.Writers, s.Faults.LoseLock = 4, 2, 3
	subject := recipe{Strategy: "versioned-lease"}
	if got := check(t, subject, s, engine.Options{MaxStates: 50_000}); got.Verdict != model.Incomplete || got.Covered != "every schedule with no fault" {
		t.Errorf("got %s, having covered %q", got.Verdict, got.Covered)
	}

	s.Readers = 20
	for words, search := range map[string]model.Search{"time budget": {Budget: 50 * time.Millisecond}, "memory limit": {Memory: 1 << 20}} {
		if s.Search = search; !strings.Contains(check(t, subject, s, engine.Options{}).Reason, words) {
			t.Errorf("the %s did not end the search", words)
		}
	}

	s.Search = model.Search{Budget: time.Hour}
	ctx, interrupt := context.WithCancel(t.Context())
	got, err := engine.Check(ctx, subject.subject(), s, nil, engine.Options{Progress: func(model.Progress) { interrupt() }})
	if interrupt(); err != nil || got.Verdict != model.Incomplete || got.Reason != "interrupted" {
		t.Errorf("got %s %s, %v", got.Verdict, got.Reason, err)
	}
}
