package files

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/rows"
)

const baselineFormat = "cachecheck-baseline"

type baselineFile struct {
	header
	Cells []model.Cell `json:"cells"`
}

// WriteBaseline writes the verdicts of a matrix as one JSON object, without timings or traces.
func WriteBaseline(w io.Writer, cells []model.Cell) error {
	text, err := encode(header{baselineFormat, version}, "cells", cells)
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

// ReadBaseline opens what [WriteBaseline] wrote.
func ReadBaseline(path string) ([]model.Cell, error) { return readFile(path, decodeBaseline) }

func decodeBaseline(r io.Reader) ([]model.Cell, error) {
	file, err := decode[baselineFile](r, baselineFormat)
	if err != nil {
		return nil, err
	}
	if len(file.Cells) == 0 {
		return nil, errors.New("the baseline has no cells")
	}
	verdicts := []string{string(model.Holds), string(model.Sampled), string(model.Violated), string(model.Incomplete)}
	seen := map[position]bool{}
	for i, c := range file.Cells {
		switch {
		case c.Strategy == "" || c.Race == "":
			err = errors.New("it needs a strategy and a race")
		case !slices.Contains(verdicts, string(c.Verdict)):
			err = model.Unknown("verdict", string(c.Verdict), verdicts)
		case seen[positionOf(c)]:
			err = fmt.Errorf("%s is there twice", positionOf(c))
		}
		if err != nil {
			return nil, fmt.Errorf(`entry %d of "cells": %w`, i+1, err)
		}
		seen[positionOf(c)] = true
	}
	return file.Cells, nil
}

// position is a cell's place in the matrix.
type position struct{ strategy, race string }

func positionOf(c model.Cell) position { return position{c.Strategy, c.Race} }

func (p position) String() string { return rows.Escape(p.strategy + " under " + p.race) }

type baseline map[position]model.Cell

func index(cells []model.Cell) baseline {
	b := baseline{}
	for _, c := range cells {
		b[positionOf(c)] = c
	}
	return b
}

// change says how a cell differs from the baseline, or returns "".
func (b baseline) change(got model.Cell) string {
	want, known := b[positionOf(got)]
	switch {
	case !known:
		return "not in the baseline, got " + rows.Outcome(got)
	case want.Verdict != got.Verdict || want.Property != "" && want.Property != got.Property:
		return "expected " + rows.Outcome(want) + ", got " + rows.Outcome(got)
	default:
		return ""
	}
}

// DiffBaseline returns a line for each cell whose verdict or broken property changed, and for each
// that only one side has. To compare part of a matrix, pass only that part of the baseline.
func DiffBaseline(want, got []model.Cell) []string {
	var lines []string
	wanted, checked := index(want), index(got)
	for _, c := range got {
		if change := wanted.change(c); change != "" {
			lines = append(lines, fmt.Sprintf("%s: %s", positionOf(c), change))
		}
	}
	for _, c := range want {
		if _, ok := checked[positionOf(c)]; !ok {
			lines = append(lines, fmt.Sprintf("%s: expected %s, but it was not checked", positionOf(c), rows.Outcome(c)))
		}
	}
	return lines
}
