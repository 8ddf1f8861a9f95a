package world

import (
	"slices"
	"strings"
	"time"

	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/model"
)

// expiryLead is how long a warm value has left when the window of a NearExpiry scenario opens.
const expiryLead = 10 * time.Millisecond

// Initial starts the instances, warms the cache and opens the arrival window.
func (w *World) Initial() *State {
	sc := w.Scenario
	w.mu.Lock()
	s := &State{
		calls: make([]call, sc.Callers()), units: make([]unit, sc.Instances), instances: make([]host, sc.Instances),
		started: make([]int32, len(w.groups)), rows: slices.Clone(w.histories[:len(w.rowNames)]), redis: w.store.Empty(),
	}
	w.mu.Unlock()
	if s.horizon = never; w.Split {
		s.units = make([]unit, sc.Callers())
	}
	for i := range int32(sc.Instances) {
		if w.boot(s, i); s.Halt != nil {
			return s
		}
	}
	w.runUntil(s, func() bool { return w.allReady(s) })
	for number := int32(sc.Callers() + 1); number < w.firstProbe && s.Halt == nil; number++ {
		w.Apply(s, model.Move{Kind: model.Start, Instance: 1, Call: int(number)})
		w.runUntil(s, func() bool { return s.running == 0 })
	}
	life := w.warmLife(s)
	if w.Expires = life > 0; sc.NearExpiry && life > expiryLead {
		s.horizon = life - expiryLead
		w.runUntil(s, func() bool { return s.horizon == 0 })
	}
	w.seatsInOrder = w.Seating && w.BySeat && !w.Symmetry && len(s.flights) == 0 &&
		!slices.ContainsFunc(s.units, func(un unit) bool { return un != s.units[0] })
	s.phase, s.opened, s.horizon, s.quiet = calling, s.now, sc.Window, 0
	return s
}

// maxSetup bounds the moves that background work may take before the window opens.
const maxSetup = 100_000

// runUntil takes the first move until done, and until nothing holds time.
func (w *World) runUntil(s *State, done func() bool) {
	var moves []model.Move
	for n := 0; s.Halt == nil; n++ {
		if moves = w.Moves(s, moves[:0]); moves[0].Kind == model.Tick && done() {
			return
		}
		if n == maxSetup {
			s.halt(Halt{Failure: &instance.Failure{Kind: instance.Unsupported,
				Text: "background work takes over 100,000 steps before the calls may start; for NearExpiry, shorten the TTL"}})
			return
		}
		w.Apply(s, moves[0])
	}
}

// warmLife returns the time until the cached value expires: that of the key that shows the value,
// or else the longest.
func (w *World) warmLife(s *State) time.Duration {
	var longest, ofValue time.Duration
	for i, e := range s.redis.Entries {
		longest = max(longest, s.redis.Life[i])
		if value := s.rows[0].row.Data; value != "" && strings.Contains(strings.Join(e.Items, "\n"), value) {
			ofValue = max(ofValue, s.redis.Life[i])
		}
	}
	if ofValue > 0 {
		return ofValue
	}
	return longest
}
