// Package behaviour records what an instance does after each history of inputs, so that the real
// code runs only for a history that is new.
package behaviour

import (
	"time"

	"github.com/cachecheck/cachecheck/internal/digest"
	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/keyspace"
)

// Payload is an interned [instance.Payload]: equal ones are the same pointer.
type Payload struct {
	instance.Payload
	ID uint32
}

// Input is one thing that happens to an instance. See [instance.Input].
type Input struct {
	Payload     *Payload
	Target      instance.OpID
	Lag, Paused time.Duration
}

// Op is an operation that an instance waits on.
type Op struct {
	instance.Op
	// Meaning numbers what the operation asks for, alike wherever it recurs.
	Meaning uint32
}

// Node is the state of an instance after a history.
type Node struct {
	ID uint32
	// Class is the same for nodes that differ only in whose tokens they hold, or have the same future.
	Class         uint32
	Timer         time.Duration
	Timers        []time.Duration
	Subscriptions []keyspace.Subscription
	Sleeps        int
	Reading       bool
	Ready         bool
	Idle          bool
	Lingering     bool
	// Resting says that the instance is as it was when it first became idle.
	Resting bool
	// Sighted says that the code has read Env.Clock since then.
	Sighted bool
	// Calls is the number of slots in use.
	Calls int32
	// Clock is the instance's own time.
	Clock time.Duration

	// The history: one of them, if several lead here.
	parent *Node
	input  Input
	digest uint64
	drew   bool
	depth  int32

	rest   *Node   // the resting node that this one may return to
	course *course // set unless the strategy's memory has been out of sight since then
	burst  burst
	twins  []*Node // the same history, for each member of group
	group  *Group
	waiter *waiter

	edges   []*Edge
	byInput map[Input]*Edge // indexes edges once there are many
}

// Parent returns the node before the last input of one of the histories that lead here.
func (n *Node) Parent() *Node { return n.parent }

// Edge is what an instance does on one input.
type Edge struct {
	ID        uint32
	To        *Node
	Ops       []*Op
	Abandoned []instance.OpID
	Returns   []instance.Return
	// Lag is the time by which the instance's clock is ahead of To's.
	Lag     time.Duration
	Note    string
	Failure *instance.Failure
	// Drew says that the code drew random numbers, so that the edge is only for these seeds.
	Drew bool
	// Quiet says that one call ran, and left the memory that calls share alone. It could thus have
	// come before or after any other such step.
	Quiet bool

	input Input
	// bySeeds is set, and nothing else, if the input makes the code draw random numbers.
	bySeeds map[digest.Sum]*Edge
	paired  bool
}

const maxLinearEdges = 8

func (n *Node) edge(in Input) *Edge {
	if n.byInput != nil {
		return n.byInput[in]
	}
	for _, e := range n.edges {
		if e.input == in {
			return e
		}
	}
	return nil
}

func (n *Node) addEdge(e *Edge) {
	if len(n.edges) == maxLinearEdges {
		n.byInput = map[Input]*Edge{}
		for _, known := range n.edges {
			n.byInput[known.input] = known
		}
	}
	if n.edges = append(n.edges, e); n.byInput != nil {
		n.byInput[e.input] = e
	}
}

func seedsKey(seeds []uint64) digest.Sum {
	sum := digest.New(0)
	for _, seed := range seeds {
		sum = sum.Word(seed)
	}
	return sum
}
