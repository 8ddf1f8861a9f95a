package world

import (
	"slices"
	"time"

	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/instance"
)

// loop stands for the histories of one call that differ only in how often it has polled. They wait
// for the same request. On a reply it may do whatever any of them does: the real code is run for each.
type loop struct {
	members  []member // the first is the one that states name
	parent   *loop
	polls    bool // its request follows a sleep
	replies  []*behaviour.Payload
	variants map[*behaviour.Payload][]*behaviour.Edge
}

type member struct {
	node *behaviour.Node
	op   *behaviour.Op // nil before the call starts
	// age is the longest that the call can have run, pauses aside.
	age time.Duration
}

type loopKey struct {
	unit int32
	node *behaviour.Node
}

type loops struct {
	byNode map[loopKey]*loop
	work   []loopStep
	choice int // among the variants, by the move in progress
	failed bool
}

type loopStep struct {
	from   *loop
	member member
	reply  *behaviour.Payload
}

// variants returns what a unit may do on an input, or nil if time cannot be left out.
func (w *World) variants(s *State, u int32, reply *behaviour.Payload) []*behaviour.Edge {
	ls, key := w.loops, loopKey{u, s.units[u].node}
	l := ls.byNode[key]
	if l == nil {
		l = ls.open(key, nil, member{node: key.node})
		ls.failed = ls.failed || !key.node.Resting
	}
	if l.variants[reply] == nil {
		l.replies = append(l.replies, reply)
		for _, m := range l.members {
			ls.work = append(ls.work, loopStep{l, m, reply})
		}
	}
	for len(ls.work) > 0 && !ls.failed {
		step := ls.work[len(ls.work)-1]
		ls.work = ls.work[:len(ls.work)-1]
		known := len(step.from.variants[step.reply])
		ls.failed = !w.follow(s, u, step)
		// The search may have been given the shorter list already.
		w.Learned = w.Learned || known > 0 && len(step.from.variants[step.reply]) > known
	}
	if ls.failed {
		return nil
	}
	return l.variants[reply]
}

func (ls *loops) open(key loopKey, parent *loop, first member) *loop {
	l := &loop{members: []member{first}, parent: parent, variants: map[*behaviour.Payload][]*behaviour.Edge{}}
	ls.byNode[key] = l
	return l
}

// follow runs one member on one reply, through any sleeps, and adds what it does to the variants.
// It reports whether the call ends in time and, until then, waits for one thing only.
func (w *World) follow(s *State, u int32, step loopStep) bool {
	in, age, slept := behaviour.Input{Payload: step.reply}, step.member.age, false
	if op := step.member.op; op != nil {
		if in.Target = op.ID; op.Kind == instance.Load {
			age += w.Scenario.LoadTime
		}
	}
	patience := w.Scenario.CallDeadline - time.Duration(w.Scenario.Faults.Pause)*w.Scenario.FaultLimit
	for node := step.member.node; age < patience; {
		e := w.newEdge(s.Clone(), u, node, in)
		switch {
		case e != nil && e.To.Resting:
			step.add(e)
			return true
		case e == nil, e.To.Sighted, len(e.Returns) > 0, len(e.Abandoned) > 0, len(e.To.Subscriptions) > 0, len(e.Ops)+e.To.Sleeps != 1:
			return false
		case len(e.Ops) == 1:
			return w.loops.wait(u, step, e, member{e.To, e.Ops[0], age}, slept)
		}
		node, in = e.To, behaviour.Input{Payload: w.signals[instance.Wake], Lag: e.To.Timer}
		age, slept = age+in.Lag, true
	}
	return false
}

// wait puts a call that has made a request into the loop that it belongs to.
func (ls *loops) wait(u int32, step loopStep, e *behaviour.Edge, m member, slept bool) bool {
	same := func(l *loop) bool {
		op := l.members[0].op
		return op != nil && op.Meaning == m.op.Meaning && op.Site == m.op.Site
	}
	to := ls.byNode[loopKey{u, m.node}]
	for _, known := range step.from.variants[step.reply] {
		if l := ls.byNode[loopKey{u, known.To}]; to == nil && !known.To.Resting && same(l) {
			to = l
		}
	}
	for l := step.from; to == nil && slept && l != nil; l = l.parent {
		if l.polls && same(l) {
			to = l
		}
	}
	if to == nil {
		to = ls.open(loopKey{u, m.node}, step.from, m)
		to.polls = slept
	}
	if i := slices.IndexFunc(to.members, func(known member) bool { return known.node == m.node }); i < 0 {
		to.members = append(to.members, m)
		for _, reply := range to.replies {
			ls.work = append(ls.work, loopStep{to, m, reply})
		}
	} else if to.members[i].age < m.age {
		return false
	}
	step.add(&behaviour.Edge{ID: e.ID, To: to.members[0].node, Ops: []*behaviour.Op{to.members[0].op}})
	return true
}

func (step loopStep) add(e *behaviour.Edge) {
	known := step.from.variants[step.reply]
	if !slices.ContainsFunc(known, func(k *behaviour.Edge) bool { return k.To == e.To && slices.Equal(k.Returns, e.Returns) }) {
		step.from.variants[step.reply] = append(known, e)
	}
}
