package search

import (
	"errors"
	"slices"

	"github.com/cachecheck/cachecheck/internal/digest"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/world"
)

// What each way to a smaller counterexample may cost. Limits count work, not time, so that the
// result is the same on every machine.
const (
	maxFewerStates, maxFewerSteps       = 50_000, 2_000
	maxShortestStates, maxShortestSteps = 30_000, 2_500
)

// Minimise takes what [Exhaustive] found, and returns the violating schedule with the fewest
// faults, then callers, then moves. Past its limits, it tries outlines, and settles for a local minimum.
func Minimise(w *world.World, meter *Meter, found *Schedule) *Schedule {
	ways := []stage{{states: maxFewerStates, steps: maxFewerSteps}, {outlines: true, states: maxFewerStates, steps: maxFewerSteps}}
	within := func(faults, callers int) bool {
		w.MaxFaults, w.MaxCallers = faults, callers
		for ; len(ways) > 0; ways = ways[1:] {
			fewer, err := ways[0].depthFirst(w, meter).run()
			if err == nil && fewer != nil && fewer.End.Halt.Violation != nil {
				found = fewer
				return true
			} else if !errors.Is(err, errLimit) {
				break
			}
		}
		return false
	}
	for faults := meter.Covered + 1; faults < int(found.End.Faults) && !within(faults, w.Scenario.Callers()); {
		faults++
	}
	for callers := 1; callers < int(found.End.Callers) && !within(int(found.End.Faults), callers); {
		callers++
	}
	w.MaxFaults, w.MaxCallers = int(found.End.Faults), max(int(found.End.Callers), 1)
	if short := shortest(w, meter, func(s *world.State) digest.Sum { return w.Hash(s, w.FarClocks) }); short != nil {
		return tidied(w, meter, short)
	}
	if short := shortest(w, meter, w.Outline); short != nil && len(short.Moves) < len(found.Moves) {
		found = short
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
func shortest(w *world.World, meter *Meter, identify func(*world.State) digest.Sum) *Schedule {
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
			if hash := identify(e.state); !seen[hash] {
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
