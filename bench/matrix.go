package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cachecheck/cachecheck/internal/files"
	"github.com/cachecheck/cachecheck/internal/model"
)

func benchMatrix(l *lab, s *sheet) error {
	cells, c, err := l.matrix(l.runs, withMemory)
	if err != nil {
		return err
	}
	tally := map[model.Verdict]int{}
	for _, cell := range cells {
		tally[cell.Verdict]++
	}
	s.table("Cells", "`holds`", "`violated`", "`incomplete`", "Time", "Memory")
	s.row(count(len(cells)), count(tally[model.Holds]), count(tally[model.Violated]), count(tally[model.Incomplete]),
		seconds(c.wall), megabytes(c.memory))
	s.targets(target{"Every cell decided in under 15 s", seconds(c.wall), tally[model.Incomplete] == 0 && c.wall < 15*time.Second})
	s.paragraph("Runs per median: %d.", l.runs)
	return nil
}

func (l *lab) matrix(runs int, watch watching, flags ...string) ([]model.Cell, cost, error) {
	command := sized(l, "matrix --json", "matrix --json --strategy naive,versioned --race update-then-delete,writer-crash")
	printed, c, err := l.measure(runs, watch, l.explore, append(strings.Fields(command), flags...)...)
	if err != nil {
		return nil, c, err
	}
	path := filepath.Join(l.dir, "matrix.json")
	if err := os.WriteFile(path, printed, 0o600); err != nil {
		return nil, c, err
	}
	cells, err := files.ReadBaseline(path)
	return cells, c, err
}

// violatedCells returns the matrix's violated cells with their traces, which it finds only once.
func (l *lab) violatedCells() ([]model.Cell, error) {
	if l.violated != nil {
		return l.violated, nil
	}
	traces := filepath.Join(l.dir, "traces")
	cells, _, err := l.matrix(1, timeOnly, "--traces", traces)
	if err != nil {
		return nil, err
	}
	if cells = slices.DeleteFunc(cells, func(c model.Cell) bool { return c.Verdict != model.Violated }); len(cells) == 0 {
		return nil, errors.New("the matrix has no violated cell")
	}
	for i, cell := range cells {
		if cells[i].Trace, err = files.ReadTrace(filepath.Join(traces, cell.Strategy+"."+cell.Race+".json")); err != nil {
			return nil, err
		}
	}
	l.violated = cells
	return cells, nil
}

func cellName(c model.Cell) string { return code(c.Strategy) + ", " + code(c.Race) }

func cellFlags(c model.Cell) string { return "--strategy " + c.Strategy + " --race " + c.Race }
