package properties_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

type (
	scenario = schedule.Scenario
	faults   = schedule.Faults
)

// check is one search. Each of its methods runs it as a parallel subtest, so that its worker
// repeats no other.
type check struct {
	factory  strategies.Factory
	scenario scenario
	// properties are names, with spaces between. None means the scenario's own.
	properties string
}

func (c check) run(t *testing.T, name string, judge func(*testing.T, schedule.Result)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		c.scenario.Search.Budget = time.Hour // no verdict may depend on the machine's speed
		judge(t, schedule.Explore(t, c.factory, c.scenario, parse(t, c.properties)...))
	})
}

// holds expects a pass.
func (c check) holds(t *testing.T, name string) {
	want := schedule.Holds
	if c.scenario.Search.Random {
		want = schedule.Sampled
	}
	c.run(t, name, func(t *testing.T, got schedule.Result) { require(t, got, want, got.Verdict == want) })
}

// breaks expects a violation of the check's one property.
func (c check) breaks(t *testing.T, name string) {
	c.run(t, name, func(t *testing.T, got schedule.Result) { requireViolation(t, got, c.properties) })
}

// incomplete expects no answer, for a reason that has the given words.
func (c check) incomplete(t *testing.T, name, words string) {
	c.run(t, name, func(t *testing.T, got schedule.Result) {
		require(t, got, "incomplete, naming "+words, got.Verdict == schedule.Incomplete && strings.Contains(got.Reason, words))
	})
}

func (c check) of(factory strategies.Factory) check {
	c.factory = factory
	return c
}

func (c check) under(budgets faults) check {
	c.scenario.Faults = budgets
	return c
}

func requireViolation(t *testing.T, got schedule.Result, property string) {
	t.Helper()
	require(t, got, "a violation of "+property, got.Verdict == schedule.Violated && got.Trace.Property == property)
}

func require[W ~string](t *testing.T, got schedule.Result, want W, ok bool) {
	t.Helper()
	if !ok {
		t.Fatalf("want %s, got:\n%s", want, schedule.Report(got))
	}
}

func parse(t *testing.T, names string) []schedule.Property {
	t.Helper()
	var parsed []schedule.Property
	for name := range strings.FieldsSeq(names) {
		property, err := properties.Parse(name)
		must(t, err)
		parsed = append(parsed, property)
	}
	return parsed
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pastLeases is a window in which a caller can arrive after any pause, outage or lease.
const pastLeases = 7 * time.Second
