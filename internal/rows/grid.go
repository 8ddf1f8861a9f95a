package rows

import (
	"fmt"
	"slices"

	"github.com/cachecheck/cachecheck/internal/model"
)

// Grid is the cells of a matrix, by strategy and race.
type Grid struct {
	// Strategies and Races are in the order of their first cells.
	Strategies, Races []string
	cells             map[[2]string]model.Cell
}

// NewGrid arranges cells.
func NewGrid(cells []model.Cell) Grid {
	g := Grid{cells: map[[2]string]model.Cell{}}
	for _, c := range cells {
		if !slices.Contains(g.Strategies, c.Strategy) {
			g.Strategies = append(g.Strategies, c.Strategy)
		}
		if !slices.Contains(g.Races, c.Race) {
			g.Races = append(g.Races, c.Race)
		}
		g.cells[[2]string{c.Strategy, c.Race}] = c
	}
	return g
}

// At returns a cell. One that was not checked has no verdict.
func (g Grid) At(strategy, race string) model.Cell { return g.cells[[2]string{strategy, race}] }

// Tally counts the verdicts: "3 holds, 1 violated".
func (g Grid) Tally() string {
	count := map[model.Verdict]int{}
	for _, c := range g.cells {
		count[c.Verdict]++
	}
	var c clauses
	for _, verdict := range []model.Verdict{model.Holds, model.Sampled, model.Violated, model.Incomplete} {
		c.add(count[verdict] > 0, fmt.Sprintf("%d %s", count[verdict], verdict))
	}
	return Count(len(g.cells), "check") + ": " + c.String()
}
