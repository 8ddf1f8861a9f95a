// Package schedule searches the schedules of a cache, and replays them. Most tests want
// properties.Check, which also reports and guards; this package returns the bare results.
//
// The code under test runs in a worker process, which is the test binary run again: it repeats the
// test up to the call that started it. So a test must reach its checks in the same order each time,
// and whatever it does before them happens more than once.
package schedule

import (
	"testing"

	"github.com/cachecheck/cachecheck/internal/files"
	"github.com/cachecheck/cachecheck/internal/guard"
	"github.com/cachecheck/cachecheck/internal/report"
	"github.com/cachecheck/cachecheck/strategies"
)

// Explore searches the scenario for a violation of the given properties, or else of the scenario's
// own. It fails the test only if the scenario makes no sense.
func Explore(t testing.TB, factory strategies.Factory, scenario Scenario, properties ...Property) Result {
	t.Helper()
	return guard.Explore(t, factory, scenario, properties)
}

// Replay runs the code along a trace, in this process, so that a debugger can stop it. The trace's
// property must be among those given. A server, unless nil, gets every command and must agree.
func Replay(t testing.TB, factory strategies.Factory, trace *Trace, server Server, properties ...Property) Replayed {
	t.Helper()
	return guard.Replay(t, factory, trace, server, properties)
}

// Report returns a result as text: the bounds of a pass, or the table of a counterexample.
func Report(result Result) string { return report.Result(result, report.Style{}) }

// ReadTrace opens a trace file.
func ReadTrace(path string) (*Trace, error) { return files.ReadTrace(path) }

// WriteTrace saves a trace file, atomically.
func WriteTrace(path string, trace *Trace) error { return files.WriteTrace(path, trace) }
