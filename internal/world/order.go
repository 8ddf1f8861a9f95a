package world

import (
	"slices"

	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/model"
)

// The partial-order reduction rests on the fact that no unit sees another's inputs. Properties see
// only starts and returns, and a monotone one is hardest on the latest start and the earliest return.
//
//   - A reply that time must wait for is delivered at once, if its unit can get no other input.
//   - An input that only leads to a request waits until just before that request runs. If the unit
//     can get other inputs, that holds only as long as they leave its memory alone.
//
// Faults that could hit the unit first are tried too.

// pending is the inputs that a unit has just had, and that could have waited.
type pending struct {
	unit int32 // from 1; 0 if there are none
	call int32 // that the last was for
	// quiet counts them, if none has touched the unit's memory.
	quiet int32
	// started says that one was a start. Callers of a group start in order, so unless they are alike,
	// it could have waited only until the follower's.
	started  bool
	follower int32
	// needless says that another order of the same inputs is searched.
	needless bool
}

// Reduce appends a few moves that stand for all that the state allows, and reports whether it could.
// There may be none, if other states show all that this one can.
func (w *World) Reduce(s *State, moves []model.Move) (_ []model.Move, reduced bool) {
	if s.overtaker.instance != 0 {
		return w.overtakenMoves(s, moves), true
	}
	if s.pending.needless || w.redundant(s) {
		return moves, true
	}
	for i := 0; w.Order && i < len(s.flights); i++ {
		if f := &s.flights[i]; f.holds() && (f.answer != nil || f.unit == s.pending.unit-1) && w.alone(s, f) {
			if moves = w.flightMoves(s, f, moves); f.answer == nil && s.pending.follower != 0 {
				moves = w.startMoves(s, moves, func(m model.Move) bool { return m.Call == int(s.pending.follower) })
			}
			if w.timeless(s) {
				moves = w.vary(s, moves)
			}
			return w.unitFaults(s, f.unit, moves), true
		}
	}
	if s.pending.quiet > 0 {
		return w.pendingMoves(s, moves), true
	}
	return moves, false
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

// pendingMoves appends what quiet inputs may have waited for: their own request if there is one
// input, or else a fault or something that touches the memory of their instance.
func (w *World) pendingMoves(s *State, moves []model.Move) []model.Move {
	p, host := s.pending, w.hostOf(s, s.pending.unit-1)
	for i := range s.flights {
		if f := &s.flights[i]; w.hostOf(s, f.unit) == host && (f.answer != nil || p.quiet == 1 && f.call == p.call) {
			moves = w.flightMoves(s, f, moves)
		}
	}
	if w.arriving(s) {
		moves = w.startMoves(s, moves, func(m model.Move) bool { return m.Instance == int(host+1) || m.Call == int(p.follower) })
	}
	return w.unitFaults(s, p.unit-1, moves)
}

func (w *World) unitFaults(s *State, u int32, moves []model.Move) []model.Move {
	if !w.anyLeft(s) {
		return moves
	}
	moves = w.instanceFaults(s, w.hostOf(s, u), false, moves)
	for number := int32(1); w.left(s, model.Cancel) > 0 && int(number) <= len(s.calls); number++ {
		if s.calls[number-1].status != absent && w.unitOfCall(s, number) == u {
			moves = w.cancelMove(s, number, moves)
		}
	}
	return moves
}

// couldWait notes whether the input that a call has just had along an edge could have waited, given
// those pending before. An eager one is a reply that time was waiting for.
func (w *World) couldWait(s *State, before pending, next pending, e *behaviour.Edge, eager bool) {
	if e == nil || !w.Order {
		return
	}
	if len(e.Returns) == 0 && !eager {
		s.pending = next
	}
	if !w.Defer || !e.Quiet || len(s.mail) > 0 {
		return
	}
	requests := len(e.Returns) == 0 && len(e.Ops) == 1 && w.onlyFlight(s, next.call)
	// Starts take seats in turn, so they do not commute.
	if before.quiet > 0 && w.hostOf(s, before.unit-1) == w.hostOf(s, next.unit-1) && (!before.started || !next.started) {
		next.quiet, next.started, next.follower = before.quiet, next.started || before.started, max(next.follower, before.follower)
		if !requests || next.call < before.call {
			s.pending.needless = true
			return
		}
	}
	if next.quiet++; requests && (next.quiet > 1 || !eager || !w.alone(s, &s.flights[len(s.flights)-1])) {
		s.pending = next
	}
}

// onlyFlight reports whether a running call waits for the last flight, and no other.
func (w *World) onlyFlight(s *State, number int32) bool {
	first := slices.IndexFunc(s.flights, func(f flight) bool { return f.call == number })
	return number != 0 && first == len(s.flights)-1 && s.calls[number-1].status == running
}

// alike reports whether it does not matter which caller of a role is which. Writers differ only in
// their values, which code is taken not to look into; but the search with few callers tests that.
func (w *World) alike(role model.Role) bool {
	if role.Reads() {
		return w.Symmetry || w.BySeat
	}
	return w.Symmetry && w.MaxCallers > FewCallers
}

// UnlikeMoves is [World.Moves] for the state that was last hashed. Of callers that the hash found
// alike, it moves only the first.
func (w *World) UnlikeMoves(s *State, moves []model.Move) []model.Move {
	if moves = w.Moves(s, moves); w.timeless(s) {
		return w.timelessMoves(s, moves)
	} else if !w.comparable {
		return moves
	}
	return slices.DeleteFunc(moves, func(m model.Move) bool {
		return m.Op != 0 && s.units[m.Call-1].flights == 1 && slices.Contains(w.sums[:m.Call-1], w.sums[m.Call-1])
	})
}
