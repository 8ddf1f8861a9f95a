package world

import (
	"slices"

	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/model"
)

// Moves appends every move that a state allows, ordinary ones first. None means that the schedule is over.
func (w *World) Moves(s *State, moves []model.Move) []model.Move {
	if s.phase == closed {
		return moves
	}
	if s.overtaker.instance != 0 {
		return w.overtakenMoves(s, moves)
	}
	held := false
	for i := range s.flights {
		if f := &s.flights[i]; !w.isPaused(s, f.unit) {
			moves = w.flightMoves(s, f, moves)
			held = held || f.holds()
		}
	}
	for i, l := range s.mail {
		first := slices.IndexFunc(s.mail, func(other letter) bool { return other.unit == l.unit }) == i
		if first && !w.isPaused(s, l.unit) {
			moves, held = w.mailMoves(s, l, moves), true
		}
	}
	switch s.phase {
	case calling:
		return w.callingMoves(s, held, moves)
	case probing:
		if s.running == 0 {
			before := len(moves)
			var over bool
			if moves, over = w.probeMoves(s, moves); over {
				return moves
			}
			held = held || len(moves) > before
		}
	}
	if !held {
		moves = append(moves, model.Move{Kind: model.Tick})
	}
	return moves
}

func (w *World) callingMoves(s *State, held bool, moves []model.Move) []model.Move {
	if w.arriving(s) {
		moves = w.startMoves(s, moves, nil)
	}
	moves, ailing, overdue := w.healingMoves(s, moves)
	// Time moves while anything may still happen: a call, an arrival, a fault, an alarm that probes
	// could follow, or background work that a fault could meet.
	if !held && !overdue && (!w.Hasty || s.now == s.opened) && (s.running > 0 || s.horizon > 0 || ailing ||
		len(s.alarms) > 0 && !w.Scenario.NoProbe || w.faultAwaitsWork(s)) {
		moves = append(moves, model.Move{Kind: model.Tick})
		for i := int32(0); s.paused > 0 && int(i) < len(s.instances); i++ {
			if s.instances[i].paused {
				moves = w.pausedTimerMoves(s, i, moves)
			}
		}
	}
	if s.running == 0 && !ailing && len(s.late) == 0 && s.replica.Content == nil && !w.Scenario.NoProbe {
		moves = append(moves, model.Move{Kind: model.Probing}, model.Move{Kind: model.Settle})
	}
	if w.anyLeft(s) {
		moves = w.faultMoves(s, moves)
	}
	return moves
}

func (w *World) flightMoves(s *State, f *flight, moves []model.Move) []model.Move {
	m := model.Move{Instance: int(w.hostOf(s, f.unit) + 1), Call: int(f.call), Op: int(f.op.ID.Seq)}
	switch onRedis := f.op.Kind < instance.Load; {
	case f.lost:
		return moves
	case f.answer != nil:
		m.Kind = model.Deliver
	case onRedis && s.outage == model.OutageRefuses:
		m.Kind = model.Refuse
	case onRedis && s.outage == model.OutageHangs:
		m.Kind = model.Swallow
	default:
		if m.Kind = model.Execute; w.anyLeft(s) {
			return w.flightFaults(s, f, m, append(moves, m))
		}
	}
	return append(moves, m)
}

// flightFaults appends the faults that may take the place of m, a flight's execution.
func (w *World) flightFaults(s *State, f *flight, m model.Move, moves []model.Move) []model.Move {
	offer := func(kind model.MoveKind) {
		m.Kind = kind
		moves = append(moves, m)
	}
	if f.op.Kind == instance.Command {
		if w.left(s, model.LostReply) > 0 {
			offer(model.ExecuteLoseReply)
		}
		if w.left(s, model.LateCommand) > 0 {
			offer(model.Delay)
		}
		if w.left(s, model.Evict) > 0 && w.Scenario.MaxmemoryPolicy == "noeviction" && w.effectOf(s, f, true).OutOfMemory {
			offer(model.ExecuteFull)
		}
	}
	if f.op.Kind >= instance.Load && w.left(s, model.SourceError) > 0 {
		if offer(model.FailSource); f.op.Kind != instance.Load {
			offer(model.CommitAndFail)
		}
	}
	if f.op.Kind == instance.Load && w.left(s, model.ReplicaLag) > 0 {
		if row, ok := w.rowOf(f.op); ok && s.rows[row].previous != nil {
			offer(model.LoadLagging)
		}
	}
	return moves
}

func (w *World) mailMoves(s *State, l letter, moves []model.Move) []model.Move {
	m := model.Move{Kind: model.Receive, Instance: int(w.hostOf(s, l.unit) + 1)}
	if w.Split {
		m.Call = int(l.unit + 1)
	}
	if moves = append(moves, m); l.payload.Kind == instance.Message && w.left(s, model.LostMessage) > 0 {
		m.Kind = model.LoseMessage
		moves = append(moves, m)
	}
	return moves
}

// arriving reports whether another reader, writer or deleter may yet start.
func (w *World) arriving(s *State) bool {
	return s.phase == calling && s.horizon != never && int(s.Callers) < w.MaxCallers
}

// hasSeat reports whether one more call on the instance keeps the placement even.
func (w *World) hasSeat(s *State, i int32) bool {
	seats := s.instances[i].seats
	return seats < w.share || seats == w.share && s.extras < w.spare && (!w.seatsInOrder || i < w.spare)
}

// placementMatters reports whether anything could still tell which instance a call is on.
func (w *World) placementMatters(s *State) bool {
	return !w.Split || s.uneven || s.paused > 0 || w.left(s, model.Pause) > 0 || w.left(s, model.Crash) > 0
}

// startMoves appends the starts that wanted accepts, or all if it is nil. It offers the emptiest
// instances first, since a trace reads best with a caller in each.
func (w *World) startMoves(s *State, moves []model.Move, wanted func(model.Move) bool) []model.Move {
	w.seats = w.seats[:0]
	for i := range int32(len(s.instances)) {
		if w.hasSeat(s, i) && !s.instances[i].paused && w.ready(s, i) {
			w.seats = append(w.seats, i)
		}
	}
	emptier := func(a, b int32) int { return int(s.instances[a].seats - s.instances[b].seats) }
	if w.placementMatters(s) {
		slices.SortStableFunc(w.seats, emptier)
	} else if len(w.seats) > 1 {
		w.seats = append(w.seats[:0], slices.MinFunc(w.seats, emptier))
	}
	for _, i := range w.seats {
		for g, group := range w.groups {
			m := model.Move{Kind: model.Start, Instance: int(i + 1), Call: int(group.first + s.started[g])}
			if s.started[g] < group.size && (wanted == nil || wanted(m)) {
				if moves = append(moves, m); w.left(s, model.Cancel) > 0 {
					m.Kind = model.CancelCall
					moves = append(moves, m)
				}
			}
		}
	}
	return moves
}

// probeMoves appends the start of the next probe, or what follows the last.
func (w *World) probeMoves(s *State, moves []model.Move) (_ []model.Move, over bool) {
	rows := int32(len(w.rowNames))
	if s.probes == rows*int32(len(s.instances)) {
		if w.closes && s.settled {
			moves = append(moves, model.Move{Kind: model.Close})
		}
		return moves, true
	}
	number := w.probe(s.probes)
	if s.probes%rows != 0 {
		return append(moves, model.Move{Kind: model.Start, Instance: int(s.calls[number-2].instance + 1), Call: int(number)}), false
	}
	for i := range int32(len(s.instances)) {
		if !s.instances[i].probed && w.ready(s, i) {
			if moves = append(moves, model.Move{Kind: model.Start, Instance: int(i + 1), Call: int(number)}); !w.placementMatters(s) {
				break
			}
		}
	}
	return moves, false
}
