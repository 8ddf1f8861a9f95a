package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/globals"
	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/overlay"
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

type assumptions struct {
	world.Reductions
	// transparent: all that calls share is in the strategy's own memory, where it can be compared.
	transparent bool
	// relative: the code does not depend on the date.
	relative bool
	// blind: it learns the time from Env.Clock alone, and no call reaches its deadline.
	blind bool
	// scriptCache makes the scripts that Redis has a part of the state.
	scriptCache bool
	// isolated gives each history its own process, and patched runs it on the patched runtime.
	isolated, patched bool
}

// These are how many instances are kept ready to go on: in one worker, or each in its own.
const liveSessions, liveProcesses = 48, 8

func (c *check) firstAttempt(scenario *model.Scenario) *attempt {
	a := &attempt{check: c, scenario: scenario, launch: c.subject.Launch, threads: cmp.Or(c.options.Threads, runtime.GOMAXPROCS(0))}
	a.assumeTheBest()
	return a
}

func (a *attempt) assumeTheBest() {
	if a.assumptions = (assumptions{patched: a.patched}); a.options.Unreduced || a.options.Uncached {
		return
	}
	a.transparent, a.relative, a.blind = true, true, true
	symmetric := !a.scenario.Search.NoSymmetry && !a.scenario.Search.Random
	a.Reductions = world.Reductions{
		Silence:   true,
		Futures:   true,
		Eager:     a.options.Eager,
		Split:     true,
		Ageless:   true,
		Untime:    !a.options.KeepTime,
		Defer:     !a.scenario.Search.Random,
		FarClocks: !a.scenario.Untimed,
		Symmetry:  symmetric,
		Seating:   symmetric,
		Order:     !slices.ContainsFunc(a.scenario.Properties, func(p model.Property) bool { return !p.Monotone }),
	}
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

var (
	errOpaque  = errors.New("the code may keep state out of sight")
	errPatched = errors.New("the patched runtime is ready")
	errScripts = errors.New("the code depends on which scripts Redis has")
	errChance  = errors.New("another run might find another schedule")
)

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

func diverges(err error) bool {
	failure, ok := errors.AsType[*instance.Failure](err)
	return ok && failure.Kind == instance.Diverged
}

// retreat drops the assumption that err disproves. It returns an error if there is none to drop.
func (a *attempt) retreat(ctx context.Context, err error) error {
	failure, _ := errors.AsType[*instance.Failure](err)
	diverged := diverges(err)
	a.clean = a.clean && failure == nil && a.shared == ""
	switch {
	case errors.Is(err, behaviour.ErrSharedMemory):
		a.Split = false
		return nil
	case errors.Is(err, behaviour.ErrAsymmetric):
		a.Symmetry = false
		return nil
	case errors.Is(err, world.ErrMeetDeadline):
		a.blind = false
	case errors.Is(err, errScripts):
		a.scriptCache = true
	case errors.Is(err, errPatched):
	case errors.Is(err, errChance):
		a.threads, a.threaded = 1, false
		a.assumeTheBest()
	case errors.Is(err, world.ErrReadsClock), diverged && a.relative:
		a.relative, a.blind = false, false
	case errors.Is(err, errOpaque), diverged && a.transparent && a.patched:
		a.transparent, a.relative, a.Split, a.blind, a.Ageless = false, false, false, false, false
	case diverged && !a.isolated && !a.transparent:
		a.isolated = true
	case failure != nil && !a.patched:
		if err := a.patch(ctx); err != nil {
			return fmt.Errorf("%w. That needs the patched Go runtime, but: %w", failure, err)
		}
	default:
		return err
	}
	a.forget()
	return nil
}

func (a *attempt) patch(ctx context.Context) (err error) {
	began := time.Now()
	if a.launch.Executable, a.release, err = overlay.Build(ctx, a.options.notify); err != nil {
		return err
	}
	a.deadline = a.deadline.Add(time.Since(began)) // the budget is for searching
	a.patched = true
	a.assumeTheBest()
	return nil
}

func (o Options) notify(text string) {
	if o.Notify != nil {
		o.Notify(text)
	}
}
