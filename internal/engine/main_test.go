package engine_test

import (
	"context"
	"encoding/json"
	"flag"
	"os"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/internal/engine"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/worker"
	"github.com/cachecheck/cachecheck/strategies"
)

func TestMain(m *testing.M) {
	if job := worker.Job(); job != "" {
		var r recipe
		if json.Unmarshal([]byte(job), &r) == nil {
			worker.Serve(r.factory())
		}
		return
	}
	// Defaults, which the command line overrides for a longer hunt.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "15")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// recipe is a subject that a worker can build for itself: a built-in strategy, or a program.
type recipe struct {
	Strategy string `json:",omitempty"`
	// Brief shortens the strategy's polling, so that a search with no reduction can cover it.
	Brief   bool     `json:",omitempty"`
	Program *program `json:",omitempty"`
}

func (r recipe) factory() strategies.Factory {
	if r.Program != nil {
		return r.Program.factory()
	}
	var options []strategies.Option
	if r.Brief && r.Strategy != "versioned-lease" {
		interval := 40 * time.Millisecond
		if r.Strategy == "cache-lock" || r.Strategy == "fenced" {
			interval = 2 * time.Second
		}
		options = append(options, strategies.WithPolling(interval, 2*interval))
	}
	factory, err := strategies.New(r.Strategy, options...)
	if err != nil {
		panic(err)
	}
	return factory
}

func (r recipe) String() string {
	text, _ := json.Marshal(r) // plain data
	return string(text)
}

func (r recipe) subject() engine.Subject {
	return engine.Subject{Factory: r.factory(), Launch: worker.Launch{Executable: os.Args[0], Job: r.String()}, Strategy: r.Strategy}
}

// fataler is a *testing.T or a *rapid.T.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func check(t fataler, r recipe, s model.Scenario, options engine.Options, named ...model.Property) model.Result {
	t.Helper()
	if s.Search.Budget == 0 {
		s.Search.Budget = time.Hour // no verdict may depend on the machine's speed
	}
	result, err := engine.Check(context.Background(), r.subject(), s, named, options)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return result
}
