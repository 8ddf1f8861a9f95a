package search

import "github.com/cachecheck/cachecheck/internal/world"

// Exhaustive covers every schedule, and returns the first that halts; or nil. It tries those with
// few callers first, since a search of more may sink into schedules that have no flaw.
func Exhaustive(w *world.World, meter *Meter) (*Schedule, error) {
	faults, callers := w.MaxFaults, w.MaxCallers
	if callers > world.FewCallers {
		w.MaxCallers = world.FewCallers
		if found, err := byFaults(w, meter, faults, func() {}); found != nil || err != nil {
			return found, err
		}
	}
	w.MaxCallers = callers
	return byFaults(w, meter, faults, func() { meter.Covered = w.MaxFaults })
}

// byFaults searches with no fault, then with one, and so on, and calls covered after each.
func byFaults(w *world.World, meter *Meter, most int, covered func()) (*Schedule, error) {
	d := depthFirst{world: w, meter: meter, threads: meter.Threads}
	for w.MaxFaults = 0; w.MaxFaults <= most; w.MaxFaults++ {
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
