package behaviour

import (
	"slices"
	"time"

	"github.com/cachecheck/cachecheck/internal/digest"
	"github.com/cachecheck/cachecheck/internal/instance"
)

// lane is the history of one call. While the strategy's memory is untouched, calls cannot affect
// each other, so their lanes say all there is to say about an instance, in whatever order the
// inputs came.
type lane struct {
	history digest.Sum
	began   time.Duration
	done    bool
}

// merge points a new edge at a known node, if the instance is provably in the same state.
func (t *Trie) merge(e *Edge, out *instance.Output, seeds []uint64) error {
	to, from := e.To, e.To.parent
	if from.Calls == 0 && to.Calls == 0 && from.rest == nil {
		if out.Idle && !out.Changed {
			to.rest, to.Resting, to.Sighted, t.Rests, t.Code = to, true, false, true, out.Code
		}
		return nil
	}
	if kind := e.input.Payload.Kind; kind == instance.Close || kind == instance.Inspect {
		return nil
	}
	if slices.ContainsFunc(e.Ops, func(op *Op) bool { return op.ID.Slot == 0 }) {
		to.rest = nil // resting would restart the numbering of the background's operations
	}
	t.Shared = t.Shared || out.Changed || to.rest == nil
	switch {
	case out.Changed || to.rest == nil:
	case out.Idle:
		e.To = to.rest
		if !t.Relative {
			e.Lag = to.Clock - to.rest.Clock
		}
	case from.Resting || from.lanes != nil:
		to.lanes = advanceLanes(e, seeds)
		if len(to.lanes) > 1 {
			return t.mergeLanes(e)
		}
	}
	return nil
}

func advanceLanes(e *Edge, seeds []uint64) []lane {
	in, now := e.input, e.To.Clock
	lanes := slices.Clone(e.To.parent.lanes)
	target := int(in.Target.Slot) - 1
	late := in.Paused > 0 || e.To.parent.Timer > 0 && in.Lag > e.To.parent.Timer // after a pause
	if in.Payload.Kind == instance.Call {
		target, lanes = len(lanes), append(lanes, lane{history: digest.New(0), began: now})
	}
	for i := range lanes {
		l := &lanes[i]
		// A wake by the call's own timer follows from its age, so it leaves no mark.
		if i == target || late || e.drew {
			l.history = l.history.Word(uint64(now - l.began)).Word(uint64(in.Paused))
		}
		if i == target {
			l.history = l.history.Word(uint64(in.Payload.ID)).Word(uint64(in.Target.Seq))
		}
		if e.drew {
			l.history = l.history.Then(seedsKey(seeds)).Word(uint64(e.To.parent.ID))
		}
	}
	for _, ret := range e.Returns {
		lanes[ret.Slot-1].done = true
	}
	return lanes
}

func (t *Trie) mergeLanes(e *Edge) error {
	to := e.To
	key := digest.New(uint64(to.rest.ID)).Flag(to.Sighted)
	if !t.Relative {
		key = key.Word(uint64(to.Clock))
	}
	for _, l := range to.lanes {
		if key = key.Flag(l.done); !l.done || to.Lingering {
			key = key.Then(l.history).Word(uint64(to.Clock - l.began))
		}
	}
	known := t.merged[key]
	switch {
	case known == nil:
		t.merged[key] = to
	case known.Timer != to.Timer:
		return &instance.Failure{Kind: instance.Diverged, Text: "the code did not repeat itself"}
	default:
		e.To = known
	}
	return nil
}
