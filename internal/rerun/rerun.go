// Package rerun gets a test's factory into a worker process. A function cannot be sent there, so
// the worker runs the test again, up to the same check.
package rerun

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/cachecheck/cachecheck/internal/engine"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/worker"
	"github.com/cachecheck/cachecheck/strategies"
)

// answers holds what each job returned, as gob, so that a worker's test takes the same path.
type answers map[string][]byte

var (
	mu      sync.Mutex
	counts  = map[string]map[string]int{} // by test, then by the job's description
	results = map[string]answers{}        // by test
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
	id := identify(t, factory, scenario)
	var result R
	if InWorker() {
		if id == worker.Job() {
			worker.Serve(factory)
			t.SkipNow()
		}
		if answer := briefing()[id]; answer != nil {
			must(t, gob.NewDecoder(bytes.NewReader(answer)).Decode(&result))
		}
		return result
	}
	executable, err := os.Executable()
	must(t, err)
	launch := worker.Launch{Executable: executable, Args: arguments(t), Job: id, Briefing: encode(t, earlier(t))}
	result, err = job(engine.Subject{Factory: factory, Launch: launch, Test: t.Name()})
	must(t, err)
	answer := encode(t, result)
	mu.Lock()
	defer mu.Unlock()
	results[t.Name()][id] = answer
	return result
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

// identify names a job by its test, its factory's code and its scenario, and counts those alike.
func identify(t testing.TB, factory strategies.Factory, scenario *model.Scenario) string {
	bounds, err := json.Marshal(scenario)
	must(t, err)
	// The patched build may inline otherwise, which changes a closure's name but not its place.
	pc := reflect.ValueOf(factory).Pointer()
	file, line := runtime.FuncForPC(pc).FileLine(pc)
	description := fmt.Sprintf("%s:%d %x", file[strings.LastIndexByte(file, '/')+1:], line, xxhash.Sum64(bounds))

	mu.Lock()
	defer mu.Unlock()
	name := t.Name()
	if counts[name] == nil {
		counts[name], results[name] = map[string]int{}, answers{}
		t.Cleanup(func() { // -count runs the test again
			mu.Lock()
			defer mu.Unlock()
			delete(counts, name)
			delete(results, name)
		})
	}
	counts[name][description]++
	return fmt.Sprintf("%s %s #%d", name, description, counts[name][description])
}

// earlier returns the answers so far of the test and its parents.
func earlier(t testing.TB) answers {
	mu.Lock()
	defer mu.Unlock()
	all := answers{}
	for name, theirs := range results {
		if strings.HasPrefix(t.Name()+"/", name+"/") {
			maps.Copy(all, theirs)
		}
	}
	return all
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
