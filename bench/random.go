package main

import (
	"fmt"
	"time"

	"github.com/cachecheck/cachecheck/bench/internal/gated"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/strategies"
)

// samplingTime is how long a random search runs.
func (l *lab) samplingTime() time.Duration { return time.Duration(sized(l, 10, 1)) * time.Second }

// sample runs a random search until its time is spent.
func (l *lab) sample(flags string) (outcome, error) {
	o, err := l.check(1, timeOnly, fmt.Sprintf("%s --search random --runs 1000000000 --budget %v", flags, l.samplingTime()))
	if err == nil && (o.Verdict == model.Violated || o.wall < l.samplingTime()) {
		err = fmt.Errorf("explore check %s stopped early: %s", flags, o.verdict())
	}
	return o, err
}

// rate is in schedules per second.
func (o outcome) rate() float64 { return float64(o.Runs) / o.wall.Seconds() }

func perSecond(o outcome) string { return english.Sprintf("%.1f", o.rate()) }

func benchRandom(l *lab, s *sheet) error {
	bounds := gated.Bounds{Readers: 3, Writers: 1, LostLocks: 1}
	ours, err := l.sample(lostLock(bounds.Readers, bounds.Writers, bounds.LostLocks))
	if err != nil {
		return err
	}
	baseline, err := l.sampleGated(bounds)
	if err != nil {
		return err
	}
	s.table("Checker", "Schedules", "Time", "Schedules per second")
	s.row("Gated goroutines", count(baseline.Runs), seconds(baseline.wall), perSecond(baseline))
	s.row("`explore`", count(ours.Runs), seconds(ours.wall), perSecond(ours))
	s.targets(atLeast("`explore`", 100, ours.rate()/baseline.rate(), "the schedules per second"))
	return nil
}

func (l *lab) sampleGated(bounds gated.Bounds) (outcome, error) {
	var o outcome
	began := time.Now()
	rig, err := gated.Start(l.ctx, strategies.VersionedLease(), bounds)
	if err != nil {
		return o, err
	}
	defer rig.Close()
	for ; o.wall < l.samplingTime(); o.wall = time.Since(began) {
		if err := rig.Run(l.ctx, int(o.Runs)); err != nil {
			return o, fmt.Errorf("the baseline: %w", err)
		}
		o.Runs++
	}
	return o, nil
}
