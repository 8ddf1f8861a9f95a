package behaviour

import (
	"slices"
	"time"

	"github.com/cachecheck/cachecheck/internal/instance"
)

// Different histories often have the same future: a call that is about to release its lock and
// return v1 does not care how it got there. Coarsen gives such nodes one Class if they answer alike
// every input that any of them has had, and Vouch keeps that true for each input that is new. So
// throughout a search, the members of a class agree on all that the search asks of any of them.

// futures holds the nodes that may share a class: those of one call that waits for one operation.
type futures struct {
	waiters []*waiter
}

type waiter struct {
	node  *Node
	op    *Op
	seeds []uint64
	kin   *[]*waiter // its class, if that has others
}

func (t *Trie) noteWaiter(e *Edge, out *instance.Output, seeds []uint64) {
	if n := e.To; t.Blind && n.Calls == 1 && !n.Sighted && !n.Lingering && n.Sleeps == 0 && out.Parked && len(e.Ops) == 1 {
		n.waiter = &waiter{node: n, op: e.Ops[0], seeds: slices.Clone(seeds)}
		t.waiters = append(t.waiters, n.waiter)
	}
}

// Separate undoes Coarsen.
func (t *Trie) Separate() {
	for _, w := range t.waiters {
		if w.kin != nil {
			w.kin = nil
			w.node.setClass(w.node.ID)
		}
	}
}

func (n *Node) setClass(class uint32) {
	n.Class = class
	for _, twin := range n.twins {
		twin.Class = class
	}
}

// Coarsen joins the classes of nodes with the same future. Every call must be alone in its instance.
func (t *Trie) Coarsen() error {
	type key struct {
		meaning uint32
		timer   time.Duration
		group   *Group
	}
	t.Separate()
	classes := map[key][]*[]*waiter{}
	// Later nodes come first, so that a node's successors have their classes already.
	for _, w := range slices.Backward(t.waiters) {
		if w.node.twins != nil && w.node.twins[0] != w.node {
			continue
		}
		k := key{w.op.Meaning, w.node.Timer, w.node.group}
		for _, kin := range classes[k] {
			if !resembles(w, (*kin)[0]) {
				continue
			}
			if agree, err := t.agree(append(slices.Clip(*kin), w)); err != nil {
				return err
			} else if agree {
				*kin = append(*kin, w)
				w.kin, (*kin)[0].kin = kin, kin
				w.node.setClass((*kin)[0].node.ID)
				break
			}
		}
		if w.kin == nil {
			classes[k] = append(classes[k], &[]*waiter{w})
		}
	}
	return nil
}

// Vouch reports whether the class of a node that has just got a new edge still agrees.
func (t *Trie) Vouch(n *Node) (bool, error) {
	if n.twins != nil {
		n = n.twins[0]
	}
	if n.waiter == nil || n.waiter.kin == nil {
		return true, nil
	}
	return t.agree(*n.waiter.kin)
}

// like returns the input that is to w what in is to another waiter.
func (w *waiter) like(in Input) Input {
	if in.Target.Seq != 0 {
		in.Target = w.op.ID
	}
	return in
}

// resembles reports whether two waiters have an input in common, and differ on none.
func resembles(a, b *waiter) (common bool) {
	for _, e := range a.node.edges {
		if other := b.node.edge(b.like(e.input)); other != nil {
			if common = sameAnswer(e, other); !common {
				return false
			}
		}
	}
	return common
}

// agree gives every waiter each input that any has had, and reports whether they answer alike.
func (t *Trie) agree(kin []*waiter) (bool, error) {
	first := kin[0]
	for _, source := range kin {
		for _, e := range source.node.edges {
			if _, err := t.answer(first, e.input); err != nil {
				return false, err
			}
		}
	}
	for _, e := range first.node.edges {
		for _, w := range kin[1:] {
			if theirs, err := t.answer(w, e.input); err != nil || !sameAnswer(e, theirs) {
				return false, err
			}
		}
	}
	return true, nil
}

func (t *Trie) answer(w *waiter, in Input) (*Edge, error) {
	if w.node.group != nil {
		return t.Paired(w.node, w.like(in), w.node.group, 0)
	}
	return t.Next(w.node, w.like(in), w.seeds)
}

func sameAnswer(a, b *Edge) bool {
	plain := func(e *Edge) bool { return e.bySeeds == nil && !e.Drew && e.Failure == nil && len(e.Abandoned) == 0 }
	return plain(a) && plain(b) && a.To.Class == b.To.Class && a.Note == b.Note && slices.Equal(a.Returns, b.Returns) &&
		slices.EqualFunc(a.Ops, b.Ops, func(x, y *Op) bool { return x.Meaning == y.Meaning })
}
