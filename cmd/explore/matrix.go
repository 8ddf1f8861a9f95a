package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cachecheck/cachecheck/internal/engine"
	"github.com/cachecheck/cachecheck/internal/files"
	"github.com/cachecheck/cachecheck/internal/matrix"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/page"
	"github.com/cachecheck/cachecheck/internal/report"
	"github.com/cachecheck/cachecheck/races"
)

type matrixFlags struct {
	strategies, races                  []string
	expect, shard, junit, html, traces string
	budget                             time.Duration
	asJSON                             bool
}

func newMatrixCommand() *cobra.Command {
	var f matrixFlags
	cmd := &cobra.Command{
		Use:   "matrix",
		Short: "Check every strategy against every race",
		Long: `Check every strategy against every race, with the race's own properties.

Exit codes: 1 if a verdict is not the one that --expect has, 3 if a cell is
incomplete, and otherwise 0, however many cells are violated.`,
		Example: `  explore matrix --html matrix.html
  explore matrix --json > baseline.json
  explore matrix --expect baseline.json --shard 1/4 --junit report.xml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&f.strategies, "strategy", nil, "only the strategies `S[,S...]`")
	flags.StringSliceVar(&f.races, "race", nil, "only the races `R[,R...]`")
	flags.StringVar(&f.shard, "shard", "1/1", "only share `I/N` of the cells")
	flags.DurationVar(&f.budget, "budget", 60*time.Second, "give up on a cell after this `TIME`")
	flags.StringVar(&f.expect, "expect", "", "fail on any verdict that is not as in `FILE`")
	flags.StringVar(&f.traces, "traces", "", "save each failure's trace in the folder `DIR`")
	flags.StringVar(&f.html, "html", "", "also write a page with every failure to `FILE`")
	flags.StringVar(&f.junit, "junit", "", "also write a JUnit report to `FILE`")
	flags.BoolVar(&f.asJSON, "json", false, "print one JSON object, which --expect reads")
	return cmd
}

func (f *matrixFlags) run(cmd *cobra.Command) error {
	jobs, partial, err := f.jobs()
	if err != nil {
		return err
	}
	var want []model.Cell
	if f.expect != "" {
		if want, err = files.ReadBaseline(f.expect); err != nil {
			return err
		}
	}
	debug.SetGCPercent(400) // cells are small, and make much garbage
	bar := newProgress(len(jobs))
	cells, err := matrix.Run(cmd.Context(), jobs, func() { _ = bar.Add(1) })
	if err := errors.Join(err, cmd.Context().Err(), bar.Finish()); err != nil {
		return err
	}
	if partial {
		want = slices.DeleteFunc(want, func(w model.Cell) bool {
			return !slices.ContainsFunc(cells, func(c model.Cell) bool { return c.Strategy == w.Strategy && c.Race == w.Race })
		})
	}
	if err := f.write(cmd, cells, want); err != nil {
		return err
	}
	if f.expect != "" {
		if changes := files.DiffBaseline(want, cells); len(changes) > 0 {
			out := cmd.OutOrStdout()
			if f.asJSON {
				out = cmd.ErrOrStderr()
			}
			fmt.Fprintf(out, "\nNot as in %s:\n  %s\n", shellWord(f.expect), strings.Join(changes, "\n  "))
			return exitViolated
		}
	}
	if slices.ContainsFunc(cells, func(c model.Cell) bool { return c.Verdict == model.Incomplete }) {
		return exitIncomplete
	}
	return nil
}

// jobs returns the cells asked for, and whether they are only part of the matrix.
func (f *matrixFlags) jobs() (_ []matrix.Job, partial bool, _ error) {
	var shard, shards int
	if _, err := fmt.Sscanf(f.shard+"\n", "%d/%d\n", &shard, &shards); err != nil || shard < 1 || shard > shards {
		return nil, false, fmt.Errorf("--shard is %q, but must be I/N with I from 1 to N, such as 2/4", f.shard)
	}
	if f.budget <= 0 {
		return nil, false, fmt.Errorf("--budget is %v, but must be above 0", f.budget)
	}
	subjects, err := resolve(f.strategies, "strategies", builtIn)
	if err != nil {
		return nil, false, err
	}
	scenarios, err := resolve(f.races, "races", races.Named)
	for i := range scenarios {
		scenarios[i].Search.Budget = f.budget
	}
	return matrix.Jobs(subjects, scenarios, shard, shards), shards > 1 || f.strategies != nil || f.races != nil, err
}

// resolve looks up the given names, or every name in a section of the catalogue.
func resolve[T engine.Subject | model.Scenario](names []string, section string, find func(string) (T, error)) ([]T, error) {
	if names == nil {
		for _, e := range catalogue()[section] {
			names = append(names, e.Name)
		}
	}
	var found []T
	for i, name := range names {
		one, err := find(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(names[:i], name) {
			found = append(found, one)
		}
	}
	return found, nil
}

func (f *matrixFlags) write(cmd *cobra.Command, cells, want []model.Cell) error {
	var errs []error
	if f.asJSON {
		errs = append(errs, files.WriteBaseline(cmd.OutOrStdout(), cells))
	} else {
		fmt.Fprint(cmd.OutOrStdout(), report.Matrix(cells, style()))
	}
	if f.html != "" {
		errs = append(errs, page.WriteMatrix(f.html, cells))
	}
	if f.junit != "" {
		errs = append(errs, files.WriteJUnit(f.junit, cells, want))
	}
	for _, cell := range cells {
		if f.traces != "" && cell.Trace != nil {
			errs = append(errs, files.WriteTrace(filepath.Join(f.traces, cell.Strategy+"."+cell.Race+".json"), cell.Trace))
		}
	}
	return cmp.Or(errs...)
}
