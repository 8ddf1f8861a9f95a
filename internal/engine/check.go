// Package engine turns a subject and a scenario into a verdict: it picks the reductions that the
// code allows, searches, shrinks, and confirms what it finds by running the real code.
package engine

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/worker"
	"github.com/cachecheck/cachecheck/strategies"
)

// Subject is the code to check.
type Subject struct {
	Factory strategies.Factory
	// Launch starts a worker that serves the factory.
	Launch worker.Launch
	// Strategy or Test names the subject in its traces.
	Strategy, Test string
}

// Options are the ways to follow a check, and to slow it down.
type Options struct {
	Progress func(model.Progress)
	// Notify is told of a wait that the user would not expect.
	Notify func(string)
	// Threads is how many may search at once, or 0 for one on each core. It changes no result.
	Threads int
	// Shelf, if set, lets checks pass their workers on to each other.
	Shelf *worker.Shelf
	// Unreduced searches every order of every move, on each instance's whole history. Uncached also
	// runs the code and the Redis model afresh for each. Both are for testing the reductions.
	Unreduced, Uncached bool
	// Eager brings in at once what is otherwise kept for a large search, and MaxStates, unless 0,
	// ends a search at so many. They too are for tests.
	Eager     bool
	MaxStates int64
	// KeepTime never tries the timeless world, whose properties see schedules that cannot happen.
	KeepTime bool
}

// Check searches the scenario for a violation of the named properties, or else of its own. It
// returns an error only for a scenario that makes no sense.
func Check(ctx context.Context, subject Subject, scenario model.Scenario, named []model.Property, options Options) (model.Result, error) {
	scenario, err := prepare(scenario, named)
	if err != nil {
		return model.Result{}, err
	}
	if options.Shelf == nil {
		options.Shelf = new(worker.Shelf)
		defer options.Shelf.Close()
	}
	c := &check{subject: subject, options: options, named: len(named) > 0, began: time.Now()}
	c.result.Scenario, c.deadline = scenario, c.began.Add(scenario.Search.Budget)
	for _, pass := range passes(scenario) {
		if pass, err = model.Complete(pass); err != nil {
			return model.Result{}, err
		}
		if c.run(ctx, &pass); c.result.Verdict == model.Violated || c.result.Verdict == model.Incomplete {
			break
		}
	}
	c.result.Elapsed = time.Since(c.began)
	return c.result, nil
}

func prepare(scenario model.Scenario, named []model.Property) (model.Scenario, error) {
	if len(named) > 0 {
		scenario.Properties = named
	}
	if len(scenario.Properties) == 0 {
		return scenario, fmt.Errorf("%w: it has no properties, and none was named", model.ErrInvalid)
	}
	for _, p := range scenario.Properties {
		if p.Name == "" || p.Observe == nil {
			return scenario, fmt.Errorf("%w: the property %q needs both a Name and an Observe", model.ErrInvalid, p.Name)
		}
	}
	return model.Complete(scenario)
}

// passes returns the searches that the scenario needs: one, and one more for each property that
// changes it.
func passes(scenario model.Scenario) []model.Scenario {
	bare := scenario
	bare.Properties = nil
	all := []model.Scenario{bare}
	for _, p := range scenario.Properties {
		adjusted := bare
		if p.Adjust != nil {
			p.Adjust(&adjusted)
		}
		if reflect.DeepEqual(adjusted, bare) {
			all[0].Properties = append(all[0].Properties, p)
		} else {
			adjusted.Properties = []model.Property{p}
			all = append(all, adjusted)
		}
	}
	if all[0].Properties == nil {
		return all[1:]
	}
	return all
}

// check is one call of Check.
type check struct {
	subject  Subject
	options  Options
	named    bool // the user chose the properties
	began    time.Time
	deadline time.Time
	result   model.Result
}

// run settles one pass, giving up assumptions about the code until none fails.
func (c *check) run(ctx context.Context, scenario *model.Scenario) {
	a := c.firstAttempt(scenario)
	defer a.close()
	for {
		err := a.search(ctx)
		if err != nil {
			err = a.retreat(ctx, err)
			if err == nil {
				continue
			}
			if c.result.Verdict != model.Violated {
				c.incomplete(a.explain(err))
			}
		}
		return
	}
}

func (c *check) incomplete(reason string) {
	c.result.Verdict, c.result.Reason = model.Incomplete, reason
}

var errBudget = errors.New("the time budget is spent")
