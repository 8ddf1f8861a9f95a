// Package expected holds verdicts that were reasoned from the protocols, for tests and benchmarks.
package expected

import (
	_ "embed"
	"strings"

	"github.com/cachecheck/cachecheck/internal/model"
)

//go:embed verdicts.tsv
var table string

// Verdicts returns a cell for each row. Its Property is the one to check, whatever the verdict.
func Verdicts() (cells []model.Cell) {
	_, rows, _ := strings.Cut(table, "\n")
	for line := range strings.Lines(rows) {
		row := strings.Fields(line)
		cells = append(cells, model.Cell{Strategy: row[0], Race: row[1], Property: row[2], Verdict: model.Verdict(row[3])})
	}
	return cells
}
