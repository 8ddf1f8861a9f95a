package search

import (
	"slices"

	"github.com/cachecheck/cachecheck/internal/digest"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/world"
)

// The shrinker's limits count work, not time, so that its result is the same on every machine.
const (
	maxFewerStates    = 100_000
	maxFewerSteps     = 20_000 // of the real code
	maxShortestStates = 30_000
	maxShortestSteps  = 30_000
)

// Minimise takes what [Exhaustive] found, and returns the violating schedule with the fewest
// faults, then callers, then moves. Past its limits, it settles for a local minimum.
func Minimise(w *world.World, meter *Meter, found *Schedule) *Schedule {
	within := func(faults, callers int) bool {
		w.MaxFaults, w.MaxCallers = faults, callers
		fewer, err := stage{states: maxFewerStates, steps: maxFewerSteps}.depthFirst(w, meter).run()
		if err != nil || fewer == nil || fewer.End.Halt.Violation == nil {
			return false
		}
		found = fewer
		return true
	}
	for faults := meter.Covered + 1; faults < int(found.End.Faults) && !within(faults, w.Scenario.Callers()); {
		faults++
	}
	for callers := 1; callers < int(found.End.Callers) && !within(int(found.End.Faults), callers); {
		callers++
	}
	w.MaxFaults, w.MaxCallers = int(found.End.Faults), max(int(found.End.Callers), 1)
	if short := shortest(w, meter); short != nil {
		return tidied(w, meter, short)
	}
	return Shrink(w, meter, found)
}

// trail is a path that shares its start with others.
type trail struct {
	move model.Move
	from *trail
}

func (t *trail) moves() []model.Move {
	var moves []model.Move
	for ; t != nil; t = t.from {
		moves = append(moves, t.move)
	}
	slices.Reverse(moves)
	return moves
}

// shortest searches breadth first for a violation. It returns nil if it gives up.
func shortest(w *world.World, meter *Meter) *Schedule {
	type entry struct {
		state *world.State
		trail *trail
	}
	var (
		seen  = map[digest.Sum]bool{}
		moves []model.Move
		spare []*world.State
	)
	lastStep := w.Trie.Steps.Load() + maxShortestSteps
	for queue := []entry{{w.Initial(), nil}}; len(queue) > 0; queue = queue[1:] {
		e := queue[0]
		if halt := e.state.Halt; halt != nil && halt.Violation != nil {
			return &Schedule{e.trail.moves(), e.state}
		} else if halt != nil || len(seen) > maxShortestStates || w.Trie.Steps.Load() > lastStep || meter.Context.Err() != nil {
			return nil
		}
		var reduced bool
		if moves, reduced = w.Reduce(e.state, moves[:0]); !reduced {
			if hash := w.Hash(e.state, w.FarClocks); !seen[hash] {
				seen[hash], moves = true, w.UnlikeMoves(e.state, moves)
			}
		}
		for _, move := range moves {
			next := new(world.State)
			if n := len(spare); n > 0 {
				next, spare = spare[n-1], spare[:n-1]
			}
			next.CopyFrom(e.state)
			w.Apply(next, move)
			queue = append(queue, entry{next, &trail{move, e.trail}})
		}
		spare = append(spare, e.state)
	}
	return nil
}
