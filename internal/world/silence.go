package world

import (
	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/model"
)

// A reader is silent while it has changed nothing that another call or a property's shared memory
// can show, and no time has passed for it. Callers need not arrive, so a schedule is still one
// without its silent readers. To find all that can happen, it is thus enough to search the states
// in which no reader has ended in silence, and at most one is bound to stay silent.
//
// Which are bound to is learned: a node is potent once a silent reader has gone from it to an
// effect. The one reader that is always let through tries every future of the other nodes, so a
// search that learns nothing new has missed nothing.
type silence struct {
	potent []bool // by Node.Class
}

func (w *World) isPotent(n *behaviour.Node) bool {
	return int(n.Class) < len(w.potent) && w.potent[n.Class]
}

func (w *World) learnPotent(n *behaviour.Node) {
	for ; !n.Resting && !w.isPotent(n); n = n.Parent() {
		w.markPotent(n.Class)
		w.Learned = true
	}
}

func (w *World) markPotent(class uint32) {
	for len(w.potent) <= int(class) {
		w.potent = append(w.potent, false)
	}
	w.potent[class] = true
}

// speak notes that a call, if there is one, has had an effect.
func (s *State) speak(number int32) {
	if number != 0 {
		s.calls[number-1].silent = false
	}
}

// beforeMove returns the node of the silent reader that is about to move, if one is.
func (w *World) beforeMove(s *State, m model.Move) *behaviour.Node {
	if m.Kind == model.Tick || m.Kind == model.CrashStrikes {
		for i := range s.calls {
			if c := &s.calls[i]; c.silent && c.status != absent && (m.Kind == model.Tick || int(c.instance) == m.Instance-1) {
				c.silent = false
				w.learnPotent(s.units[i].node)
			}
		}
	}
	if m.Call == 0 || m.Kind == model.Start || !s.calls[m.Call-1].silent {
		return nil
	}
	return s.units[m.Call-1].node
}

func (w *World) afterMove(s *State, m model.Move, from *behaviour.Node) {
	c, to := &s.calls[m.Call-1], s.units[m.Call-1].node
	if to != nil && len(to.Subscriptions) > 0 || m.Kind == model.Delay {
		c.silent = false
	}
	if !c.silent || to != nil && w.isPotent(to) {
		w.learnPotent(from)
	}
}

// redundant reports whether a state has nothing to show that one with fewer readers has not.
func (w *World) redundant(s *State) bool {
	bound := 0
	for i := 0; w.Silence && i < len(s.calls); i++ {
		if c := &s.calls[i]; c.silent && c.status == absent {
			return true
		} else if c.silent && !w.isPotent(s.units[i].node) {
			bound++
		}
	}
	return bound > 1
}
