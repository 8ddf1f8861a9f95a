package behaviour

import (
	"slices"

	"github.com/cachecheck/cachecheck/internal/digest"
	"github.com/cachecheck/cachecheck/internal/instance"
)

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
	t.Shared = t.Shared || out.Changed || out.Moved || to.rest == nil
	switch {
	case to.rest == nil || out.Opaque:
	case out.Idle && !out.Changed:
		e.To = to.rest
		if !t.Relative {
			e.Lag = to.Clock - to.rest.Clock
		}
	case from.Resting || from.course != nil:
		to.course = t.follow(e, out, seeds)
		return t.mergeCourse(e)
	}
	return nil
}

func (t *Trie) mergeCourse(e *Edge) error {
	to := e.To
	key := digest.New(uint64(to.rest.ID)).Flag(to.Sighted)
	if !t.Relative {
		key = key.Word(uint64(to.Clock))
	}
	key = to.course.retries(to.course.key(key, to.Lingering), to.Clock)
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
