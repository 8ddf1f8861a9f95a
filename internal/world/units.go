package world

import (
	"slices"

	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/model"
)

func (w *World) unitOf(m model.Move) int32 {
	if w.Split {
		return int32(m.Call - 1)
	}
	return int32(m.Instance - 1)
}

func (w *World) unitOfCall(s *State, number int32) int32 {
	if w.Split {
		return number - 1
	}
	return s.calls[number-1].instance
}

func (w *World) hostOf(s *State, u int32) int32 {
	if w.Split {
		return s.calls[u].instance
	}
	return u
}

func (w *World) isPaused(s *State, u int32) bool {
	return s.paused > 0 && s.instances[w.hostOf(s, u)].paused
}

// callIn returns the number of the call in a unit's slot, or 0 for the background.
func (w *World) callIn(s *State, u, slot int32) int32 {
	if slot == 0 {
		return 0
	}
	if w.Split {
		return u + 1
	}
	return int32(1 + slices.IndexFunc(s.calls, func(c call) bool { return c.status != absent && c.instance == u && c.slot == slot }))
}

func (w *World) flightOf(s *State, m model.Move) int {
	u := w.unitOf(m)
	for i := range s.flights {
		if f := &s.flights[i]; f.unit == u && f.call == int32(m.Call) && f.op.ID.Seq == int32(m.Op) {
			return i
		}
	}
	return -1
}

// bootInput is what makes the instance anew, at its own clock's time.
func (w *World) bootInput(h *host) behaviour.Input {
	if w.Trie.Relative {
		return behaviour.Input{Payload: w.signals[instance.Boot]}
	}
	return behaviour.Input{Payload: w.signals[instance.Boot], Lag: h.born + h.skew}
}

func (w *World) boot(s *State, i int32) {
	h := &s.instances[i]
	h.born = s.now
	s.uneven = s.uneven || !w.Trie.Relative && (h.born != 0 || h.skew != 0)
	if !w.Split {
		in := w.bootInput(h)
		s.units[i] = unit{node: w.Trie.Origin, lag: in.Lag}
		w.feed(s, i, in)
	}
}

// restingUnit returns a split instance that has no call.
func (w *World) restingUnit(s *State, i int32) (unit, bool) {
	h := &s.instances[i]
	e := w.bootEdge(s, w.bootInput(h))
	if e == nil {
		return unit{}, false
	}
	if !e.To.Resting {
		s.halt(Halt{Err: behaviour.ErrSharedMemory})
		return unit{}, false
	}
	return unit{node: e.To, lag: s.now - h.born}, true
}

func (w *World) start(s *State, number, i int32, waiting pending, o overtaker) {
	p, h := w.part(number), &s.instances[i]
	for len(s.calls) < int(number) {
		if s.calls = append(s.calls, call{}); w.Split {
			s.units = append(s.units, unit{})
		}
	}
	var seat int32
	switch p.role {
	case model.Warmer:
	case model.Probe:
		s.probes++
		h.probed = int(p.row) == len(w.rowNames)-1
	default:
		s.Callers++
		s.started[p.group]++
		if h.seats++; h.seats > w.share {
			s.extras++
		}
		if seat = h.seats; s.Callers == w.share*int32(len(s.instances))+w.spare {
			s.horizon = never
		}
	}
	u := i
	if w.Split {
		var ok bool
		u = number - 1
		if s.units[u], ok = w.restingUnit(s, i); !ok {
			return
		}
		h.units++
	}
	s.calls[number-1] = call{status: running, silent: w.Silence && p.peers != nil, instance: i, seat: seat, slot: s.units[u].node.Calls + 1}
	s.running++
	s.quiet = 0
	w.emit(s, number, fact{kind: model.Started, subject: p.row, history: s.rows[p.row].id, payload: p.written})
	if o.instance != 0 {
		w.markCancelled(s, number)
		w.feedOvertaken(s, o, u, behaviour.Input{Payload: p.payload})
		return
	}
	next := pending{unit: u + 1, call: number, started: true}
	if seat != 0 && s.started[p.group] < w.groups[p.group].size && w.arriving(s) && !w.alike(p.role) {
		next.follower = number + 1
	}
	w.couldWait(s, waiting, next, w.feed(s, u, behaviour.Input{Payload: p.payload}), false)
}

func (w *World) deliver(s *State, i int, waiting pending, o overtaker) {
	f := s.flights[i]
	s.flights = slices.Delete(s.flights, i, i+1)
	s.units[f.unit].flights--
	if w.recorder != nil {
		w.recorder.answered(&f)
	}
	w.endLoad(s, &f)
	in := behaviour.Input{Payload: f.answer, Target: f.op.ID}
	if o.instance != 0 {
		w.feedOvertaken(s, o, f.unit, in)
		return
	}
	e := w.feed(s, f.unit, in)
	w.couldWait(s, waiting, pending{unit: f.unit + 1, call: f.call}, e, f.due <= 0)
}

// endLoad tells the properties that a flight is over, if it is a load that began.
func (w *World) endLoad(s *State, f *flight) {
	if f.op.Kind == instance.Load && f.answer != nil {
		row, _ := w.rowOf(f.op)
		w.emit(s, f.call, fact{kind: model.Loaded, subject: row, history: s.rows[row].id})
	}
}

// feed gives a unit an input, and returns its edge; or nil if the state is halted.
func (w *World) feed(s *State, u int32, in behaviour.Input) *behaviour.Edge {
	e := w.edge(s, u, in)
	if e == nil {
		return nil
	}
	un := &s.units[u]
	un.node, un.lag = e.To, e.Lag
	for _, id := range e.Abandoned {
		w.dropFlights(s, func(f *flight) bool { return f.unit == u && f.op.ID == id })
	}
	for _, op := range e.Ops {
		s.flights = append(s.flights, flight{op: op, unit: u, call: w.callIn(s, u, op.ID.Slot)})
		un.flights++
	}
	for i := range e.Returns {
		w.finish(s, w.callIn(s, u, e.Returns[i].Slot), e, i)
	}
	if e.To.Resting {
		w.vacate(s, u)
	}
	return e
}

func (w *World) dropFlights(s *State, doomed func(*flight) bool) {
	kept := s.flights[:0]
	for i := range s.flights {
		if f := &s.flights[i]; doomed(f) {
			s.units[f.unit].flights--
			w.endLoad(s, f)
		} else {
			kept = append(kept, *f)
		}
	}
	s.flights = kept
}

// vacate forgets the calls of a unit that has nothing left of them.
func (w *World) vacate(s *State, u int32) {
	forget := func(number int32) {
		c := &s.calls[number-1]
		if c.status = absent; !slices.ContainsFunc(s.late, func(f flight) bool { return f.call == number }) {
			c.memory = 0
		}
	}
	if len(s.mail) > 0 {
		s.mail = slices.DeleteFunc(s.mail, func(l letter) bool { return l.unit == u })
	}
	s.units[u].busyFor = 0
	if w.Split {
		s.instances[s.calls[u].instance].units--
		s.units[u] = unit{}
		forget(u + 1)
		return
	}
	for i, c := range s.calls {
		if c.status != absent && c.instance == u {
			forget(int32(i + 1))
		}
	}
}

// endCall stops a running call's clock and alarms.
func (s *State) endCall(number int32) {
	c := &s.calls[number-1]
	c.status, c.age, c.cancelled = returned, 0, false
	s.running--
	if len(s.alarms) > 0 {
		s.alarms = slices.DeleteFunc(s.alarms, func(a alarm) bool { return a.call == number })
	}
}

func (w *World) closeAll(s *State) {
	s.phase = closed
	if w.Split {
		// One more unit stands for the instances whose calls have left nothing behind.
		idle, ok := w.restingUnit(s, 0)
		if !ok {
			return
		}
		w.probe(s.probes)
		s.units, s.calls = append(s.units, idle), append(s.calls, call{})
	}
	for u := range int32(len(s.units)) {
		if s.units[u].node != nil {
			if e := w.edge(s, u, behaviour.Input{Payload: w.signals[instance.Close]}); e != nil {
				w.emit(s, 0, fact{kind: model.Closed, payload: w.returnNumber(instance.Return{Err: e.Note})})
			}
		}
	}
}
