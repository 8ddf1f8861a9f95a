package world

import (
	"fmt"
	"slices"
	"time"

	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/model"
)

// patience is how long a call, or a factory, may run before it counts as stuck. It leaves room for
// code that ignores its context but still ends.
func (w *World) patience() time.Duration {
	return 4*w.Scenario.CallDeadline + w.Scenario.FaultLimit
}

// holds reports whether time must wait for the flight.
func (f *flight) holds() bool { return !f.lost && f.due <= 0 }

// nextInstant returns the time until the next instant.
func (w *World) nextInstant(s *State) time.Duration {
	next := endless
	at := func(left time.Duration) {
		if left > 0 {
			next = min(next, left)
		}
	}
	for u := range s.units {
		if un := &s.units[u]; un.node != nil && un.node.Timer > 0 && !w.isPaused(s, int32(u)) {
			at(un.node.Timer - un.lag)
		}
	}
	for i := range s.calls {
		if c := &s.calls[i]; c.status == running && !s.instances[c.instance].paused {
			at(w.patience() - c.age)
		}
	}
	for i := range s.flights {
		at(s.flights[i].due)
	}
	for _, life := range s.redis.Life {
		at(life)
	}
	for i := range s.alarms {
		if a := &s.alarms[i]; s.rings(a) {
			at(a.left)
		}
	}
	for i := range s.instances {
		if h := &s.instances[i]; h.paused {
			at(w.Scenario.FaultLimit - h.pausedFor)
		}
	}
	if s.outage != 0 {
		at(w.Scenario.FaultLimit - s.outageFor)
	}
	if s.phase != setup {
		for _, instant := range w.Scenario.Instants {
			at(s.opened + instant - s.now)
		}
	}
	at(s.horizon)
	if next == endless {
		return w.patience()
	}
	return next
}

// pausedTimerMoves appends a shorter tick for each timer of a paused instance that falls due before
// the next instant, since the pause may end then.
func (w *World) pausedTimerMoves(s *State, i int32, moves []model.Move) []model.Move {
	due, waiting := make([]time.Duration, 0, 8), false
	for u := range int32(len(s.units)) {
		if un := &s.units[u]; un.node != nil && w.hostOf(s, u) == i {
			waiting = waiting || un.flights > 0
			for _, at := range un.node.Timers {
				due = append(due, at-un.lag)
			}
		}
	}
	slices.Sort(due)
	next := w.nextInstant(s)
	for _, left := range due {
		// Calls that only sleep cannot tell a pause that ends as the first of them wakes.
		m := model.Move{Kind: model.Tick, Index: int(left)}
		if left > 0 && (waiting || left > due[0]) && left < next && !slices.Contains(moves, m) {
			moves = append(moves, m)
		}
	}
	return moves
}

// rings reports whether the alarm's clock is running.
func (s *State) rings(a *alarm) bool {
	return a.call == 0 || !s.instances[s.calls[a.call-1].instance].paused
}

// tick lets time pass: so much, or up to the next instant if that is 0.
func (w *World) tick(s *State, d time.Duration) {
	if d == 0 {
		d = w.nextInstant(s)
	}
	s.now += d
	if s.running == 0 && (w.lingers(s) || !w.allReady(s) || w.faultToCome(s) && (hasTimers(s) || loading(s))) {
		s.quiet += d
	}
	s.horizon = max(s.horizon-d, never)
	if s.outage != 0 {
		s.outageFor += d
	}
	for i := range s.instances {
		if h := &s.instances[i]; h.paused {
			h.pausedFor += d
		}
	}
	for i := range s.flights {
		s.flights[i].due = max(s.flights[i].due-d, 0)
	}
	if w.Trie.Evened.Load() && (comesNear(&s.redis, d) || comesNear(&s.replica, d)) {
		s.halt(Halt{Err: behaviour.ErrAsymmetric})
	}
	var expired func(string)
	if w.recorder != nil {
		expired = w.recorder.expired
	}
	w.store.Age(&s.redis, d, expired)
	w.store.Age(&s.replica, d, nil)
	w.ringAlarms(s, d)
	for i := range s.calls {
		if c := &s.calls[i]; c.status == running && !s.instances[c.instance].paused {
			c.age += d
		}
	}
	for u := range int32(len(s.units)) {
		if node := s.units[u].node; node != nil && (!node.Resting || !w.Trie.Relative) {
			w.elapse(s, u, d)
		}
	}
	w.findStuck(s)
	if s.phase == settling && s.horizon == 0 {
		w.endSettling(s)
	}
}

// elapse lets time pass for a unit, and wakes it if its timer is due.
func (w *World) elapse(s *State, u int32, d time.Duration) {
	un, paused := &s.units[u], w.isPaused(s, u)
	if w.Trie.Blind {
		if un.busyFor += d; un.busyFor >= w.Scenario.CallDeadline {
			s.halt(Halt{Err: ErrMeetDeadline})
			return
		}
		d = w.noticed(un, d, paused)
	}
	if un.lag += d; un.lag == un.node.Timer && un.lag > 0 && !paused {
		w.feed(s, u, behaviour.Input{Payload: w.signals[instance.Wake]})
	}
}

// noticed returns how much of a span can matter to a unit. Code that has not read the clock knows
// time only by its timers: with none, no time matters, and with one, none once it is due.
func (w *World) noticed(un *unit, d time.Duration, paused bool) time.Duration {
	switch n := un.node; {
	case n.Sighted:
	case n.Sleeps == 0 && (paused || !n.Reading):
		return 0
	case n.Sleeps == 1 && !n.Reading:
		return min(d, n.Timer-un.lag)
	}
	return d
}

// wakeFromPause fires the timers that fell due in a pause, and tells the reads that it was one.
func (w *World) wakeFromPause(s *State, u int32, pause time.Duration) {
	un := &s.units[u]
	wake := behaviour.Input{Payload: w.signals[instance.Wake]}
	switch n := un.node; {
	case w.Trie.Blind && !n.Sighted && n.Sleeps == 0:
	case n.Reading:
		wake.Paused = pause
		w.feed(s, u, wake)
	case n.Timer > 0 && un.lag >= n.Timer:
		w.feed(s, u, wake)
	}
}

func (w *World) ringAlarms(s *State, d time.Duration) {
	var due []alarm
	for i := range s.alarms {
		if a := &s.alarms[i]; s.rings(a) {
			if a.left -= d; a.left == 0 {
				due = append(due, *a)
			}
		}
	}
	if due != nil {
		s.alarms = slices.DeleteFunc(s.alarms, func(a alarm) bool { return a.left == 0 })
	}
	for _, a := range due {
		w.observe(s, a.call, a.property, a.fact)
	}
}

const stuckAdvice = "Look for a wait with no end: a channel that nobody sends on, a lock that an error path keeps, " +
	"or a retry loop that ignores its context."

func (w *World) findStuck(s *State) {
	if s.Halt != nil {
		return
	}
	if s.quiet >= w.patience() && !w.allReady(s) {
		u := slices.IndexFunc(s.units, func(un unit) bool { return !un.node.Ready })
		w.reportStuck(s, int32(u), fmt.Sprintf("the factory has not returned after %v", w.patience()))
	}
	for i := range s.calls {
		if c := &s.calls[i]; c.status == running && c.age >= w.patience() {
			w.reportStuck(s, w.unitOfCall(s, int32(i+1)),
				fmt.Sprintf("a call has not returned after %v, though its context ended at %v", c.age, w.Scenario.CallDeadline))
			return
		}
	}
}

func (w *World) reportStuck(s *State, u int32, message string) {
	if w.recorder != nil {
		if e := w.edge(s, u, behaviour.Input{Payload: w.signals[instance.Inspect]}); e != nil && e.Note != "" {
			message += "; it waits at " + instance.ShortSite(e.Note)
		}
	}
	s.violate(NoDeadlock, message, stuckAdvice)
}

const year = behaviour.Year

func (w *World) endSettling(s *State) {
	s.phase, s.horizon, s.settled, s.quiet = probing, never, true, 0
	for i, k := range w.shapeOf(s.redis.Content).keys {
		life := s.redis.Life[i]
		w.emit(s, 0, fact{kind: model.Settled, subject: k.number, expires: life > 0, lasting: life > year})
	}
	w.emit(s, 0, fact{kind: model.Settled, subject: -1})
	if w.recorder != nil {
		w.recorder.atSettling = w.snapshot(s).Keys
	}
}

func (w *World) ready(s *State, i int32) bool { return w.Split || s.units[i].node.Ready }

func (w *World) allReady(s *State) bool {
	return w.Split || !slices.ContainsFunc(s.units, func(un unit) bool { return !un.node.Ready })
}
