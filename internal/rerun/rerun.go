// Package rerun gets a test's factory into a worker process. A function cannot be sent there, so
// the worker runs the test again, up to the same check.
package rerun

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/cachecheck/cachecheck/internal/engine"
	"github.com/cachecheck/cachecheck/internal/memory"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/worker"
	"github.com/cachecheck/cachecheck/strategies"
)

// InWorker reports whether this process only runs the test again, and so should change nothing.
func InWorker() bool { return worker.Job() != "" }

// Do returns the result of one job on a test's factory. In the worker of that job it serves the
// factory and ends the test. In the worker of a later job it returns what it did in the parent.
func Do[R model.Result | model.Replayed](t testing.TB, factory strategies.Factory, scenario *model.Scenario, job func(engine.Subject) (R, error)) R {
	t.Helper()
	if factory == nil {
		t.Fatal("cachecheck: the factory is nil")
	}
	description := describe(t, factory, scenario)
	ordinal, overlaps := enter(t, description)
	id := fmt.Sprintf("%s %s #%d", t.Name(), description, ordinal)
	var result R
	var answer []byte
	defer func() { leave(t, description, id, answer) }()
	if InWorker() {
		if id == worker.Job() {
			worker.ServeTest(factory, addressOf(t))
			t.SkipNow()
		}
		if answer := briefing()[id]; len(answer) > 0 {
			must(t, gob.NewDecoder(bytes.NewReader(answer)).Decode(&result))
		}
		return result
	}
	if err := ambiguity(t, factory, ordinal, overlaps); err != nil {
		t.Fatalf("cachecheck: this check is in %v, so the worker process, which runs the test again, could take another "+
			"factory for this one; put each check in a subtest with a name of its own, or range over a slice", err)
	}
	executable, err := os.Executable()
	must(t, err)
	// A worker that dies cannot remove what its test has made.
	temporary, err := os.MkdirTemp("", "cachecheck")
	must(t, err)
	defer os.RemoveAll(temporary)
	launch := worker.Launch{
		Executable: executable, Args: arguments(t), Env: []string{"TMPDIR=" + temporary, "GOTMPDIR=" + temporary},
		Job: id, Briefing: encode(t, earlier(t)),
	}
	result, err = job(engine.Subject{Factory: factory, Launch: launch, Test: t.Name()})
	must(t, err)
	answer = encode(t, result)
	return result
}

// numbered matches the names that package testing makes unique, by the order of the subtests.
var numbered = regexp.MustCompile(`#\d\d+(/|$)`)

// ambiguity returns the construct that keeps a worker from finding this job. Closures of one
// function look alike, so only their order tells them apart.
func ambiguity(t testing.TB, factory strategies.Factory, ordinal int, overlaps bool) error {
	byOrder := numbered.MatchString(t.Name())
	switch {
	case overlaps:
		return errors.New("one of several goroutines that check at once")
	case ordinal == 1 && !byOrder && !memory.Captures(factory):
		return nil
	}
	err := unorderedLoop(byOrder)
	if errors.Is(err, errUnknownOrder) && ordinal == 1 && !byOrder {
		return nil // the only one of its kind so far
	}
	return err
}

func addressOf(t testing.TB) unsafe.Pointer {
	if v := reflect.ValueOf(t); v.Kind() == reflect.Pointer {
		return v.UnsafePointer()
	}
	return nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("cachecheck: %v", err)
	}
}

func encode[V model.Result | model.Replayed | answers](t testing.TB, v V) []byte {
	var b bytes.Buffer
	must(t, gob.NewEncoder(&b).Encode(v))
	return b.Bytes()
}

var briefing = sync.OnceValue(func() (earlier answers) {
	_ = gob.NewDecoder(bytes.NewReader(worker.Briefing())).Decode(&earlier) // the parent is this same program
	return earlier
})

// describe names a job by its factory's code and its scenario.
func describe(t testing.TB, factory strategies.Factory, scenario *model.Scenario) string {
	bounds, err := json.Marshal(scenario)
	must(t, err)
	// The patched build may inline otherwise, which changes a closure's name but not its place.
	pc := reflect.ValueOf(factory).Pointer()
	file, line := runtime.FuncForPC(pc).FileLine(pc)
	return fmt.Sprintf("%s:%d %x", file[strings.LastIndexByte(file, '/')+1:], line, xxhash.Sum64(bounds))
}

// Pattern returns what go test -run needs to run this test alone.
func Pattern(t testing.TB) string {
	parts := strings.Split(t.Name(), "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	return strings.Join(parts, "/")
}

// arguments makes a test binary run this test alone, with the flags that may steer it.
func arguments(t testing.TB) []string {
	pattern := Pattern(t)
	args := []string{"-test.run=" + pattern}
	if _, ok := t.(*testing.B); ok {
		args = []string{"-test.run=^$", "-test.bench=" + pattern}
	}
	flag.Visit(func(f *flag.Flag) {
		if !strings.HasPrefix(f.Name, "test.") || f.Name == "test.short" {
			args = append(args, fmt.Sprintf("-%s=%s", f.Name, f.Value))
		}
	})
	return args
}
