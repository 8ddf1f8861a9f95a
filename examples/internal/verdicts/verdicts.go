// Package verdicts runs a library's checks, and holds docs/libraries.md to their results.
package verdicts

import (
	"flag"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/realredis"
	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

var (
	update = flag.Bool("update", false, "save each counterexample under testdata")
	long   = flag.Bool("long", false, "also run the slow checks")
)

// Verdict is the expected result of one check.
type Verdict struct {
	race           schedule.Scenario
	properties     []schedule.Property
	violated, slow bool
}

// Holds expects that no schedule of the race breaks any of the properties.
func Holds(race schedule.Scenario, properties ...schedule.Property) Verdict {
	return Verdict{race: race, properties: properties}
}

// Violated expects a counterexample, which must reproduce on a real Redis.
func Violated(race schedule.Scenario, property schedule.Property) Verdict {
	return Verdict{race: race, properties: []schedule.Property{property}, violated: true}
}

// Slow returns the verdict as one that is checked only under -long.
func (v Verdict) Slow() Verdict {
	v.slow = true
	return v
}

// OfCache checks each verdict on the cache of a module, in a subtest of its own.
func OfCache(t *testing.T, module string, factory strategies.Factory, verdicts ...Verdict) {
	run(t, module, factory, verdicts, func(t *testing.T, v Verdict) {
		properties.Check(t, factory, v.race, v.properties...)
	})
}

// OfLock is [OfCache] for a lock.
func OfLock(t *testing.T, module string, factory func(strategies.Env) properties.Locker, verdicts ...Verdict) {
	run(t, module, properties.UnderLock(factory), verdicts, func(t *testing.T, v Verdict) {
		properties.CheckLock(t, factory, v.race, v.properties...)
	})
}

func run(t *testing.T, module string, factory strategies.Factory, verdicts []Verdict, holds func(*testing.T, Verdict)) {
	t.Run("page", func(t *testing.T) { comparePage(t, module, verdicts) })
	for _, v := range verdicts {
		t.Run(v.name(), func(t *testing.T) {
			if t.Parallel(); v.slow && !*long {
				t.Skip("needs -long")
			}
			if v.violated {
				v.expectViolation(t, factory)
			} else {
				holds(t, v)
			}
		})
	}
}

func (v Verdict) expectViolation(t *testing.T, factory strategies.Factory) {
	found := properties.ExpectViolation(t, factory, v.race, v.properties[0])
	if *update {
		if err := schedule.WriteTrace(v.tracePath(), found); err != nil {
			t.Fatal(err)
		}
	}
	saved, err := schedule.ReadTrace(v.tracePath())
	if err != nil {
		t.Fatalf("%v; save it with -update", err)
	}
	if replayed := schedule.Replay(t, factory, saved, nil, v.properties...); !replayed.Reproduced {
		t.Errorf("%s does not reproduce; renew it with -update. %s", v.tracePath(), replayed.Departure)
	}
	if replayed := schedule.Replay(t, factory, found, realredis.Start(t), v.properties...); !replayed.Reproduced {
		t.Errorf("the counterexample does not reproduce on a real Redis. %s", replayed.Departure)
	}
}

func (v Verdict) propertyNames() []string {
	names := make([]string, len(v.properties))
	for i, p := range v.properties {
		names[i] = p.Name
	}
	return names
}

func (v Verdict) name() string {
	return strings.ReplaceAll(v.race.Name+"_"+strings.Join(v.propertyNames(), "_"), "=", "-")
}

func (v Verdict) tracePath() string { return filepath.Join("testdata", v.name()+".json") }
