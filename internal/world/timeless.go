package world

import (
	"errors"
	"slices"

	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/model"
)

// A timeless world allows all that the timed one does, and more: a sleep takes no time, a call may
// lag by any amount, any key with a TTL may expire at any step, and a call that polls may give up at
// any poll. It is far smaller, since it counts neither time nor polls. So what holds in it holds in
// the timed world, while what fails in it proves nothing.

// errTimed says that time cannot be left out of this code or these properties.
var errTimed = errors.New("the schedule depends on time")

// Timeless returns the timeless counterpart of w, or nil if there is none. It must be closed.
func (w *World) Timeless() *World {
	f, sc := w.Scenario.Faults, w.Scenario
	// The other faults let code notice time, by a timeout, a retry or a cancelled sleep.
	untimed := model.Faults{Pause: f.Pause, Crash: f.Crash, Evict: f.Evict, LoseLock: f.LoseLock, SourceError: f.SourceError, ReplicaLag: f.ReplicaLag}
	if !w.Untime || !w.Split || !w.Order || !w.Trie.Blind || f != untimed || sc.WithholdLoad {
		return nil
	}
	t := New(sc, w.Trie, Reductions{Split: true, Order: true, Ageless: w.Ageless})
	w.reviewedAt = 0 // New has undone the classes
	t.MaxFaults -= f.Pause
	t.budgets[model.Pause], t.loops = 0, &loops{byNode: map[loopKey]*loop{}}
	return t
}

// Covers reports whether w has met all that its timeless counterpart has, and a pause if it may.
// A pass there is then no emptier than it would be here.
func (w *World) Covers(timeless *World) bool {
	struck := timeless.Struck
	struck[model.Pause] = w.budgets[model.Pause] > 0
	return w.Struck == struck && w.Read == timeless.Read && slices.Equal(w.Exercised(), timeless.Exercised())
}

func (w *World) timeless(s *State) bool { return w.loops != nil && s.phase != setup }

// vary gives each delivery among the moves one move for each thing that the call may do next.
func (w *World) vary(s *State, moves []model.Move) []model.Move {
	for _, m := range moves {
		if m.Kind == model.Deliver {
			f := &s.flights[w.flightOf(s, m)]
			for range len(w.variants(s, f.unit, f.answer)) - 1 {
				m.Index++
				moves = append(moves, m)
			}
		}
	}
	return moves
}

// timelessMoves puts the expiry of each key in the place of a tick.
func (w *World) timelessMoves(s *State, moves []model.Move) []model.Move {
	moves = slices.DeleteFunc(moves, func(m model.Move) bool { return m.Kind == model.Tick })
	for i, life := range s.redis.Life {
		if life > 0 && s.phase != closed {
			moves = append(moves, model.Move{Kind: model.Tick, Index: i})
		}
	}
	return w.vary(s, moves)
}

// applyTimeless makes the move, if it is one that differs from the timed world's.
func (w *World) applyTimeless(s *State, m model.Move) (applied bool) {
	switch w.loops.choice = m.Index; m.Kind {
	case model.Tick:
		w.store.Drop(&s.redis, m.Index)
	case model.Settle:
		if w.endSettling(s); slices.Max(append(slices.Clone(s.redis.Life), 0)) > year {
			s.halt(Halt{Err: errTimed})
		}
	default:
		return false
	}
	return true
}

// timelessEdge is the variant that the move has chosen.
func (w *World) timelessEdge(s *State, u int32, in behaviour.Input) *behaviour.Edge {
	if variants := w.variants(s, u, in.Payload); variants != nil {
		return variants[w.loops.choice]
	}
	s.halt(Halt{Err: errTimed})
	return nil
}
