package search

import (
	"slices"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/world"
)

// The shrinker's limits count work, not time, so that its result is the same on every machine.
const (
	maxShrinkStates   = 3_000_000
	maxShortestStates = 100_000
	maxShortestSteps  = 100_000 // of the real code
)

// Minimise returns the violating schedule with the fewest callers, and then the fewest moves,
// among those with as many faults as found has. Past its limits, it settles for a local minimum.
func Minimise(w *world.World, meter *Meter, found *Schedule) *Schedule {
	for w.MaxCallers = 1; w.MaxCallers < int(found.End.Callers); w.MaxCallers++ {
		d := depthFirst{world: w, meter: meter, limit: maxShrinkStates}
		if fewer, err := d.run(); err == nil && fewer != nil && fewer.End.Halt.Violation != nil {
			found = fewer
			break
		}
	}
	if short := shortest(w, meter); short != nil {
		return short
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
		seen  visited
		moves []model.Move
		spare []*world.State
	)
	lastStep := w.Trie.Steps + maxShortestSteps
	for queue := []entry{{w.Initial(), nil}}; len(queue) > 0; queue = queue[1:] {
		e := queue[0]
		if halt := e.state.Halt; halt != nil && halt.Violation != nil {
			return &Schedule{e.trail.moves(), e.state}
		} else if halt != nil || seen.size > maxShortestStates || w.Trie.Steps > lastStep || meter.Context.Err() != nil {
			return nil
		}
		if moves = w.LocalMoves(e.state, moves[:0]); len(moves) == 0 && seen.add(w.Hash(e.state)) {
			moves = w.Moves(e.state, moves)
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
