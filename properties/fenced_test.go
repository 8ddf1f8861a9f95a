package properties_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/report"
	"github.com/cachecheck/cachecheck/internal/rerun"
	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

var long = flag.Bool("long", false, "also run the tests that take minutes")

const fencedGuarantee = "no-stale-after-write converges lock-ownership recovers bounded-wait=15s keys-expire contained-errors"

// survived are the faults of the guarantee. fenced publishes nothing, so it has no message to lose.
var survived = []model.Fault{
	model.Pause, model.Crash, model.Outage, model.LostReply, model.LateCommand,
	model.Evict, model.LoseLock, model.Cancel, model.SourceError, model.Skew,
}

func TestFencedGuarantee(t *testing.T) {
	t.Parallel()
	for _, fault := range survived {
		for _, s := range fencedSizes(fault) {
			for _, s.Warm = range []bool{false, true} {
				if s.Warm && s.Readers > 2 && !*long {
					continue
				}
				s.Faults, s.Search.Memory = oneOf(fault), 12<<30
				name := fmt.Sprintf("%s/%dr%dw-%di-%v/warm=%t", fault, s.Readers, s.Writers, s.Instances, s.Window, s.Warm)
				check{strategies.Fenced(), s, fencedGuarantee}.run(t, name, func(t *testing.T, got schedule.Result) {
					require(t, got, schedule.Holds, got.Verdict == schedule.Holds)
					t.Logf("%d states", got.States)
				})
			}
		}
	}
	noRoom := scenario{Instances: 2, Readers: 3, Writers: 2, MaxmemoryPolicy: "noeviction", Faults: faults{Evict: 1}}
	check{strategies.Fenced(), noRoom, fencedGuarantee}.holds(t, "noeviction")
}

// fencedSizes returns the full size, unless the fault moves time, which multiplies the schedules.
func fencedSizes(fault model.Fault) []scenario {
	size := func(instances, readers, writers int, window time.Duration) scenario {
		return scenario{Instances: instances, Readers: readers, Writers: writers, Window: window}
	}
	const short = 100 * time.Millisecond
	if !slices.Contains([]model.Fault{model.Pause, model.Crash, model.Outage}, fault) {
		return []scenario{size(2, 3, 2, short)}
	}
	sizes := []scenario{size(2, 2, 1, short), size(2, 1, 1, pastLeases)}
	if *long {
		sizes = append(sizes, size(2, 3, 2, short), size(5, 3, 2, short), size(3, 2, 1, pastLeases))
	}
	return sizes
}

// fencedLimits has what defeats fenced, and the property that gives way. Each has its trace in the docs.
func fencedLimits() map[faults]string {
	return map[faults]string{
		{Failover: 1}:               "no-stale-after-write",
		{ReplicaLag: 1}:             "converges",
		{Crash: 1, Evict: 1}:        "converges",
		{Crash: 1, Outage: 1}:       "converges",
		{Outage: 2}:                 "bounded-wait=15s",
		{Outage: 1, LateCommand: 1}: "bounded-wait=15s",
	}
}

func TestFencedSurvivesEveryOtherPair(t *testing.T) {
	t.Parallel()
	for i, first := range survived {
		for _, second := range survived[i:] {
			pair := oneOf(first, second)
			if slow := pair.Outage > 0 && pair.Pause+pair.Cancel > 0; fencedLimits()[pair] == "" && (*long || !slow) {
				check{strategies.Fenced(), scenario{Readers: 1, Writers: 1, Faults: pair}, fencedGuarantee}.holds(t, pair.String())
			}
		}
	}
}

// Each saved trace must reproduce on today's code, and be shown in the manual as it then prints.
func TestFencedStopsWhereTheDocsSay(t *testing.T) {
	t.Parallel()
	for budgets, property := range fencedLimits() {
		name := strings.NewReplacer("=1", "", "=2", "-twice", ",", "-and-").Replace(budgets.String())
		t.Run(name, func(t *testing.T) {
			path := "../docs/traces/fenced-" + name + ".json"
			if *update {
				s := scenario{Name: name, Readers: 1, Writers: 1, Faults: budgets}
				s.Search.Budget = time.Hour
				trace := properties.ExpectViolation(t, strategies.Fenced(), s, parse(t, property)[0])
				if !rerun.InWorker() {
					trace.Strategy, trace.Test = "fenced", ""
					must(t, schedule.WriteTrace(path, trace))
				}
			}
			trace, err := schedule.ReadTrace(path)
			must(t, err)
			replayed := schedule.Replay(t, strategies.Fenced(), trace, nil, parse(t, property)...)
			if !replayed.Reproduced || trace.Scenario.Faults != budgets {
				t.Fatalf("%s is out of date; run go test ./properties -update. %s", path, replayed.Departure)
			}
			trace.Advice = ""
			keepSection(t, "strategies.md", name, "```text\n"+report.Trace(trace, report.Style{})+"```\n")
		})
	}
}
