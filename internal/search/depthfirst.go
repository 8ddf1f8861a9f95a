package search

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/world"
)

// Other threads join a search at so many states, and so many for each step of the real code, which
// they could only wait for.
const soloStates, statesPerStep = 10_000, 4

var errLimit = errors.New("too much work")

// depthFirst searches all of a world. Each thread starts at the top, tries moves in an order of
// its own, and skips the states that any has finished.
type depthFirst struct {
	world   *world.World
	meter   *Meter
	threads int
	// backwards tries faults and the passing of time before other moves.
	backwards bool
	// outlines treats states with the same outline as one.
	outlines bool
	// Unless they are 0, the search gives up at so many states, or at this step of the real code.
	maxStates, lastStep int64

	mostFaults int32
	firstStep  int64 // of this pass

	seen    *visited
	states  atomic.Int64
	over    atomic.Bool
	helpers []*thread
	running sync.WaitGroup
}

// run may be called again, with more faults allowed, and then skips the states that have none left.
func (d *depthFirst) run() (*Schedule, error) {
	for before := d.meter.Count; ; d.meter.Count = before {
		if changed, err := d.world.Review(); err != nil {
			return nil, err
		} else if changed || d.seen == nil {
			d.seen = new(visited)
		}
		if found, err := d.pass(); found != nil || err != nil || !d.world.Learned {
			return found, err
		}
	}
}

// pass searches until the world learns something that calls for a new start.
func (d *depthFirst) pass() (*Schedule, error) {
	d.helpers, d.seen.locking, d.firstStep = nil, false, d.world.Trie.Steps.Load()
	d.states.Store(0)
	d.over.Store(false)
	first := &thread{depthFirst: d, tracker: tracker{world: d.world, seen: d.seen, own: 1, outlines: d.outlines}}
	first.search()
	d.running.Wait()
	for _, t := range append(d.helpers, first) {
		if t != first {
			d.world.Join(t.tracker.world)
		}
		if d.mostFaults = max(d.mostFaults, t.faults); first.found == nil && first.err == nil {
			first.found, first.err = t.found, t.err
		}
		d.states.Add(t.uncounted)
	}
	d.meter.Count += d.states.Load()
	return first.found, first.err
}

func (d *depthFirst) startHelpers() {
	d.seen.locking, d.meter.Threaded = true, true
	for i := 1; i < min(d.threads, maxThreads); i++ {
		t := &thread{depthFirst: d, tracker: tracker{world: d.world.Fork(), seen: d.seen, own: 1 << i}, order: rand.NewPCG(uint64(i), 0)}
		d.helpers = append(d.helpers, t)
		d.running.Go(t.search)
	}
}

type thread struct {
	*depthFirst
	tracker tracker
	order   *rand.PCG // nil for the first thread, which takes moves as they come

	path      []model.Move
	uncounted int64
	faults    int32
	found     *Schedule
	err       error
}

// frame is a state whose moves are being tried. Frames are reused, so a step allocates nothing.
type frame struct {
	state world.State
	moves []model.Move
	next  int
	depth int // of the path to it
	open  int // the number of open states, up to and with this one
}

func (t *thread) search() {
	w := t.tracker.world
	frames := []*frame{{state: *w.Initial()}}
	for top := 0; ; {
		f := frames[top]
		if f.state.Halt != nil {
			t.found, t.err = &Schedule{slices.Clone(t.path), &f.state}, f.state.Halt.Err
		} else {
			t.err = t.expand(f)
		}
		if t.found != nil || t.err != nil || w.Learned {
			t.over.Store(true)
		}
		if t.over.Load() {
			return
		}
		for ; f.next == len(f.moves); f = frames[top] {
			if top--; top < 0 {
				return
			}
		}
		t.tracker.leave(f.open)
		move := &f.moves[f.next]
		t.path = append(t.path[:f.depth], *move)
		// The last move needs no copy, since the state is not needed again.
		if f.next++; f.next < len(f.moves) {
			if top++; top == len(frames) {
				frames = append(frames, new(frame))
			}
			frames[top].state.CopyFrom(&f.state)
		}
		w.Apply(&frames[top].state, *move)
	}
}

// expand lists the moves to try from a frame's state: none if it has been seen.
func (t *thread) expand(f *frame) error {
	w, s := t.tracker.world, &f.state
	f.next, f.depth, f.moves = 0, len(t.path), f.moves[:0]
	t.faults = max(t.faults, s.Faults)
	var reduced, entered, fresh bool
	if f.moves, reduced = w.Reduce(s, f.moves); !reduced {
		entered, fresh = t.tracker.enter(s)
	}
	if f.open = len(t.tracker.open); !entered {
		return nil
	}
	if f.moves = w.UnlikeMoves(s, f.moves); t.order != nil && len(f.moves) > 1 {
		i := t.order.Uint64() % uint64(len(f.moves))
		f.moves[0], f.moves[i] = f.moves[i], f.moves[0]
		slices.Reverse(f.moves[1:])
	} else if t.backwards {
		slices.Reverse(f.moves)
	}
	if !fresh {
		return nil
	}
	if t.lastStep > 0 && w.Trie.Steps.Load() > t.lastStep {
		return errLimit
	}
	if t.uncounted++; t.uncounted < 256 && !w.Eager {
		return nil
	}
	return t.count()
}

// count adds the thread's latest states to the total, and does what depends on that.
func (t *thread) count() error {
	states := t.states.Add(t.uncounted)
	t.uncounted = 0
	if t.maxStates > 0 && states > t.maxStates {
		return errLimit
	}
	large := states >= max(soloStates, statesPerStep*(t.tracker.world.Trie.Steps.Load()-t.firstStep))
	if t.order == nil && t.helpers == nil && t.threads > 1 && (large || t.meter.Threaded || t.world.Eager) {
		t.startHelpers()
	}
	t.tracker.world.Grown(int(states))
	return t.meter.check(states)
}
