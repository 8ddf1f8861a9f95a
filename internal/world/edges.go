package world

import (
	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/digest"
	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/model"
)

// instanceSeed is the seed of what an instance draws outside any call.
func instanceSeed(seed uint64, i, generation int32) uint64 {
	return digest.New(seed).Word(uint64(model.Background)).Word(uint64(i)).Word(uint64(generation)).A
}

func (w *World) seedsOf(s *State, u int32, slots int32) []uint64 {
	if w.Split {
		w.seeds = append(w.seeds[:0], 0, w.parts[u].seed)
		return w.seeds
	}
	w.seeds = append(w.seeds[:0], make([]uint64, slots+1)...)
	w.seeds[0] = instanceSeed(w.Scenario.Seed, u, s.instances[u].generation)
	for i, c := range s.calls {
		if c.status != absent && c.instance == u {
			if w.seeds[c.slot] = w.parts[i].seed; w.BySeat && c.seat != 0 {
				w.seeds[c.slot] = digest.New(instanceSeed(w.Scenario.Seed, u, 0)).Word(uint64(c.seat)).A
			}
		}
	}
	return w.seeds
}

func edgeKey(n *behaviour.Node, in *behaviour.Input) digest.Sum {
	key := memoKey(n.ID, in.Payload.ID).Word(pair(uint32(in.Target.Slot), uint32(in.Target.Seq)))
	if in.Lag != 0 || in.Paused != 0 {
		key = key.Word(uint64(in.Lag)).Word(uint64(in.Paused))
	}
	return key
}

// seeded stands, in a memo, for an edge that depends on who calls.
var seeded = new(behaviour.Edge)

// edge says what a unit does on an input. It returns nil if the state is halted instead.
func (w *World) edge(s *State, u int32, in behaviour.Input) *behaviour.Edge {
	if w.timeless(s) && s.phase != closed {
		return w.timelessEdge(s, u, in)
	}
	node := s.units[u].node
	if in.Lag = s.units[u].lag; node.Resting && w.Trie.Relative {
		in.Lag = 0
	}
	key := edgeKey(node, &in)
	e := w.edges.get(key)
	if e != nil && e != seeded {
		return e
	}
	ownKey := key
	for _, seed := range w.seedsOf(s, u, node.Calls+1) {
		ownKey = ownKey.Word(seed)
	}
	if e == seeded {
		if e = w.edges.get(ownKey); e != nil {
			return e
		}
	}
	if e = w.newEdge(s, u, node, in); e == nil || w.Trie.Uncached {
		return e
	}
	if e.Drew {
		w.edges.put(key, seeded)
		key = ownKey
	}
	w.edges.put(key, e)
	return e
}

// newEdge asks the trie, which may run the code.
func (w *World) newEdge(s *State, u int32, node *behaviour.Node, in behaviour.Input) (e *behaviour.Edge) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var err error
	if w.Split && w.parts[u].peers != nil {
		e, err = w.Trie.Paired(node, in, w.parts[u].peers, int(u)+1-w.parts[u].peers.First)
	} else {
		e, err = w.Trie.Next(node, in, w.seedsOf(s, u, node.Calls+1))
	}
	if err == nil {
		err = w.vouch(node)
	}
	switch {
	case err != nil:
		s.halt(Halt{Err: err})
	case w.Split && w.Trie.Shared:
		s.halt(Halt{Err: behaviour.ErrSharedMemory})
	case w.Symmetry && !w.Split && w.Trie.Drew:
		s.halt(Halt{Err: behaviour.ErrAsymmetric})
	case e.Failure != nil && e.Failure.Kind == instance.Panicked:
		s.violate(NoPanic, e.Failure.Error(), "")
	case e.Failure != nil:
		s.halt(Halt{Failure: e.Failure})
	default:
		w.subscribed = w.subscribed || len(e.To.Subscriptions) > 0
		return e
	}
	return nil
}

// bootEdge is edge for the instance that a split call starts from.
func (w *World) bootEdge(s *State, in behaviour.Input) *behaviour.Edge {
	key := edgeKey(w.Trie.Origin, &in)
	if e := w.edges.get(key); e != nil {
		return e
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	e, err := w.Trie.Next(w.Trie.Origin, in, []uint64{0})
	if err != nil {
		s.halt(Halt{Err: err})
		return nil
	}
	w.edges.put(key, e)
	return e
}
