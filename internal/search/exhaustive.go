package search

import (
	"errors"

	"github.com/cachecheck/cachecheck/internal/world"
)

// stage is one search within a scenario's bounds. It gives up at so many states, or so many more
// steps of the real code, unless they are 0.
type stage struct {
	callers, threads           int
	hasty, backwards, outlines bool
	states, steps              int64
}

// Exhaustive covers every schedule, and returns the first that halts; or nil. A search of them all
// may sink into long schedules that have no flaw, so it looks first where flaws usually are: among
// few callers, in few instants, and among states that differ in outline.
func Exhaustive(w *world.World, meter *Meter) (found *Schedule, err error) {
	faults, all, few := w.MaxFaults, w.MaxCallers, min(w.MaxCallers, world.FewCallers)
	settles := func(s stage) bool {
		whole := s.callers == all && !s.hasty && !s.outlines
		found, err = s.search(w, meter, faults, whole)
		return !errors.Is(err, errLimit) && (found != nil || err != nil || whole)
	}
	if settles(stage{callers: few, hasty: true, steps: 1_000}) {
		return found, err
	}
	cutShort := errors.Is(err, errLimit)
	switch {
	case (cutShort || !w.Scenario.Untimed) && settles(stage{callers: all, outlines: true, states: 20_000, steps: 3_000}):
	case cutShort && settles(stage{callers: few, hasty: true}): // the one search in which writers are not alike
	case w.Scenario.Untimed:
		settles(stage{callers: all, threads: meter.Threads})
	case !w.Eager && (settles(stage{callers: few, steps: 5_000}) ||
		errors.Is(err, errLimit) && settles(stage{callers: few, backwards: true, steps: 5_000}) ||
		settles(stage{callers: all, threads: meter.Threads, states: 100_000, steps: 20_000})):
	case holdsWithoutTime(w, meter):
		return nil, nil
	case settles(stage{callers: all, threads: meter.Threads, hasty: true, states: 1_000_000, steps: 50_000}):
	default:
		settles(stage{callers: all, threads: meter.Threads})
	}
	return found, err
}

// holdsWithoutTime reports whether the timeless world proves that no schedule halts.
func holdsWithoutTime(w *world.World, meter *Meter) bool {
	timeless := w.Timeless()
	if timeless == nil {
		return false
	}
	defer timeless.Close()
	found, err := stage{callers: timeless.MaxCallers, states: 5_000_000}.search(timeless, meter, timeless.MaxFaults, false)
	return found == nil && err == nil && w.Covers(timeless)
}

// search takes no fault, then one, and so on.
func (s stage) search(w *world.World, meter *Meter, faults int, whole bool) (*Schedule, error) {
	w.MaxCallers, w.Hasty, meter.Count = s.callers, s.hasty, 0
	defer func() { w.Hasty = false }()
	d := s.depthFirst(w, meter)
	for w.MaxFaults = 0; w.MaxFaults <= faults; w.MaxFaults++ {
		if found, err := d.run(); found != nil || err != nil {
			return found, err
		}
		if whole {
			meter.Covered = max(meter.Covered, w.MaxFaults)
		}
		// If no schedule could take this many faults, none can take more.
		if int(d.mostFaults) < w.MaxFaults {
			break
		}
	}
	return nil, nil
}

func (s stage) depthFirst(w *world.World, meter *Meter) *depthFirst {
	d := &depthFirst{world: w, meter: meter, threads: s.threads, backwards: s.backwards, outlines: s.outlines, maxStates: s.states}
	if s.steps > 0 {
		d.lastStep = w.Trie.Steps.Load() + s.steps
	}
	return d
}
