package main

import (
	"fmt"
	"time"

	"github.com/cachecheck/cachecheck/internal/model"
)

func benchReach(l *lab, s *sheet) error {
	const limits = " --budget 120s --memory 4096"
	wide, err := l.check(l.runs, withMemory, lostLock(sized(l, 8, 2), 2, 2)+limits)
	if err != nil {
		return err
	}
	polling, err := l.check(l.runs, withMemory,
		fmt.Sprintf("--strategy redis-lock --race leader-pause --property lock-ownership --readers %d", sized(l, 3, 1))+limits)
	if err != nil {
		return err
	}
	s.table("Strategy", "Verdict", "States", "Time", "Memory")
	row := func(strategy string, o outcome) {
		s.row(code(strategy), o.verdict(), count(o.States), seconds(o.wall), megabytes(o.memory))
	}
	row("versioned-lease", wide)
	row("redis-lock", polling)
	s.targets(
		target{
			"`versioned-lease`: `holds` in under 60 s and 4 GB", seconds(wide.wall) + ", " + megabytes(wide.memory),
			wide.Verdict == model.Holds && wide.wall < time.Minute && wide.memory < 4e9,
		},
		target{"`redis-lock`: `holds` in under 10 s", seconds(polling.wall), polling.Verdict == model.Holds && polling.wall < 10*time.Second})
	s.paragraph("Runs per median: %d.", l.runs)
	return nil
}
