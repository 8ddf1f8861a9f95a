package search

import (
	"slices"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/world"
)

// tidied makes a schedule read better without changing its moves: as far as the violation allows, a
// reply follows its request at once, and a call's first request follows its start.
func tidied(w *world.World, meter *Meter, found *Schedule) *Schedule {
	s := newShrinker(w, meter, found)
	for i := 1; i < len(s.best.Moves); i++ {
		moves := s.best.Moves
		m, j := moves[i], i-1
		for j >= 0 && !leadsTo(moves[j], m) {
			j--
		}
		if j < 0 || j == i-1 || m.Kind != model.Deliver && moves[j].Kind != model.Start {
			continue
		}
		if !s.keep(slices.Insert(slices.Delete(slices.Clone(moves), i, i+1), j+1, m)) {
			s.keep(slices.Insert(slices.Delete(slices.Clone(moves), j, j+1), i-1, moves[j]))
		}
	}
	return s.best
}

func leadsTo(a, b model.Move) bool {
	return a.Call != 0 && a.Call == b.Call && (a.Op == b.Op || a.Kind == model.Start || b.Kind != model.Deliver)
}

// keep takes the moves as the best schedule if all are possible and the last violates a property.
func (s *shrinker) keep(plan []model.Move) bool {
	if s.exhausted() {
		return false
	}
	s.work += len(plan)
	state := s.initial.Clone()
	var offered []model.Move
	for _, m := range plan {
		if offered = s.world.Moves(state, offered[:0]); state.Halt != nil || !slices.Contains(offered, m) {
			return false
		}
		s.world.Apply(state, m)
	}
	if state.Halt == nil || state.Halt.Violation == nil {
		return false
	}
	s.best = &Schedule{plan, state}
	return true
}
