package engine_test

import (
	"flag"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cachecheck/cachecheck/internal/engine"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/strategies"
)

func TestReducedSearchEqualsUncachedOne(t *testing.T) {
	t.Parallel()
	for _, info := range strategies.Catalogue() {
		for name, s := range map[string]model.Scenario{
			"write":     {Instances: 2, Readers: 1, Writers: 1, Window: 20 * time.Millisecond},
			"lost lock": {Instances: 2, Readers: 2, Untimed: true, NoProbe: true, Faults: model.Faults{LoseLock: 1}},
		} {
			t.Run(info.Name+"/"+name, func(t *testing.T) {
				t.Parallel()
				r, l := recipe{Strategy: info.Name, Brief: true}, lens{Tally: true}
				want, slow := l.search(t, r, s, engine.Options{Uncached: true})
				got, fast := l.search(t, r, s, engine.Options{})
				if diff := want.difference(got); diff != "" || slow.Verdict != model.Holds || fast.Verdict != model.Holds || len(got) < 2 {
					t.Errorf("%s and %s, with %d outcomes:\n%s", slow.Verdict, fast.Verdict, len(got), diff)
				}
				if fast.States >= slow.States || fast.Executions >= slow.Executions {
					t.Errorf("nothing was reduced: %d states and %d runs, against %d and %d", fast.States, fast.Executions, slow.States, slow.Executions)
				}
			})
		}
	}
}

var unreducedStates = flag.Int64("states", 3_000, "skip a drawn case whose unreduced search has more states")

func subjects() *rapid.Generator[recipe] {
	return rapid.OneOf(
		rapid.Map(programs(), func(p *program) recipe { return recipe{Program: p} }),
		rapid.Map(rapid.SampledFrom(strategies.Catalogue()), func(s strategies.Info) recipe { return recipe{Strategy: s.Name, Brief: true} }))
}

func TestReductionsKeepEveryOutcome(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		late := rapid.SampledFrom([]time.Duration{0, 0, 60 * time.Millisecond, 6 * time.Second}).Draw(t, "late")
		options := engine.Options{Eager: rapid.Bool().Draw(t, "eager"), KeepTime: true, Threads: 3}
		compare(t, scenarios().Draw(t, "scenario"), late, options)
	})
}

func TestReductionsKeepEveryEndOfAContext(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		s := scenarios().Draw(t, "scenario")
		s.Faults = rapid.SampledFrom([]model.Faults{{Cancel: 1}, {Pause: 1}}).Draw(t, "fault")
		compare(t, s, 0, engine.Options{Eager: rapid.Bool().Draw(t, "eager"), KeepTime: true})
	})
}

func TestTimelessWorldLosesNoOutcome(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		s := scenarios().Draw(t, "scenario")
		s.Untimed, s.Faults = false, rapid.SampledFrom([]model.Faults{{}, {Pause: 1}, {Pause: 1}, {Crash: 1}, {Evict: 1}}).Draw(t, "fault")
		compare(t, s, 0, engine.Options{Eager: true})
	})
}

func compare(t *rapid.T, s model.Scenario, late time.Duration, options engine.Options) {
	r, l := subjects().Draw(t, "subject"), lens{rapid.Bool().Draw(t, "tally"), late}
	want, slow := l.search(t, r, s, engine.Options{Unreduced: true, MaxStates: *unreducedStates})
	if slow.States >= *unreducedStates {
		t.Skip("too large")
	}
	got, fast := l.search(t, r, s, options)
	if fast.Verdict != slow.Verdict {
		t.Fatalf("%v: %s %s, but unreduced it is %s %s", r, fast.Verdict, fast.Reason, slow.Verdict, slow.Reason)
	}
	for outcome, floor := range got {
		if !options.KeepTime { // the timeless world may add outcomes
			want[outcome] = max(want[outcome], floor)
		}
	}
	if diff := want.difference(got); diff != "" && slow.Verdict == model.Holds {
		t.Fatalf("%v, %v:\n%s", r, s.Faults, diff)
	}
}

func scenarios() *rapid.Generator[model.Scenario] {
	return rapid.Custom(func(t *rapid.T) model.Scenario {
		s := rapid.SampledFrom([]model.Scenario{
			{Readers: 1, Writers: 1}, {Readers: 2}, {Readers: 2, Writers: 1, NoProbe: true}, {Readers: 3, NoProbe: true},
			{Readers: 1, Writers: 2, NoProbe: true}, {Readers: 2, Keys: 2, NoProbe: true},
		}).Draw(t, "callers")
		s.Instances = rapid.IntRange(1, s.Callers()).Draw(t, "instances")
		s.Untimed = rapid.Bool().Draw(t, "untimed")
		s.Warm = rapid.Bool().Draw(t, "warm")
		s.NearExpiry = s.Warm && rapid.Bool().Draw(t, "near expiry")
		s.FaultLimit = rapid.SampledFrom([]time.Duration{80 * time.Millisecond, 6 * time.Second}).Draw(t, "fault limit")
		s.CallDeadline = rapid.SampledFrom([]time.Duration{15 * time.Second, 15 * time.Second, 100 * time.Millisecond}).Draw(t, "deadline")
		s.Settle = rapid.SampledFrom([]time.Duration{10 * time.Second, 40 * time.Second}).Draw(t, "settle")
		for _, fault := range rapid.SliceOfN(rapid.IntRange(0, int(model.NumFaults)-1), 0, 2).Draw(t, "faults") {
			*model.Budget(&s.Faults, model.Fault(fault))++
		}
		return s
	})
}
