package search

import (
	"errors"
	"math"
	"slices"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/world"
)

// fewCallers is how many callers most flaws need.
const fewCallers = 2

// Exhaustive covers every schedule, and returns the first that halts; or nil. It tries those with
// few callers first, since a search of more may sink into schedules that have no flaw.
func Exhaustive(w *world.World, meter *Meter) (*Schedule, error) {
	faults, callers := w.MaxFaults, w.MaxCallers
	if callers > fewCallers {
		w.MaxCallers = fewCallers
		if found, err := byFaults(w, meter, faults, func() {}); found != nil || err != nil {
			return found, err
		}
	}
	w.MaxCallers = callers
	return byFaults(w, meter, faults, func() { meter.Covered = w.MaxFaults })
}

// byFaults searches with no fault, then with one, and so on, and calls covered after each.
func byFaults(w *world.World, meter *Meter, most int, covered func()) (*Schedule, error) {
	for w.MaxFaults = 0; w.MaxFaults <= most; w.MaxFaults++ {
		d := depthFirst{world: w, meter: meter, maxStates: math.MaxInt, lastStep: math.MaxInt64}
		if found, err := d.run(); found != nil || err != nil {
			return found, err
		}
		// If no schedule could take this many faults, none can take more.
		if covered(); int(d.mostFaults) < w.MaxFaults {
			break
		}
	}
	return nil, nil
}

var errLimit = errors.New("too much work")

type depthFirst struct {
	world *world.World
	meter *Meter
	// The search gives up at so many states, or at this step of the real code.
	maxStates int
	lastStep  int64

	tracker    tracker
	frames     []*frame
	path       []model.Move
	mostFaults int32
}

// frame is a state whose moves are being tried. Frames are reused, so a step allocates nothing.
type frame struct {
	state world.State
	moves []model.Move
	next  int
	depth int // of the path to it
	open  int // the number of open states, up to and with this one
}

func (d *depthFirst) run() (*Schedule, error) {
	for {
		if err := d.world.Review(); err != nil {
			return nil, err
		}
		before := d.meter.Count
		if found, err := d.pass(); found != nil || err != nil || !d.world.Learned {
			return found, err
		}
		d.meter.Count = before
	}
}

// pass searches until the world learns something that calls for a new start.
func (d *depthFirst) pass() (*Schedule, error) {
	d.tracker, d.path = tracker{world: d.world}, nil
	d.frames = []*frame{{state: *d.world.Initial()}}
	for top := 0; ; {
		f := d.frames[top]
		if f.state.Halt != nil {
			return &Schedule{slices.Clone(d.path), &f.state}, f.state.Halt.Err
		}
		if err := d.expand(f); err != nil || d.world.Learned {
			return nil, err
		}
		for ; f.next == len(f.moves); f = d.frames[top] {
			if top--; top < 0 {
				return nil, nil
			}
		}
		d.tracker.leave(f.open)
		move := f.moves[f.next]
		d.path = append(d.path[:f.depth], move)
		// The last move needs no copy, since the state is not needed again.
		if f.next++; f.next < len(f.moves) {
			if top++; top == len(d.frames) {
				d.frames = append(d.frames, new(frame))
			}
			d.frames[top].state.CopyFrom(&f.state)
		}
		d.world.Apply(&d.frames[top].state, move)
	}
}

// expand lists the moves to try from a frame's state: none if it has been seen.
func (d *depthFirst) expand(f *frame) error {
	s := &f.state
	f.next, f.depth = 0, len(d.path)
	f.moves = f.moves[:0]
	entered := false
	if !d.world.Redundant(s) {
		f.moves = d.world.LocalMoves(s, f.moves)
		entered = len(f.moves) == 0 && d.tracker.enter(s)
	}
	if f.open = len(d.tracker.open); !entered {
		return nil
	}
	f.moves = d.world.Moves(s, f.moves)
	d.mostFaults = max(d.mostFaults, s.Faults)
	if d.meter.Count++; d.tracker.seen.size > d.maxStates || d.world.Trie.Steps > d.lastStep {
		return errLimit
	}
	if d.meter.Count%256 == 0 || d.world.Eager {
		d.world.Grown(d.tracker.seen.size)
		return d.meter.check()
	}
	return nil
}
