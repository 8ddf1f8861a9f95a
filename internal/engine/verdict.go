package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/search"
	"github.com/cachecheck/cachecheck/internal/worker"
	"github.com/cachecheck/cachecheck/internal/world"
)

// explain words the error that ended a check, with what to do about it.
func (a *attempt) explain(err error) string {
	failure, _ := errors.AsType[*instance.Failure](err)
	switch {
	case errors.Is(err, errBudget):
		text := fmt.Sprintf("the time budget of %v is spent; raise it, narrow the scenario, or search at random", a.scenario.Search.Budget)
		if a.shared != "" {
			text += ". The check is slow since instances in one process may share state: " + a.shared
		}
		return text
	case errors.Is(err, search.ErrMemory):
		return err.Error() + "; raise it, narrow the scenario, or search at random"
	case errors.Is(err, context.Canceled):
		return "interrupted"
	case failure != nil && failure.Kind == instance.Diverged && a.patched:
		return err.Error() + ", even in a process of its own with seeded randomness; " +
			"have the factory build all that the code uses, with nothing from files, the network or other goroutines"
	}
	return err.Error()
}

func covered(scenario *model.Scenario, meter *search.Meter) string {
	switch {
	case scenario.Search.Random:
		return fmt.Sprintf("%d random schedules", meter.Count)
	case meter.Covered < 0:
		return ""
	case meter.Covered == 0:
		return "every schedule with no fault"
	}
	return fmt.Sprintf("every schedule with up to %d of the faults", meter.Covered)
}

// sampledHistories is how many histories a random search runs again, each in its own process.
const sampledHistories = 64

// pass gives the verdict of a search that found nothing, unless it tested nothing.
func (a *attempt) pass(w *world.World) error {
	if a.result.Verdict == model.Violated {
		return nil // a confirmed schedule outweighs any search
	}
	if a.histories != nil {
		limit := math.MaxInt
		if a.scenario.Search.Random {
			limit = sampledHistories
		}
		if err := a.histories.repeatAlone(a.ctx, a.launch, limit); err != nil {
			return err
		}
	}
	var idle, missed []string
	note := func(name string, asked bool) {
		if asked {
			missed = append(missed, name)
		} else {
			idle = append(idle, name)
		}
	}
	for i, exercised := range w.Exercised() {
		if !exercised {
			note(a.scenario.Properties[i].Name, a.named)
		}
	}
	for f := range model.NumFaults {
		if *model.Budget(&a.scenario.Faults, f) > 0 && !w.Struck[f] {
			note(f.String(), *model.Budget(&a.scenario.RaceFaults, f) == 0)
		}
	}
	unexpiring := a.scenario.NearExpiry && !w.Expires
	if unexpiring {
		idle = append(idle, "expiry")
	}
	a.result.NotExercised = append(a.result.NotExercised, idle...)
	switch {
	case !w.Read:
		a.incomplete("no read succeeded in any schedule, so nothing was checked")
	case unexpiring && a.scenario.Name == "":
		a.incomplete("NearExpiry needs a key with a TTL in Redis; for another kind of expiry, use Warm and list its time in Instants")
	case missed != nil:
		a.incomplete(fmt.Sprintf("%s was never exercised: no schedule did what it is about (lock keys must match %q)",
			strings.Join(missed, ", "), a.scenario.LockPattern))
	case a.scenario.Search.Random:
		a.result.Verdict = model.Sampled
	default:
		a.result.Verdict = model.Holds
	}
	return nil
}

// confirm runs the real code along a schedule, with no reduction and no cache, and reports it only
// if it ends the same way.
func (a *attempt) confirm(ctx context.Context, found *search.Schedule) error {
	pool := worker.NewPool(ctx, a.launch, !a.transparent)
	defer pool.Close()
	r := newRun(a.scenario, &model.Trace{BySeat: a.BySeat, ScriptCache: a.scriptCache}, pool)
	defer r.world.Close()
	for _, move := range found.Moves {
		if !r.make(move) {
			break
		}
	}
	a.result.Executions += r.world.Trie.Runs
	got, want := r.state.Halt, found.End.Halt
	switch {
	case got != nil && got.Err != nil:
		return got.Err
	case got == nil, (got.Violation == nil) != (want.Violation == nil):
		return &instance.Failure{Kind: instance.Diverged, Text: "the code did not repeat a failing schedule"}
	}
	if pool.Exited && !a.patched && a.patch(ctx) == nil {
		return errPatched // which shows where the code exits
	}
	a.result.Trace = r.trace(a.subject, a.patched)
	if a.result.Verdict = model.Violated; got.Failure != nil {
		a.incomplete(got.Failure.Error())
	}
	return nil
}
