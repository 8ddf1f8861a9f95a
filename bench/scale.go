package main

import "fmt"

func benchScale(l *lab, s *sheet) error {
	fewest := sized(l, 100, 12)
	var targets []target
	s.table("Strategy", "Callers", "Schedules", "Schedules per second", "Time per schedule", "Per caller")
	for _, strategy := range []string{"versioned-lease", "versioned"} {
		var first outcome
		var growth float64
		for _, callers := range []int{fewest, 3 * fewest, 10 * fewest} {
			o, err := l.sample(fmt.Sprintf("--strategy %s --race update-then-delete --instances 12 --readers %d --writers 1", strategy, callers-1))
			if err != nil {
				return err
			}
			if callers == fewest {
				first = o
			}
			growth = first.rate() / o.rate()
			s.row(code(strategy), count(callers), count(o.Runs), perSecond(o),
				english.Sprintf("%.2f ms", 1e3/o.rate()), english.Sprintf("%.1f µs", 1e6/o.rate()/float64(callers)))
		}
		targets = append(targets,
			target{fmt.Sprintf("%s: at least 200 schedules per second with %d callers", code(strategy), fewest), perSecond(first), first.rate() >= 200},
			target{code(strategy) + ": 10x the callers take at most 20x the time", times(growth), growth <= 20})
	}
	s.targets(targets...)
	return nil
}
