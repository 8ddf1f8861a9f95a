// Package guard runs the engine from a test, and keeps its failures under testdata.
package guard

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/cachecheck/cachecheck/internal/engine"
	"github.com/cachecheck/cachecheck/internal/files"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/page"
	"github.com/cachecheck/cachecheck/internal/report"
	"github.com/cachecheck/cachecheck/internal/rerun"
	"github.com/cachecheck/cachecheck/strategies"
)

var notified sync.Once

// notify bypasses the test's log, which would stay hidden until the wait is over.
func notify(text string) { notified.Do(func() { fmt.Fprintln(os.Stderr, text) }) }

// Explore searches a scenario.
func Explore(t testing.TB, factory strategies.Factory, scenario model.Scenario, named []model.Property) model.Result {
	t.Helper()
	return rerun.Do(t, factory, &scenario, func(subject engine.Subject) (model.Result, error) {
		return engine.Check(t.Context(), subject, scenario, named, engine.Options{Notify: notify})
	})
}

// Replay runs the code along a trace, and again in this process if that is safe.
func Replay(t testing.TB, factory strategies.Factory, trace *model.Trace, server model.Server, properties []model.Property) model.Replayed {
	t.Helper()
	if trace == nil {
		t.Fatal("cachecheck: the trace is nil")
	}
	return rerun.Do(t, factory, &trace.Scenario, func(subject engine.Subject) (model.Replayed, error) {
		return engine.Replay(t.Context(), subject, trace, engine.ReplayOptions{Properties: properties, Server: server, InProcess: true, Notify: notify})
	})
}

// Check replays the failure saved for this check, if there is one, and then searches. It fails the
// test unless the verdict is a pass, and saves a new failure.
func Check(t testing.TB, factory strategies.Factory, scenario model.Scenario, named []model.Property) {
	t.Helper()
	properties := named
	if len(named) == 0 {
		properties = scenario.Properties
	}
	path := savedPath(t, &scenario, properties)
	var notes []string
	result := rerun.Do(t, factory, &scenario, func(subject engine.Subject) (model.Result, error) {
		saved, err := files.ReadTrace(path)
		if err == nil {
			replayed, err := engine.Replay(t.Context(), subject, saved, engine.ReplayOptions{Properties: properties, Notify: notify})
			if err != nil {
				return model.Result{}, err
			}
			if replayed.Reproduced {
				notes = append(notes, "the saved failure still reproduces")
				return model.Result{Verdict: model.Violated, Scenario: replayed.Trace.Scenario, Trace: replayed.Trace}, nil
			}
			notes = append(notes, fmt.Sprintf("the saved failure %s no longer applies, so the full search follows: %s", path, outcome(replayed)))
		} else if !errors.Is(err, fs.ErrNotExist) {
			return model.Result{}, err
		}
		result, err := engine.Check(t.Context(), subject, scenario, named, engine.Options{Notify: notify})
		if worthSaving(result) {
			if err := files.WriteTrace(path, result.Trace); err != nil {
				notes = append(notes, fmt.Sprintf("the failure could not be saved: %v", err))
			}
		}
		return result, err
	})
	for _, note := range notes {
		t.Log(note)
	}
	text := "\n" + report.Result(result, report.Style{})
	switch {
	case worthSaving(result):
		t.Errorf("%s\nSaved, to run first from now on. Replay it with:\n  go test -run '%s'\n  explore replay %s\n%s",
			text, rerun.Pattern(t), path, writePage(t, result.Trace, path))
	case result.Verdict == model.Violated, result.Verdict == model.Incomplete:
		t.Error(text)
	case result.Verdict != "": // else this is a worker on its way to another check
		t.Log(text)
	}
}

// worthSaving reports whether there is a failure with steps to replay. A factory's panic has none.
func worthSaving(result model.Result) bool {
	return result.Verdict == model.Violated && len(result.Trace.Steps) > 0
}

func outcome(replayed model.Replayed) string {
	if replayed.Departure == "" {
		return "it runs to its end without the violation"
	}
	return replayed.Departure
}

// ReplayFile fails the test if the trace in a file still reproduces. find gives its property.
func ReplayFile(t testing.TB, factory strategies.Factory, path string, server model.Server, find func(*model.Trace) ([]model.Property, error)) {
	t.Helper()
	trace, err := files.ReadTrace(path)
	if err != nil {
		t.Fatalf("cachecheck: %v", err)
	}
	properties, err := find(trace)
	if err != nil {
		t.Fatalf("cachecheck: %s: %v", path, err)
	}
	if replayed := Replay(t, factory, trace, server, properties); replayed.Reproduced {
		t.Errorf("%s reproduces: %s is violated\n%s", path, replayed.Trace.Property, report.Trace(replayed.Trace, report.Style{}))
	} else {
		t.Logf("%s no longer applies: %s", path, outcome(replayed))
	}
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// savedPath names the file of a check's failure. It changes with the bounds and the properties,
// since a failure within other bounds says nothing about these.
func savedPath(t testing.TB, scenario *model.Scenario, properties []model.Property) string {
	sum := xxhash.New()
	_ = json.NewEncoder(sum).Encode(scenario) // plain data
	names := make([]string, len(properties))
	for i, p := range properties {
		names[i] = p.Name
	}
	slices.Sort(names)
	fmt.Fprint(sum, names, t.Name())
	clean := func(name string) string { return fmt.Sprintf("%.80s", unsafeInName.ReplaceAllString(name, "_")) }
	name := fmt.Sprintf("%s-%08x", clean(cmp.Or(scenario.Name, "scenario")), uint32(sum.Sum64()))
	if n := rerun.Count(t, name); n > 1 { // the same check of another factory
		name += fmt.Sprint("-", n)
	}
	return filepath.Join("testdata", "cachecheck", clean(t.Name()), name+".json")
}

// writePage adds the trace's picture to the test's artifacts, under go test -artifacts.
func writePage(t testing.TB, trace *model.Trace, tracePath string) string {
	if f := flag.Lookup("test.artifacts"); f == nil || f.Value.String() != "true" || rerun.InWorker() {
		return ""
	}
	path := filepath.Join(t.ArtifactDir(), strings.TrimSuffix(filepath.Base(tracePath), ".json")+".html")
	if err := page.WriteTrace(path, trace); err != nil {
		return fmt.Sprintf("The picture could not be written: %v", err)
	}
	return "Picture: " + path
}
