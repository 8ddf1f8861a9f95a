package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cachecheck/cachecheck/internal/engine"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/worker"
	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/realredis"
	"github.com/cachecheck/cachecheck/strategies"
)

const replaysPerTrace = 20

func benchReplay(l *lab, s *sheet) (err error) {
	server, err := realredis.Open(l.ctx, "")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	cells, err := l.violatedCells()
	if err != nil {
		return err
	}
	var walls []time.Duration
	var failures [][]string
	reproduced := 0
	for _, cell := range cells {
		r, err := l.replay(server, cell.Trace)
		if err != nil {
			return fmt.Errorf("%s: %w", cellName(cell), err)
		}
		walls, reproduced = append(walls, r.walls...), reproduced+r.reproduced
		if r.reproduced < replaysPerTrace {
			failures = append(failures, []string{cellName(cell), count(r.reproduced), code(r.departure)})
		}
	}
	s.table("Traces", "Replays", "Reproduced", "Median replay", "Slowest replay")
	s.row(count(len(cells)), count(len(walls)), count(reproduced), seconds(median(walls)), seconds(slices.Max(walls)))
	if failures != nil {
		s.table("Cell", "Reproduced", "First difference")
		for _, failure := range failures {
			s.row(failure...)
		}
	}
	s.targets(target{
		fmt.Sprintf("Every trace reproduces %d times out of %[1]d", replaysPerTrace),
		fmt.Sprintf("%d of %d traces", len(cells)-len(failures), len(cells)), failures == nil,
	})
	return nil
}

// replays is what came of replaying one trace again and again.
type replays struct {
	walls      []time.Duration
	reproduced int
	departure  string // the first
}

func (l *lab) replay(server *realredis.Server, trace *model.Trace) (replays, error) {
	var r replays
	factory, strategyErr := strategies.New(trace.Strategy)
	checked, propertyErr := properties.OfTrace(trace)
	if err := errors.Join(strategyErr, propertyErr); err != nil {
		return r, err
	}
	subject := engine.Subject{Factory: factory, Launch: worker.Launch{Executable: l.explore, Job: trace.Strategy}, Strategy: trace.Strategy}
	for range replaysPerTrace {
		began := time.Now()
		replayed, err := engine.Replay(l.ctx, subject, trace, engine.ReplayOptions{Properties: checked, Server: server})
		r.walls = append(r.walls, time.Since(began))
		if err := errors.Join(err, server.Reset()); err != nil {
			return r, err
		}
		if replayed.Reproduced {
			r.reproduced++
		} else {
			r.departure = cmp.Or(r.departure, replayed.Departure, "the schedule ends without the violation")
		}
	}
	return r, nil
}
