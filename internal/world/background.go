package world

import (
	"slices"
	"time"

	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/instance"
)

// lingers reports whether a call that has returned left something running.
func (w *World) lingers(s *State) bool {
	return slices.ContainsFunc(s.units, func(un unit) bool { return un.node != nil && un.node.Lingering })
}

func hasTimers(s *State) bool {
	return slices.ContainsFunc(s.units, func(un unit) bool { return un.node != nil && un.node.Timer > 0 })
}

func loading(s *State) bool {
	return slices.ContainsFunc(s.flights, func(f flight) bool { return f.due > 0 })
}

// faultToCome reports whether a fault may yet begin, or has begun and has yet to do its harm.
func (w *World) faultToCome(s *State) bool {
	return w.anyLeft(s) || s.phase == calling && (len(s.late) > 0 || s.replica.Content != nil)
}

// faultAwaitsWork reports whether time is to move with no call running, so that a fault can meet
// the work that a call has left behind, or that the factory has started.
func (w *World) faultAwaitsWork(s *State) bool {
	left := max(w.Scenario.FaultLimit, w.Scenario.Settle) - s.quiet
	if left <= 0 || !w.faultToCome(s) {
		return false
	}
	// A recorded run only follows moves, and must not run the code ahead of them.
	return w.lingers(s) || loading(s) || hasTimers(s) && (w.recorder != nil || w.asksWithin(s.Clone(), left))
}

// asksWithin reports whether some unit, left alone, makes a request within a span. It spoils the state.
func (w *World) asksWithin(s *State, span time.Duration) bool {
	for u := range int32(len(s.units)) {
		un := &s.units[u]
		for left := span + un.lag; un.node != nil && un.node.Timer > 0 && un.node.Timer <= left; {
			un.lag, left = un.node.Timer, left-un.node.Timer
			e := w.edge(s, u, behaviour.Input{Payload: w.signals[instance.Wake]})
			if e == nil || len(e.Ops) > 0 {
				return true
			}
			un.node = e.To
		}
	}
	return false
}
