package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/overlay"
	"github.com/cachecheck/cachecheck/internal/world"
)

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

var (
	errOpaque  = errors.New("the code may keep state out of sight")
	errPatched = errors.New("the patched runtime is ready")
	errScripts = errors.New("the code depends on which scripts Redis has")
	errChance  = errors.New("another run might find another schedule")
)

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
	case errors.Is(err, behaviour.ErrSharedMemory), errors.Is(err, behaviour.ErrAsymmetric):
		if errors.Is(err, behaviour.ErrSharedMemory) {
			a.Split = false
		} else {
			a.Symmetry = false
		}
		if !a.trie.Evened.Load() {
			return nil // what is recorded still holds
		}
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
