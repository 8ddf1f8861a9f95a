package world

import (
	"slices"
	"strings"
	"time"

	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/model"
)

// left returns how many more faults of a kind may strike.
func (w *World) left(s *State, f model.Fault) int {
	if w.budgets[f] == 0 || s.phase != calling {
		return 0
	}
	return min(int(w.budgets[f]-s.spent[f]), w.MaxFaults-int(s.Faults))
}

func (w *World) anyLeft(s *State) bool { return s.phase == calling && int(s.Faults) < w.MaxFaults }

// faultMoves appends the moves that begin a fault of Redis or of a whole instance.
func (w *World) faultMoves(s *State, moves []model.Move) []model.Move {
	for i := range int32(len(s.instances)) {
		if w.left(s, model.Skew) > 0 && s.Callers == 0 && s.now == s.opened && s.instances[i].skew == 0 {
			moves = append(moves, model.Move{Kind: model.SkewAhead, Instance: int(i + 1)}, model.Move{Kind: model.SkewBehind, Instance: int(i + 1)})
		}
		moves = w.instanceFaults(s, i, w.Order, moves)
	}
	if w.left(s, model.Cancel) > 0 {
		for number := range int32(len(s.calls)) {
			moves = w.cancelMove(s, number+1, moves)
		}
	}
	if s.outage != 0 {
		return moves
	}
	if w.left(s, model.Outage) > 0 {
		moves = append(moves, model.Move{Kind: model.OutageRefuses}, model.Move{Kind: model.OutageHangs})
	}
	if w.left(s, model.Failover) > 0 && s.replica.Content == nil {
		moves = append(moves, model.Move{Kind: model.ReplicaStalls})
	}
	policy := w.Scenario.MaxmemoryPolicy
	for i := range s.redis.Entries {
		if w.left(s, model.Evict) > 0 && (strings.HasPrefix(policy, "allkeys") || strings.HasPrefix(policy, "volatile") && s.redis.Life[i] > 0) {
			moves = append(moves, model.Move{Kind: model.EvictKey, Index: i})
		}
		if w.left(s, model.LoseLock) > 0 && w.isLock(s, i) {
			moves = append(moves, model.Move{Kind: model.LoseLockKey, Index: i})
		}
	}
	return moves
}

// instanceFaults appends the pause and the crash of an instance. A pause matters only once time
// moves, so a lazy one is offered only when time then could.
func (w *World) instanceFaults(s *State, i int32, lazy bool, moves []model.Move) []model.Move {
	h, pauses := &s.instances[i], w.left(s, model.Pause)
	if h.paused || pauses == 0 && w.left(s, model.Crash) == 0 {
		return moves
	}
	busy := h.units > 0 || !w.Split && !s.units[i].node.Idle
	if busy && pauses > 0 && (!lazy || w.othersHoldingTime(s, i) < pauses) {
		moves = append(moves, model.Move{Kind: model.PauseBegins, Instance: int(i + 1)})
	}
	if w.left(s, model.Crash) > 0 && (busy || w.restartShows(s, i)) {
		moves = append(moves, model.Move{Kind: model.CrashStrikes, Instance: int(i + 1)})
	}
	return moves
}

// restartShows reports whether an idle instance may differ from one that replaces it: by what its
// calls have left in memory, or by what the factory does.
func (w *World) restartShows(s *State, i int32) bool {
	return !w.Ageless || w.Trie.FactoryActs.Load() || !w.Split && !s.units[i].node.Resting && s.units[i].node.Calls > 0
}

// othersHoldingTime counts the instances other than i that time is waiting for.
func (w *World) othersHoldingTime(s *State, i int32) int {
	holders := make([]int32, 0, 8)
	note := func(u int32) {
		if other := w.hostOf(s, u); other != i && !s.instances[other].paused && !slices.Contains(holders, other) {
			holders = append(holders, other)
		}
	}
	for f := range s.flights {
		if s.flights[f].holds() {
			note(s.flights[f].unit)
		}
	}
	for _, l := range s.mail {
		note(l.unit)
	}
	return len(holders)
}

// cancelMove appends the end of a caller's context. Work that outlives the call may still use it.
func (w *World) cancelMove(s *State, number int32, moves []model.Move) []model.Move {
	if c := &s.calls[number-1]; c.status != absent && !c.cancelled && !s.instances[c.instance].paused {
		moves = w.faultAndOvertaking(s, model.Move{Kind: model.CancelCall, Instance: int(c.instance + 1), Call: int(number)}, moves)
	}
	return moves
}

// healingMoves appends the moves that end a fault. It reports whether any is still going on, and
// whether one has lasted as long as it may.
func (w *World) healingMoves(s *State, moves []model.Move) (_ []model.Move, ailing, overdue bool) {
	for i := 0; s.paused > 0 && i < len(s.instances); i++ {
		if h := &s.instances[i]; h.paused && h.pausedFor > 0 {
			moves = w.faultAndOvertaking(s, model.Move{Kind: model.PauseEnds, Instance: i + 1}, moves)
			overdue = overdue || h.pausedFor >= w.Scenario.FaultLimit
		}
	}
	if s.outage != 0 {
		moves = append(moves, model.Move{Kind: model.OutageEnds}, model.Move{Kind: model.OutageEndsEmpty})
		return moves, true, overdue || s.outageFor >= w.Scenario.FaultLimit
	}
	for i, late := range s.late {
		if !slices.Contains(s.flights, late) { // its caller has given up
			moves = append(moves, model.Move{Kind: model.ExecuteLate, Index: i})
		}
	}
	if s.replica.Content != nil && (s.replica.Content != s.redis.Content ||
		!slices.EqualFunc(s.replica.Life, s.redis.Life, func(a, b time.Duration) bool { return a == b || a > farTTL && b > farTTL && !w.readsFarTTL })) {
		moves = append(moves, model.Move{Kind: model.FailOver})
	}
	return moves, s.paused > 0, overdue
}

// strike makes a move that begins or ends a fault.
func (w *World) strike(s *State, m model.Move) {
	i := int32(m.Instance - 1)
	switch m.Kind {
	case model.PauseBegins:
		s.instances[i].paused = true
		s.paused++
	case model.PauseEnds:
		if m.Index == overtaking {
			s.overtaker = overtakerOf(m)
		} else {
			w.resume(s, i, -1)
		}
	case model.CrashStrikes:
		w.crash(s, i)
	case model.SkewAhead, model.SkewBehind:
		if s.instances[i].skew = w.Scenario.Skew; m.Kind == model.SkewBehind {
			s.instances[i].skew = -w.Scenario.Skew
		}
		w.crash(s, i) // no call has started, so this only makes the instance anew
	case model.OutageRefuses, model.OutageHangs:
		s.outage = m.Kind
		w.disconnect(s)
	case model.OutageEndsEmpty:
		w.store.Replace(&s.redis, new(w.store.Empty()))
		fallthrough
	case model.OutageEnds:
		s.outage, s.outageFor = 0, 0
	case model.ExecuteLate:
		late := s.late[m.Index]
		s.late = slices.Delete(s.late, m.Index, m.Index+1)
		w.execute(s, &late, false)
	case model.EvictKey, model.LoseLockKey:
		w.store.Drop(&s.redis, m.Index)
	case model.ReplicaStalls:
		s.replica.CopyFrom(&s.redis)
	case model.FailOver:
		w.Struck[model.Failover] = true
		w.store.Replace(&s.redis, &s.replica)
		s.replica.Content, s.replica.Life = nil, s.replica.Life[:0]
		w.disconnect(s)
	case model.CancelCall:
		w.cancel(s, m)
	}
}

func (w *World) cancel(s *State, m model.Move) {
	c := &s.calls[m.Call-1]
	if c.status != absent {
		w.markCancelled(s, int32(m.Call))
	}
	if c.status == absent || m.Index == overtaking {
		s.overtaker = overtakerOf(m)
	} else {
		w.feed(s, w.unitOf(m), behaviour.Input{Payload: w.signals[instance.Cancel], Target: instance.OpID{Slot: c.slot}})
	}
}

func (w *World) markCancelled(s *State, number int32) {
	s.calls[number-1].cancelled = true
	w.emitAboutCall(s, number, model.Cancelled)
}

func (w *World) emitAboutCall(s *State, number int32, kind model.EventKind) {
	row := w.part(number).row
	w.emit(s, number, fact{kind: kind, subject: row, history: s.rows[row].id})
}

// resume ends a pause, wakes the instance's units but one, and returns how long it lasted.
func (w *World) resume(s *State, i, except int32) time.Duration {
	h := &s.instances[i]
	pause := h.pausedFor
	h.paused, h.pausedFor = false, 0
	s.paused--
	for u := range int32(len(s.units)) {
		if u != except && s.units[u].node != nil && w.hostOf(s, u) == i {
			w.wakeFromPause(s, u, pause)
		}
	}
	return pause
}

func (w *World) crash(s *State, i int32) {
	w.dropFlights(s, func(f *flight) bool { return w.hostOf(s, f.unit) == i })
	for number := int32(1); int(number) <= len(s.calls); number++ {
		if c := &s.calls[number-1]; c.status == running && c.instance == i {
			w.emitAboutCall(s, number, model.Crashed)
			s.endCall(number)
		}
	}
	for u := range int32(len(s.units)) {
		if s.units[u].node != nil && w.hostOf(s, u) == i {
			w.vacate(s, u)
		}
	}
	s.instances[i].generation++
	s.quiet = 0 // which also times the factory
	w.boot(s, i)
}
