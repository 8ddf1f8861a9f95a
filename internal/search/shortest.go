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
	// Exact searches share one limit, and outlines take over once they have spent it.
	exact, lastStep := true, w.Trie.Steps.Load()+maxFewerSteps
	within := func(faults, callers int) bool {
		w.MaxFaults, w.MaxCallers = faults, callers
		for {
			search := stage{outlines: !exact, states: maxFewerStates, steps: maxFewerSteps}.depthFirst(w, meter)
			if exact {
				search.lastStep = lastStep
			}
			fewer, err := search.run()
			if err == nil && fewer != nil && fewer.End.Halt.Violation != nil {
				found = fewer
				return true
			} else if !exact || !errors.Is(err, errLimit) {
				return false
			}
			exact = false
		}
	}
	for faults := meter.Covered + 1; faults < int(found.End.Faults) && !within(faults, w.Scenario.Callers()); {
		faults++
	}
	exact, lastStep = true, w.Trie.Steps.Load()+maxFewerSteps
	for callers := 1; callers < int(found.End.Callers) && !within(int(found.End.Faults), callers); {
		callers++
	}
	w.MaxFaults, w.MaxCallers = int(found.End.Faults), max(int(found.End.Callers), 1)
	if exact {
		if short := shortest(w, meter, func(s *world.State) digest.Sum { return w.Hash(s, w.FarClocks) }); short != nil {
			return tidied(w, meter, short)
		}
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
		moves []model.Move
	}
	seen := map[digest.Sum]bool{}
	expand := func(s *world.State, moves []model.Move) []model.Move {
		moves, reduced := w.Reduce(s, moves[:0])
		if !reduced {
			if hash := identify(s); !seen[hash] {
				seen[hash], moves = true, w.UnlikeMoves(s, moves)
			}
		}
		return moves
	}
	first := entry{state: w.Initial()}
	if first.state.Halt != nil {
		return nil
	}
	first.moves = expand(first.state, nil)
	var spare []entry // whose memory can be used again
	lastStep := w.Trie.Steps.Load() + maxShortestSteps
	for queue := []entry{first}; len(queue) > 0; spare, queue = append(spare, queue[0]), queue[1:] {
		if len(seen) > maxShortestStates || w.Trie.Steps.Load() > lastStep || meter.Context.Err() != nil {
			return nil
		}
		for _, move := range queue[0].moves {
			if len(spare) == 0 {
				spare = append(spare, entry{state: new(world.State)})
			}
			next := &spare[len(spare)-1]
			next.state.CopyFrom(queue[0].state)
			if w.Apply(next.state, move); next.state.Halt != nil {
				if next.state.Halt.Violation == nil {
					return nil
				}
				return &Schedule{append(queue[0].trail.moves(), move), next.state}
			}
			if next.moves = expand(next.state, next.moves); len(next.moves) > 0 {
				next.trail = &trail{move, queue[0].trail}
				queue, spare = append(queue, *next), spare[:len(spare)-1]
			}
		}
	}
	return nil
}
