package world

import (
	"slices"

	"github.com/cachecheck/cachecheck/internal/model"
)

// LocalMoves appends a few moves that stand for all that the state allows, or nothing if there are
// none such. It is the partial-order reduction, and rests on two facts about a unit that waits for
// one thing alone:
//
//   - A reply that time must wait for can only be delivered, and no other unit sees that. Only a
//     return is observed, and a monotone property is hardest on the earliest.
//   - A start, or a load's early delivery, that led to a request could as well have come just
//     before that request runs, and a monotone property is hardest on the latest start.
//
// Either way, it is enough to try that unit's moves and the faults that could hit it first. Callers
// of a group start in order, so unless they are alike, the next one's start is tried too.
func (w *World) LocalMoves(s *State, moves []model.Move) []model.Move {
	if !w.Order {
		return moves
	}
	for i := range s.flights {
		f := &s.flights[i]
		if !f.holds() || f.answer == nil && f.unit != s.focus-1 || !w.alone(s, f) {
			continue
		}
		if moves = w.flightMoves(s, f, moves); f.answer == nil && s.follower != 0 {
			moves = w.startMoves(s, s.follower, moves)
		}
		if !w.anyLeft(s) {
			return moves
		}
		moves = w.instanceFaults(s, w.hostOf(s, f.unit), false, moves)
		for number := int32(1); w.left(s, model.Cancel) > 0 && int(number) <= len(s.calls); number++ {
			if w.unitOfCall(s, number) == f.unit {
				moves = w.cancelMove(s, number, moves)
			}
		}
		return moves
	}
	return moves
}

// alone reports whether the flight's answer is the only input that its unit can get at this
// instant, and no fault can tie it to another unit.
func (w *World) alone(s *State, f *flight) bool {
	un := &s.units[f.unit]
	if un.flights != 1 || len(un.node.Subscriptions) > 0 || len(s.mail) > 0 || w.isPaused(s, f.unit) {
		return false
	}
	if w.Split && w.left(s, model.Pause) == 0 && w.left(s, model.Crash) == 0 {
		return true
	}
	i := w.hostOf(s, f.unit)
	mayJoin := w.arriving(s) && w.hasSeat(s, i)
	// Once no call is running, a probe may start on the instance.
	return !mayJoin && s.instances[i].units <= 1 && f.call != 0 && s.calls[f.call-1].status == running
}

// UnlikeMoves is [World.Moves] for the state that was last hashed. Of callers that the hash found
// alike, it moves only the first.
func (w *World) UnlikeMoves(s *State, moves []model.Move) []model.Move {
	if moves = w.Moves(s, moves); !w.comparable {
		return moves
	}
	return slices.DeleteFunc(moves, func(m model.Move) bool {
		return m.Op != 0 && s.units[m.Call-1].flights == 1 && slices.Contains(w.sums[:m.Call-1], w.sums[m.Call-1])
	})
}
