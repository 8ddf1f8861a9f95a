package world

import (
	"slices"

	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/model"
)

// An instance runs from one request to the next in one step, so a context could never end just
// before a request. A fault that ends one may therefore overtake a call's start, or the source's
// answer, which then follows at once and finds the context over.

// overtaking is the Index of a cancel or a resume that overtakes an answer.
const overtaking = 1

// overtaker is a fault that takes effect with the next move.
type overtaker struct {
	instance  int32 // from 1; 0 if there is none
	cancelled int32 // the call, or 0 for the end of a pause
}

func overtakerOf(m model.Move) overtaker { return overtaker{int32(m.Instance), int32(m.Call)} }

// overtakes reports whether the flight is an answer that the fault could race with.
func (w *World) overtakes(s *State, o overtaker, f *flight) bool {
	if f.op.Kind < instance.Load || f.answer == nil || f.answer.Kind == instance.Fail || w.hostOf(s, f.unit) != o.instance-1 {
		return false
	}
	un := &s.units[f.unit]
	if o.cancelled == 0 {
		return len(un.node.Timers) > 0 && un.lag >= un.node.Timers[0]
	}
	// A worker may have been handed the context.
	return f.call == o.cancelled || !w.Split && (f.call == 0 || un.node.Lingering)
}

// faultAndOvertaking appends a fault's move, and its variant if there is an answer to overtake.
func (w *World) faultAndOvertaking(s *State, m model.Move, moves []model.Move) []model.Move {
	moves = append(moves, m)
	if slices.ContainsFunc(s.flights, func(f flight) bool { return w.overtakes(s, overtakerOf(m), &f) }) {
		m.Index = overtaking
		moves = append(moves, m)
	}
	return moves
}

// overtakenMoves appends the moves that may follow the state's overtaker.
func (w *World) overtakenMoves(s *State, moves []model.Move) []model.Move {
	o := s.overtaker
	if o.cancelled != 0 && s.calls[o.cancelled-1].status == absent {
		return append(moves, model.Move{Kind: model.Start, Instance: int(o.instance), Call: int(o.cancelled)})
	}
	for i := range s.flights {
		if w.overtakes(s, o, &s.flights[i]) {
			moves = w.flightMoves(s, &s.flights[i], moves)
		}
	}
	return moves
}

// feedOvertaken gives a unit an input together with the fault that has overtaken it.
func (w *World) feedOvertaken(s *State, o overtaker, u int32, in behaviour.Input) {
	p := in.Payload.Payload
	if p.Overtaken = true; o.cancelled != 0 {
		p.Cancelled = s.calls[o.cancelled-1].slot
	} else if pause := w.resume(s, o.instance-1, u); s.units[u].node.Reading {
		in.Paused = pause
	}
	w.mu.Lock()
	in.Payload = w.Trie.Intern(p)
	w.mu.Unlock()
	w.feed(s, u, in)
}
