package search

import (
	"math"
	"time"

	"github.com/cachecheck/cachecheck/internal/digest"
	"github.com/cachecheck/cachecheck/internal/world"
)

// reach is how far the future of a state goes, in milliseconds rounded up: to the end of its
// longest schedule, and to the last moment up to which some call is always running.
type reach struct{ end, busy uint16 }

var unknownReach = reach{math.MaxUint16, math.MaxUint16}

func toMillis(d time.Duration) uint16 {
	return uint16(min((d+time.Millisecond-1)/time.Millisecond, math.MaxUint16))
}

func fromMillis(ms uint16) time.Duration {
	if ms == math.MaxUint16 {
		return math.MaxInt64 / 2
	}
	return time.Duration(ms) * time.Millisecond
}

// within reports whether no clock that the slack is about can run out.
func (r reach) within(slack world.Slack) bool {
	return fromMillis(r.end) < slack.Keys && fromMillis(r.busy) < slack.Calls
}

// tracker is the visited set of a depth-first search. It treats a state as seen if one that
// differs only in far clocks has been searched to its end, and those clocks ran out in neither.
type tracker struct {
	world *world.World
	seen  *visited
	own   marks
	// outlines treats states with the same outline as one.
	outlines bool
	open     []openState // on the path, with their futures still being searched
}

type openState struct {
	hash           digest.Sum
	coarse         bool
	slack          world.Slack
	now, end, busy time.Duration
}

// enter reports whether this thread must search a state, and whether it is the first to. If it
// must, the state stays open until leave.
func (t *tracker) enter(s *world.State) (entered, fresh bool) {
	if t.outlines {
		fresh = t.seen.mark(t.world.Outline(s), finished, unknownReach).marks == 0
		return fresh, fresh
	}
	o := openState{coarse: t.world.FarClocks, now: s.Now(), end: s.Now(), busy: s.Now()}
	if o.hash = t.world.Hash(s, o.coarse); o.coarse {
		o.slack = t.world.Slack(s)
	}
	known := t.seen.mark(o.hash, t.own, unknownReach)
	if o.coarse && known.marks&(t.own|finished) != 0 && (known.reach == unknownReach || !known.reach.within(o.slack)) {
		o.hash, o.coarse = t.world.Hash(s, false), false
		known = t.seen.mark(o.hash, t.own, unknownReach)
	}
	if known.marks&(t.own|finished) != 0 {
		t.extend(o.now, known.reach)
		return false, false
	}
	t.open = append(t.open, o)
	return true, known.marks == 0
}

// extend tells the last open state about a future that follows it.
func (t *tracker) extend(now time.Duration, r reach) {
	if n := len(t.open); n > 0 {
		o := &t.open[n-1]
		if o.end = max(o.end, now+fromMillis(r.end)); o.slack.Busy {
			o.busy = max(o.busy, now+fromMillis(r.busy))
		}
	}
}

// leave closes the open states beyond the first n.
func (t *tracker) leave(n int) {
	for len(t.open) > n {
		o := t.open[len(t.open)-1]
		t.open = t.open[:len(t.open)-1]
		r := reach{toMillis(o.end - o.now), toMillis(o.busy - o.now)}
		if t.extend(o.now, r); o.coarse && !r.within(o.slack) {
			r = unknownReach
		}
		t.seen.mark(o.hash, finished, r)
	}
}
