package engine

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/globals"
	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/search"
	"github.com/cachecheck/cachecheck/internal/worker"
	"github.com/cachecheck/cachecheck/internal/world"
)

// attempt is a search under assumptions about the code, each of which is tested as it goes.
type attempt struct {
	*check
	scenario *model.Scenario
	launch   worker.Launch
	assumptions
	// threads is how many may search, and threaded says that several have.
	threads  int
	threaded bool

	// shared says what instances in one process may share, or is "" if they provably share nothing.
	shared string
	// histories is set while such instances do share a process.
	histories *histories

	// clean says that the code has left nothing in its worker, which another search can then use.
	clean bool

	pool    *worker.Pool
	trie    *behaviour.Trie
	ctx     context.Context // ends with the budget
	cancel  context.CancelFunc
	release func() // the patched executable
}

// These are how many instances are kept ready to go on: in one worker, or each in its own.
const liveSessions, liveProcesses = 48, 8

func (c *check) firstAttempt(scenario *model.Scenario) *attempt {
	a := &attempt{check: c, scenario: scenario, launch: c.subject.Launch, threads: cmp.Or(c.options.Threads, runtime.GOMAXPROCS(0))}
	a.assumeTheBest()
	return a
}

func (a *attempt) forget() {
	if a.trie != nil {
		if a.clean {
			a.options.Shelf.Keep(a.pool)
		}
		a.pool.Close()
		a.cancel()
		a.result.Executions += a.trie.Runs
		a.trie = nil
	}
}

func (a *attempt) close() {
	if a.forget(); !a.scenario.Search.Random {
		a.result.Runs = a.result.Executions
	}
	if a.release != nil {
		a.release()
	}
}

const capturedState = "variables that the factory captures"

// Run passes a request on to the workers, and watches the factory's variables.
func (a *attempt) Run(req *instance.Request) (*instance.Output, error) {
	req.Repeatable = a.shared == "" && !a.isolated
	out, err := a.pool.Run(req)
	if err == nil && out.Shared && req.Repeatable {
		a.shared = capturedState
		return nil, errOpaque
	}
	if err == nil && out.NeedsScriptCache && !req.ScriptCache {
		return nil, errScripts
	}
	return out, err
}

// record starts a worker and an empty trie, and looks at a first instance.
func (a *attempt) record(ctx context.Context) error {
	a.ctx, a.cancel = context.WithDeadlineCause(ctx, a.deadline, errBudget)
	if a.transparent {
		a.pool = a.options.Shelf.Pool(a.ctx, a.launch)
	} else {
		a.pool = worker.NewPool(a.ctx, a.launch, a.isolated)
	}
	a.clean = false
	a.trie = behaviour.New(behaviour.Config{
		Runner: a, Deadline: a.scenario.CallDeadline, Sessions: liveSessions, Modes: world.Modes(a.scenario, a.scriptCache),
		Merge: a.transparent, Relative: a.relative, Audit: true, Uncached: a.options.Uncached,
	})
	if a.histories = nil; a.isolated {
		a.trie.Sessions = liveProcesses
		return nil
	}
	code, hidden, err := a.pool.Factory()
	if err != nil {
		return err
	}
	if a.shared = cmp.Or(a.shared, globals.Stateful(code)); hidden {
		a.shared = cmp.Or(a.shared, capturedState)
	}
	switch {
	case a.shared != "" && a.transparent:
		return errOpaque
	case a.shared != "":
		a.histories = keepHistories(a)
		a.trie.Runner, a.trie.Sessions = a.histories, 1
		return nil
	case !a.transparent:
		return nil
	}
	cold := *a.scenario
	cold.Instances, cold.Warm, cold.NearExpiry = 1, false, false
	w := world.New(&cold, a.trie, world.Reductions{})
	defer w.Close()
	if halt := w.Initial().Halt; halt != nil && halt.Err != nil {
		a.Ageless = a.Ageless && !diverges(halt.Err) // it has been made on two dates
		return halt.Err
	}
	if a.shared = globals.Stateful(a.trie.Code); !a.trie.Rests || a.shared != "" {
		return errOpaque
	}
	a.Split = a.Split && !a.trie.Drew
	a.clean = !a.patched // whose executable goes with the attempt
	use := globals.UseOfClock(slices.Concat(code, a.trie.Code))
	if use == globals.Dates && a.relative {
		return world.ErrReadsClock
	}
	a.trie.Blind = a.blind && use == globals.NoClock // no call has been recorded yet
	return nil
}

func (a *attempt) search(ctx context.Context) error {
	if a.trie == nil {
		if err := a.record(ctx); err != nil {
			return err
		}
	}
	a.BySeat = !a.Split && !a.options.Unreduced && !a.options.Uncached
	w := world.New(a.scenario, a.trie, a.Reductions)
	defer w.Close()
	meter := &search.Meter{
		Context: a.ctx, Memory: a.scenario.Search.Memory, Progress: a.options.Progress, Began: a.began, Covered: -1,
		MaxCount: a.options.MaxStates, Threads: a.threads,
	}
	find, shrink, count := search.Exhaustive, search.Minimise, &a.result.States
	if a.scenario.Search.Random {
		find, shrink, count = search.Random, search.Shrink, &a.result.Runs
	}
	found, err := find(w, meter)
	if a.threaded = a.threaded || meter.Threaded; a.threaded && found != nil && err == nil {
		// One thread may not get as far within the budget, and then this one has to do.
		if found.End.Halt.Violation != nil && (a.options.Eager || time.Since(a.began) > time.Second) {
			err = a.confirm(ctx, shrink(w, meter, found))
		}
		return cmp.Or(err, errChance)
	}
	if a.result.Covered = ""; err != nil && !endsTheCheck(err) {
		return err
	}
	*count += meter.Count
	switch {
	case err != nil:
		a.result.Covered = covered(a.scenario, meter)
		return err
	case found == nil:
		return a.pass(w)
	case found.End.Halt.Violation != nil:
		found = shrink(w, meter, found)
	}
	return a.confirm(ctx, found)
}

func endsTheCheck(err error) bool {
	return errors.Is(err, errBudget) || errors.Is(err, search.ErrMemory) || errors.Is(err, context.Canceled)
}
