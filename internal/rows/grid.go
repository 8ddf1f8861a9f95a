package rows

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cachecheck/cachecheck/internal/model"
)

var verdictMarks = map[model.Verdict]string{model.Holds: "·", model.Sampled: "~", model.Incomplete: "?"}

// Grid is the cells of a matrix, by strategy and race.
type Grid struct {
	// Strategies and Races are in the order of their first cells. They are not escaped.
	Strategies, Races []string

	cells   []model.Cell
	at      map[[2]string]model.Cell
	count   map[model.Verdict]int
	letters map[string]string // by broken property
}

// NewGrid arranges cells.
func NewGrid(cells []model.Cell) Grid {
	g := Grid{cells: cells, at: map[[2]string]model.Cell{}, count: map[model.Verdict]int{}, letters: map[string]string{}}
	for _, c := range cells {
		if !slices.Contains(g.Strategies, c.Strategy) {
			g.Strategies = append(g.Strategies, c.Strategy)
		}
		if !slices.Contains(g.Races, c.Race) {
			g.Races = append(g.Races, c.Race)
		}
		if name := broken(c); c.Verdict == model.Violated && g.letters[name] == "" {
			g.letters[name] = freeLetter(name, slices.Collect(maps.Values(g.letters)))
		}
		g.at[[2]string{c.Strategy, c.Race}] = c
		g.count[c.Verdict]++
	}
	return g
}

// broken names the property that broke, without its bound, which differs from race to race.
func broken(c model.Cell) string {
	name, _, _ := strings.Cut(c.Property, "=")
	return name
}

// freeLetter picks a letter that is not taken: an initial of the property, if it can.
func freeLetter(property string, taken []string) string {
	var initials string
	for word := range strings.SplitSeq(strings.TrimPrefix(strings.TrimPrefix(property, "no-"), "bounded-"), "-") {
		initials += word[:min(len(word), 1)]
	}
	for _, r := range strings.ToUpper(initials+property) + "ABCDEFGHIJKLMNOPQRSTUVWXYZ" {
		if r >= 'A' && r <= 'Z' && !slices.Contains(taken, string(r)) {
			return string(r)
		}
	}
	return "x"
}

// At returns a cell. One that was not checked has no verdict.
func (g Grid) At(strategy, race string) model.Cell { return g.at[[2]string{strategy, race}] }

// Mark is the one character that stands for a cell: a letter for the property that broke, a sign
// for any other verdict, or a space for none.
func (g Grid) Mark(c model.Cell) string {
	if c.Verdict == model.Violated {
		return g.letters[broken(c)]
	}
	return cmp.Or(verdictMarks[c.Verdict], " ")
}

// Meaning explains a mark.
type Meaning struct {
	Mark, Text string
	Verdict    model.Verdict
}

// Legend explains the marks that are in use.
func (g Grid) Legend() []Meaning {
	var legend []Meaning
	for _, verdict := range slices.Sorted(maps.Keys(verdictMarks)) {
		if g.count[verdict] > 0 {
			legend = append(legend, Meaning{verdictMarks[verdict], string(verdict), verdict})
		}
	}
	for _, property := range slices.Sorted(maps.Keys(g.letters)) {
		legend = append(legend, Meaning{g.letters[property], Outcome(model.Cell{Verdict: model.Violated, Property: property}), model.Violated})
	}
	return legend
}

// Reasons says why each incomplete cell is so.
func (g Grid) Reasons() []string {
	var reasons []string
	for _, c := range g.cells {
		if c.Verdict == model.Incomplete && c.Reason != "" {
			reasons = append(reasons, Escape(c.Strategy+" under "+c.Race+": "+c.Reason))
		}
	}
	return reasons
}

// Tally counts the verdicts: "4 checks: 3 holds, 1 violated".
func (g Grid) Tally() string {
	var c clauses
	for _, verdict := range slices.Sorted(maps.Keys(g.count)) {
		c = append(c, fmt.Sprintf("%d %s", g.count[verdict], Escape(verdict)))
	}
	return Count(len(g.cells), "check") + ": " + c.String()
}

// Outcome spells a cell's verdict, with the property that broke.
func Outcome(c model.Cell) string {
	if c.Property == "" {
		return Escape(c.Verdict)
	}
	return Escape(fmt.Sprintf("%s (%s)", c.Verdict, c.Property))
}
