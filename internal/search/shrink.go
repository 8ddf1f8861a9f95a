package search

import (
	"cmp"
	"slices"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/world"
)

// maxShrinkMoves bounds the moves made in all of a Shrink's attempts.
const maxShrinkMoves = 300_000

// Shrink leaves out faults, callers and runs of moves for as long as a violation remains.
func Shrink(w *world.World, meter *Meter, found *Schedule) *Schedule {
	s := newShrinker(w, meter, found)
	for before := (*Schedule)(nil); before != s.best; {
		before = s.best
		s.dropEach(func(m model.Move) bool { _, fault := m.Kind.Spends(); return fault }, func(a, b model.Move) bool { return a == b })
		s.dropEach(func(m model.Move) bool { return m.Kind == model.Start }, func(a, b model.Move) bool { return a.Call == b.Call })
		for size := len(s.best.Moves) / 2; size > 0; size /= 2 {
			for end := len(s.best.Moves); end >= size && !s.exhausted(); end = min(end-size, len(s.best.Moves)) {
				s.try(slices.Delete(slices.Clone(s.best.Moves), end-size, end))
			}
		}
	}
	return tidied(w, meter, s.best)
}

type shrinker struct {
	world    *world.World
	meter    *Meter
	initial  *world.State
	best     *Schedule
	work     int
	lastStep int64
}

func newShrinker(w *world.World, meter *Meter, found *Schedule) *shrinker {
	return &shrinker{world: w, meter: meter, initial: w.Initial(), best: found, lastStep: w.Trie.Steps.Load() + maxShortestSteps}
}

func (s *shrinker) exhausted() bool {
	return s.work > maxShrinkMoves || s.world.Trie.Steps.Load() > s.lastStep || s.meter.Context.Err() != nil
}

// dropEach tries the schedule without each chosen move and those that go with it, last first.
func (s *shrinker) dropEach(chosen func(model.Move) bool, together func(a, b model.Move) bool) {
	for i := len(s.best.Moves) - 1; i >= 0; i = min(i, len(s.best.Moves)) - 1 {
		if move := s.best.Moves[i]; chosen(move) {
			s.try(slices.DeleteFunc(slices.Clone(s.best.Moves), func(m model.Move) bool { return together(m, move) }))
		}
	}
}

// try follows a plan as far as it applies, then lets things run, and keeps the result if it is better.
func (s *shrinker) try(plan []model.Move) {
	if s.exhausted() {
		return
	}
	state := s.initial.Clone()
	renumbered := map[int]int{0: 0}
	var made, moves []model.Move
	for state.Halt == nil && len(made) < 2*len(s.best.Moves) {
		if moves = s.world.Moves(state, moves[:0]); len(moves) == 0 {
			break
		}
		i := -1
		for ; i < 0 && len(plan) > 0; plan = plan[1:] {
			i = s.match(plan[0], moves, renumbered)
		}
		if i < 0 {
			if i = slices.IndexFunc(moves, s.uneventful); i < 0 {
				break
			}
		}
		made = append(made, moves[i])
		s.world.Apply(state, moves[i])
	}
	s.work += len(made) + 1
	end := s.best.End
	if state.Halt != nil && state.Halt.Violation != nil &&
		cmp.Or(cmp.Compare(state.Faults, end.Faults), cmp.Compare(state.Callers, end.Callers), cmp.Compare(len(made), len(s.best.Moves))) < 0 {
		s.best = &Schedule{made, state}
	}
}

// uneventful reports whether a move brings in neither a fault nor a caller.
func (s *shrinker) uneventful(m model.Move) bool {
	_, fault := m.Kind.Spends()
	return !fault && (m.Kind != model.Start || m.Call > s.world.Scenario.Callers())
}

// match finds the move that stands for a planned one. Callers start in order, so leaving one out
// renumbers the rest, and leaving out a request renumbers the later ones.
func (s *shrinker) match(planned model.Move, moves []model.Move, renumbered map[int]int) int {
	call, started := renumbered[planned.Call]
	if planned.Kind == model.Start || planned.Kind == model.CancelCall && !started {
		peer := func(m model.Move) bool { return m.Kind == planned.Kind && s.world.Peer(m.Call, planned.Call) }
		i := slices.IndexFunc(moves, func(m model.Move) bool { return peer(m) && m.Instance == planned.Instance })
		if i < 0 {
			i = slices.IndexFunc(moves, peer)
		}
		if i >= 0 {
			renumbered[planned.Call] = moves[i].Call
		}
		return i
	}
	return slices.IndexFunc(moves, func(m model.Move) bool {
		return started && m.Kind == planned.Kind && m.Call == call && m.Index == planned.Index && (call != 0 || m.Instance == planned.Instance)
	})
}
