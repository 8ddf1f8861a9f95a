// Package properties holds the invariants of a cache, and checks them from go test.
//
// A check runs the code in a worker process, which is the test binary run again up to that check.
// So whatever the test does first happens more than once, and it must reach its checks in the same
// order each time: when ranging over a map, put each check in a subtest.
package properties

import (
	"testing"

	"github.com/cachecheck/cachecheck/internal/guard"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

// Check fails the test unless the properties hold in every schedule of the scenario. With none
// given, it checks the scenario's own. A failure is saved under testdata/cachecheck, and is
// replayed before the search from then on. Under go test -artifacts it is also drawn as a page.
func Check(t testing.TB, factory strategies.Factory, scenario schedule.Scenario, properties ...schedule.Property) {
	t.Helper()
	guard.Check(t, factory, scenario, properties)
}

// ExpectViolation declares a known flaw: it fails the test unless the scenario violates the
// property. It returns the counterexample.
func ExpectViolation(t testing.TB, factory strategies.Factory, scenario schedule.Scenario, property schedule.Property) *schedule.Trace {
	t.Helper()
	result := schedule.Explore(t, factory, scenario, property)
	switch {
	case result.Verdict == "": // a worker on its way to another check
	case result.Verdict != schedule.Violated || result.Trace.Property != property.Name:
		t.Fatalf("expected a violation of %s, but got this; if the flaw is fixed, use Check:\n%s", property.Name, schedule.Report(result))
	default:
		t.Logf("as expected:\n%s", schedule.Report(result))
	}
	return result.Trace
}

// Replay runs the code along the trace in a file, in this process, so that a debugger can stop it.
// It fails the test if the violation reproduces. Give the trace's property if it is your own.
func Replay(t testing.TB, factory strategies.Factory, path string, own ...schedule.Property) {
	t.Helper()
	guard.ReplayFile(t, factory, path, nil, func(trace *model.Trace) ([]model.Property, error) { return OfTrace(trace, own...) })
}
