package world

import (
	"time"

	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/model"
)

// An instance runs from one request to the next in one step, so a context could never end just
// before a request. A fault that ends one may therefore overtake a call's start, or the source's
// answer, which then follows at once and finds the context over.

// overtaken is the move that must come next.
type overtaken struct {
	instance, call, op int32 // instance is 0 if there is none, and op for a start
	cancelled          bool
	paused             time.Duration
}

// bound reports whether the last move has left one alone to follow it.
func (s *State) bound() bool { return s.overtaken.instance != 0 }

func (o overtaken) move() model.Move {
	m := model.Move{Kind: model.Deliver, Instance: int(o.instance), Call: int(o.call), Op: int(o.op)}
	if o.op == 0 {
		m.Kind = model.Start
	}
	return m
}

func overtakenBy(m model.Move) overtaken {
	return overtaken{instance: int32(m.Instance), call: int32(m.Call), op: int32(m.Index), cancelled: m.Kind == model.CancelCall}
}

// overtakingMoves appends a variant of a fault's move for each chosen answer of the source that is on its way.
func overtakingMoves(s *State, m model.Move, chosen func(*flight) bool, moves []model.Move) []model.Move {
	for i := range s.flights {
		if f := &s.flights[i]; f.op.Kind >= instance.Load && f.answer != nil && f.answer.Kind != instance.Fail && chosen(f) {
			m.Call, m.Index = int(f.call), int(f.op.ID.Seq)
			moves = append(moves, m)
		}
	}
	return moves
}

func (w *World) overtakenInput(o overtaken, payload *behaviour.Payload, target instance.OpID) behaviour.Input {
	p := payload.Payload
	p.Overtaken, p.Cancelled = true, o.cancelled
	w.mu.Lock()
	defer w.mu.Unlock()
	return behaviour.Input{Payload: w.Trie.Intern(p), Target: target, Paused: o.paused}
}
