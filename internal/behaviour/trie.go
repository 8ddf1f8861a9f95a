package behaviour

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/cachecheck/cachecheck/internal/digest"
	"github.com/cachecheck/cachecheck/internal/globals"
	"github.com/cachecheck/cachecheck/internal/instance"
)

// Errors that say an assumption of the search is false for this code.
var (
	ErrSharedMemory = errors.New("calls in one instance share memory")
	ErrAsymmetric   = errors.New("the code treats callers differently")
)

// Config says how instances are run, and what may be assumed of them.
type Config struct {
	Runner   instance.Runner
	Deadline time.Duration
	// Sessions is how many instances may be live at once in the runner.
	Sessions int
	// Merge treats histories as one when they leave the strategy's memory alike. The code must have
	// no package-level state.
	Merge bool
	// Relative assumes that the code does not depend on the date, and tests that.
	Relative bool
	// Blind assumes that the code learns the time from Env.Clock alone, and that no call reaches its
	// deadline. Calls then have none, and time that the code cannot notice is left out. It needs Relative.
	Blind bool
	// Audit runs the code twice whenever it does something new.
	Audit bool
	// Uncached runs the code for every step, even a known one.
	Uncached bool
	instance.Modes
}

// Trie is the recorded behaviour of one factory's instances.
type Trie struct {
	Config
	// Origin is the node before Boot.
	Origin *Node
	// Rests says that instances become idle with all their memory in sight, and Code lists the types
	// and functions in it. Both need Merge.
	Rests bool
	Code  []globals.Root
	// Runs counts the times that the code was started, and Steps the inputs that it was given.
	Runs  int64
	Steps atomic.Int64
	// Shared says that some call has changed the strategy's memory, or left work to no call.
	Shared bool
	// Drew says that some step has drawn random numbers.
	Drew bool
	// FactoryActs says that an instance has made a request or drawn before its first call.
	FactoryActs atomic.Bool
	// Evened says that some edges have another caller's long TTL, so that they serve symmetry alone.
	Evened atomic.Bool

	nodes    uint32
	payloads map[instance.Payload]*Payload
	meanings map[digest.Sum]uint32
	merged   map[digest.Sum]*Node
	audited  map[digest.Sum]bool
	live     []session
	symmetry
	futures
}

// New returns an empty trie.
func New(config Config) *Trie {
	return &Trie{
		Config: config, Origin: new(Node),
		payloads: map[instance.Payload]*Payload{}, meanings: map[digest.Sum]uint32{},
		merged: map[digest.Sum]*Node{}, audited: map[digest.Sum]bool{},
	}
}

// Intern returns the one Payload with this content.
func (t *Trie) Intern(p instance.Payload) *Payload {
	known := t.payloads[p]
	if known == nil {
		known = &Payload{p, uint32(len(t.payloads) + 1)}
		t.payloads[p] = known
	}
	return known
}

// Next returns the edge for an input, running the code if it must. seeds has the seed of each slot.
func (t *Trie) Next(n *Node, in Input, seeds []uint64) (*Edge, error) {
	fork := n.edge(in)
	e := fork
	if fork != nil && fork.bySeeds != nil {
		e = fork.bySeeds[seedsKey(seeds)]
	}
	if e != nil {
		if t.Uncached && e.Failure == nil {
			return e, t.repeat(e.To, seeds)
		}
		return e, nil
	}
	e, err := t.record(n, in, seeds)
	switch {
	case err != nil:
		return nil, err
	case fork != nil:
		fork.bySeeds[seedsKey(seeds)] = e
	case e.Drew:
		n.addEdge(&Edge{input: in, bySeeds: map[digest.Sum]*Edge{seedsKey(seeds): e}})
	default:
		n.addEdge(e)
	}
	return e, nil
}

func (t *Trie) record(n *Node, in Input, seeds []uint64) (*Edge, error) {
	out, live, err := t.extend(n, in, seeds)
	if err != nil {
		return nil, err
	}
	t.nodes++
	to := &Node{
		ID: t.nodes, Class: t.nodes, Timer: out.Timer, Timers: out.Timers, Subscriptions: out.Subscriptions,
		Ready: out.Ready, Idle: out.Idle, Lingering: out.Lingering, Calls: n.Calls, Clock: n.Clock + in.Lag,
		Sleeps: out.Sleeps, Reading: out.Reading, Sighted: out.ReadClock || n.Sighted,
		parent: n, input: in, digest: out.Digest, drew: out.Drew, depth: n.depth + 1, rest: n.rest,
	}
	if in.Payload.Kind == instance.Call {
		to.Calls++
	}
	if in.Lag == 0 {
		to.burst = n.burst.after(out.Ops)
	}
	e := &Edge{ID: to.ID, To: to, Abandoned: out.Abandoned, Returns: out.Returns, Note: out.Note, Failure: out.Failure, input: in, Drew: out.Drew}
	t.Drew = t.Drew || out.Drew
	if to.Calls == 0 && (out.Drew || len(out.Ops) > 0) {
		t.FactoryActs.Store(true)
	}
	novel := n == t.Origin
	for _, op := range out.Ops {
		content := op.Content()
		e.Ops = append(e.Ops, &Op{op, t.meaningOf(content)})
		novel = t.firstSight(content) || novel
	}
	for _, ret := range out.Returns {
		novel = t.firstSight(ret.Content()) || novel
	}
	if to.burst.endless(to.Calls) && len(out.Ops) > 0 {
		e.Failure = &instance.Failure{Kind: instance.Spinning, Text: "the code retries without ever sleeping", Site: out.Ops[0].Site}
	}
	if e.Failure != nil {
		return e, nil
	}
	if t.Merge {
		if err := t.merge(e, out, seeds); err != nil {
			return nil, err
		}
	}
	if live != nil && in.Payload.Kind != instance.Close && (e.To == to || !e.To.Resting) {
		live.at = e.To
	}
	if e.To == to {
		t.noteWaiter(e, out, seeds)
	}
	if novel && t.Audit {
		return e, t.repeat(to, seeds)
	}
	return e, nil
}

func (t *Trie) meaningOf(content digest.Sum) uint32 {
	if t.meanings[content] == 0 {
		t.meanings[content] = uint32(len(t.meanings) + 1)
	}
	return t.meanings[content]
}

func (t *Trie) firstSight(content digest.Sum) bool {
	first := !t.audited[content]
	t.audited[content] = true
	return first
}
