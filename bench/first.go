package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cachecheck/cachecheck/internal/model"
)

func benchFirst(l *lab, s *sheet) error {
	cells, err := l.violatedCells()
	if err != nil {
		return err
	}
	type timed struct {
		name string
		outcome
	}
	var all []timed
	var walls []time.Duration
	slow := 0
	for _, cell := range cells {
		o, err := l.check(l.runs, timeOnly, cellFlags(cell)+roomy)
		if err != nil {
			return err
		}
		if o.Verdict != model.Violated {
			return fmt.Errorf("%s is violated in the matrix, but alone it is %s", cellName(cell), o.verdict())
		}
		if o.wall >= time.Second/2 {
			slow++
		}
		all, walls = append(all, timed{cellName(cell), o}), append(walls, o.wall)
	}
	slices.SortStableFunc(all, func(a, b timed) int { return cmp.Compare(b.wall, a.wall) })
	s.table("Slowest cells", "States", "Time")
	for _, t := range all[:min(5, len(all))] {
		s.row(t.name, count(t.States), seconds(t.wall))
	}
	s.targets(target{
		"Under 0.5 s for every violated cell",
		fmt.Sprintf("median %s; %d of %d cells over", seconds(median(walls)), slow, len(cells)), slow == 0,
	})
	s.paragraph("Runs per median: %d.", l.runs)
	return nil
}
