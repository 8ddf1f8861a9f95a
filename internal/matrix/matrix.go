// Package matrix checks strategies against races, on all cores.
package matrix

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/cachecheck/cachecheck/internal/engine"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/worker"
)

// Job is one cell to fill.
type Job struct {
	Subject  engine.Subject
	Scenario model.Scenario
}

// Jobs returns the shard-th of so many shares of the cells, counting from 1. Cells are dealt in
// turn, so that the slow rows are spread out.
func Jobs(subjects []engine.Subject, scenarios []model.Scenario, shard, shards int) []Job {
	var jobs []Job
	for i, subject := range subjects {
		for j, scenario := range scenarios {
			if (i*len(scenarios)+j)%shards == shard-1 {
				jobs = append(jobs, Job{subject, scenario})
			}
		}
	}
	return jobs
}

// Run returns a cell for each job, in order. It calls done, from any goroutine, as each ends.
func Run(ctx context.Context, jobs []Job, done func()) ([]model.Cell, error) {
	cells := make([]model.Cell, len(jobs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	// Cells share out the cores better than the threads of one search do.
	options := engine.Options{Shelf: new(worker.Shelf), Threads: max(1, runtime.GOMAXPROCS(0)/max(1, len(jobs)))}
	defer options.Shelf.Close()
	// A list of strategies tends to end with the elaborate ones, and a slow cell must not start last.
	for i, job := range slices.Backward(jobs) {
		group.Go(func() error {
			defer done()
			result, err := engine.Check(ctx, job.Subject, job.Scenario, nil, options)
			cells[i] = model.Cell{
				Strategy: job.Subject.Strategy, Race: job.Scenario.Name, Verdict: result.Verdict,
				Reason: result.Reason, Seconds: result.Elapsed.Seconds(),
			}
			if result.Verdict == model.Violated {
				cells[i].Property, cells[i].Trace = result.Trace.Property, result.Trace
			}
			return err
		})
	}
	return cells, group.Wait()
}
