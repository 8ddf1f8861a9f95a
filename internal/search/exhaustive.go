package search

import (
	"errors"
	"math"
	"slices"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/world"
)

// Exhaustive covers every schedule, with no fault first, then with one, and so on. It returns the
// first that halts, which therefore has the fewest faults; or nil.
func Exhaustive(w *world.World, meter *Meter) (*Schedule, error) {
	most := w.MaxFaults
	for w.MaxFaults = 0; ; w.MaxFaults++ {
		d := depthFirst{world: w, meter: meter, limit: math.MaxInt}
		found, err := d.run()
		if found != nil || err != nil {
			return found, err
		}
		// If no schedule could take this many faults, none can take more.
		if meter.Covered = w.MaxFaults; w.MaxFaults == most || int(d.mostFaults) < w.MaxFaults {
			return nil, nil
		}
	}
}

var errLimit = errors.New("too many states")

type depthFirst struct {
	world *world.World
	meter *Meter
	limit int // on the number of states

	seen       visited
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
}

func (d *depthFirst) run() (*Schedule, error) {
	d.frames = []*frame{{state: *d.world.Initial()}}
	for top := 0; ; {
		f := d.frames[top]
		if f.state.Halt != nil {
			return &Schedule{slices.Clone(d.path), &f.state}, f.state.Halt.Err
		}
		if err := d.expand(f); err != nil {
			return nil, err
		}
		for ; f.next == len(f.moves); f = d.frames[top] {
			if top--; top < 0 {
				return nil, nil
			}
		}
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
	if f.moves = d.world.LocalMoves(s, f.moves[:0]); len(f.moves) > 0 || !d.seen.add(d.world.Hash(s)) {
		return nil
	}
	f.moves = d.world.Moves(s, f.moves)
	d.mostFaults = max(d.mostFaults, s.Faults)
	if d.meter.Count++; d.seen.size > d.limit {
		return errLimit
	}
	if d.meter.Count%256 == 0 {
		return d.meter.check()
	}
	return nil
}
