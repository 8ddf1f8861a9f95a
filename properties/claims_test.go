package properties_test

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

// promise is a guarantee in a strategy's doc comment: properties that hold at any size, under any
// one of some faults.
type promise struct {
	properties string
	despite    []model.Fault
	// base has what rapid does not draw. Its Writers and Instances are the most to draw.
	base scenario
}

// flaw is a weakness in a strategy's doc comment, with the least that shows it.
type flaw struct {
	property string
	least    scenario
}

type claims struct {
	promises []promise
	flaws    []flaw
}

func claimsByStrategy() map[string]claims {
	var (
		writes    = scenario{Writers: 2}
		timing    = []model.Fault{model.Pause, model.Crash, model.Cancel}
		anyFault  = []model.Fault{model.Pause, model.Crash, model.Outage, model.LostReply, model.LateCommand, model.Cancel, model.SourceError}
		heals     = promise{"recovers keys-expire no-leaks", anyFault, writes}
		loadsOnce = promise{"bounded-loads=1", nil, scenario{}}
		keepsLock = promise{"lock-ownership", append(timing, model.LoseLock, model.LostReply), writes}
		fresh     = "no-stale-after-write converges"

		overtaken    = flaw{"converges", scenario{Readers: 1, Writers: 1}}
		stampede     = flaw{"bounded-loads=1", scenario{Readers: 2}}
		sharedCancel = flaw{"contained-errors", scenario{Instances: 1, Readers: 2, Faults: faults{Cancel: 1}}}
		lateRefresh  = flaw{"converges", scenario{Readers: 1, Writers: 1, NearExpiry: true}}
		deadLeader   = flaw{"bounded-loads=2", scenario{Readers: 3, Faults: faults{Crash: 1}}}
		evictedGuard = flaw{"converges", scenario{Readers: 1, Writers: 1, Faults: faults{Evict: 1}}}
		deadWriter   = flaw{"converges", scenario{Writers: 1, Warm: true, Faults: faults{Crash: 1}}}
	)
	return map[string]claims{
		"no-cache": {[]promise{{fresh + " monotonic-reads", timing, writes}}, []flaw{stampede}},
		"naive":    {[]promise{heals, {"bounded-staleness=61s", nil, writes}}, []flaw{stampede, overtaken}},
		"fail-open": {[]promise{heals},
			[]flaw{overtaken, {"bounded-loads=1", scenario{Readers: 2, Warm: true, Faults: faults{Outage: 1}}}}},
		"delete-first": {[]promise{heals}, []flaw{{"converges", scenario{Readers: 1, Writers: 1, Warm: true}}}},
		"write-through": {[]promise{heals, {"bounded-loads=0", nil, scenario{Writers: 2, Warm: true}}},
			[]flaw{overtaken, {"converges", scenario{Writers: 2}}}},
		"double-delete": {[]promise{heals, {"converges", nil, writes}}, []flaw{
			{"no-stale-after-write", overtaken.least}, deadWriter,
			{"converges", scenario{Readers: 1, Writers: 1, Faults: faults{Pause: 1}}},
		}},
		"single-flight": {[]promise{heals, {"bounded-loads=1", nil, scenario{Instances: 1}}}, []flaw{stampede, overtaken, sharedCancel}},
		"cache-lock": {[]promise{loadsOnce}, []flaw{
			{"independent-keys", scenario{Readers: 2, Keys: 2}}, {"recovers", scenario{Readers: 1, Faults: faults{Crash: 1}}},
		}},
		"mutex": {[]promise{heals},
			[]flaw{stampede, {"lock-ownership", scenario{Readers: 2, Window: pastLeases, LoadTime: 6 * time.Second}}}},
		"token-lock": {[]promise{heals, keepsLock}, []flaw{stampede, overtaken}},
		"redis-lock": {[]promise{heals, keepsLock, loadsOnce}, []flaw{overtaken, deadLeader}},
		"lease": {[]promise{heals, keepsLock, loadsOnce, {"bounded-loads=2", timing, scenario{}}},
			[]flaw{overtaken, {"monotonic-reads", scenario{Readers: 2, Writers: 1, Window: pastLeases, Faults: faults{Pause: 1}}}}},
		"refresh-ahead":  {[]promise{heals}, []flaw{lateRefresh, sharedCancel}},
		"logical-expiry": {[]promise{heals, {"bounded-wait=0s", nil, scenario{Warm: true}}}, []flaw{stampede, overtaken, lateRefresh}},
		"early-refresh":  {[]promise{heals}, []flaw{stampede, overtaken, {"bounded-loads=1", scenario{Readers: 2, NearExpiry: true}}}},
		"versioned": {[]promise{{fresh, []model.Fault{model.Pause, model.LostReply}, writes}},
			[]flaw{stampede, evictedGuard, deadWriter, {"keys-expire", scenario{Writers: 1}}}},
		"source-versioned": {[]promise{heals, keepsLock, loadsOnce, {fresh, []model.Fault{model.Pause, model.LoseLock}, writes}},
			[]flaw{evictedGuard, deadWriter}},
		"flight-lock": {[]promise{heals, keepsLock, loadsOnce}, []flaw{overtaken, sharedCancel, deadLeader}},
		"versioned-lease": {[]promise{keepsLock, loadsOnce, {fresh, []model.Fault{model.Pause, model.LoseLock}, writes}},
			[]flaw{evictedGuard, deadWriter}},
		"fenced": {
			[]promise{{fencedGuarantee + " no-leaks", survived, writes}, loadsOnce, {"isolation", survived, scenario{Writers: 2, Tenants: 2, Identities: 2}}},
			[]flaw{
				{"converges", scenario{Writers: 1, Warm: true, Faults: faults{Failover: 1}}},
				{"converges", scenario{Readers: 1, Writers: 1, Faults: faults{ReplicaLag: 1}}},
			},
		},
	}
}

// draws is how many scenarios each claim meets.
const draws = 2

// The scenarios come from Example, not rapid.Check, because a worker must draw the same ones.
func TestEveryStrategyIsAsItClaims(t *testing.T) {
	t.Parallel()
	all, seed := claimsByStrategy(), 0
	for _, info := range strategies.Catalogue() {
		factory, err := strategies.New(info.Name)
		must(t, err)
		claimed := all[info.Name]
		if claimed.promises == nil || claimed.flaws == nil {
			t.Errorf("%s needs a promise and a flaw", info.Name)
		}
		seed += 100
		t.Run(info.Name, func(t *testing.T) { claimed.test(t, factory, seed) })
	}
}

func (c claims) test(t *testing.T, factory strategies.Factory, seed int) {
	for _, p := range c.promises {
		for range draws {
			seed++
			s := p.scenarios().Example(seed)
			// As the scenario's own, they may go unexercised in a draw with no writer, say.
			s.Properties, s.RaceFaults = parse(t, p.properties), s.Faults
			check{factory, s, ""}.holds(t, fmt.Sprintf("keeps %s/%d", s.Properties[0].Name, seed))
		}
	}
	for _, f := range c.flaws {
		seed++
		check{factory, f.scenarios().Example(seed), f.property}.breaks(t, fmt.Sprintf("breaks %s/%d", f.property, seed))
	}
}

// scenarios draws sizes, a fault, and the seed from which the search draws interleavings.
func (p promise) scenarios() *rapid.Generator[scenario] {
	return rapid.Custom(func(t *rapid.T) scenario {
		s := p.base
		s.Readers = rapid.IntRange(2, 6).Draw(t, "readers")
		s.Writers = rapid.IntRange(min(s.Writers, 1), s.Writers).Draw(t, "writers")
		s.Instances = rapid.IntRange(1, cmp.Or(s.Instances, 4)).Draw(t, "instances")
		if p.despite != nil {
			s.Faults = oneOf(rapid.SampledFrom(p.despite).Draw(t, "fault"))
			s.Window = rapid.SampledFrom([]time.Duration{0, pastLeases}).Draw(t, "window")
		}
		s.Seed = rapid.Uint64().Draw(t, "seed")
		sampler := rapid.SampledFrom([]schedule.Sampler{schedule.PCT, schedule.Uniform}).Draw(t, "sampler")
		s.Search = schedule.Search{Random: true, Runs: 100, Sampler: sampler}
		return s
	})
}

// scenarios draws a bystander or none, and the seed of the strategy's own draws.
func (f flaw) scenarios() *rapid.Generator[scenario] {
	return rapid.Custom(func(t *rapid.T) scenario {
		s := f.least
		if s.Callers() < 3 {
			s.Readers += rapid.IntRange(0, 1).Draw(t, "more readers")
		}
		s.Seed = rapid.Uint64().Draw(t, "seed")
		return s
	})
}
