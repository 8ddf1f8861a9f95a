package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/rows"
)

var verdictMarks = map[model.Verdict]string{model.Holds: "·", model.Sampled: "~", model.Incomplete: "?"}

// Matrix returns a row for each race and a column for each strategy. A violated cell shows a
// letter for its property, which a legend explains.
func Matrix(cells []model.Cell, style Style) string {
	if len(cells) == 0 {
		return "No checks.\n"
	}
	m := matrix{Grid: rows.NewGrid(cells), style: style, letters: map[string]string{}}
	for _, race := range m.Races {
		m.margin = max(m.margin, uniseg.StringWidth(rows.Escape(race))+2)
	}
	var legend, reasons string
	for _, verdict := range []model.Verdict{model.Holds, model.Sampled, model.Incomplete} {
		if slices.ContainsFunc(cells, func(c model.Cell) bool { return c.Verdict == verdict }) {
			legend += m.mark(model.Cell{Verdict: verdict}) + " " + string(verdict) + "\n"
		}
	}
	for _, c := range cells {
		if c.Verdict == model.Violated && m.letters[c.Property] == "" {
			m.letters[c.Property] = m.freeLetter(c.Property)
			legend += m.mark(c) + " violated: " + rows.Escape(c.Property) + "\n"
		}
		if c.Verdict == model.Incomplete && c.Reason != "" {
			reasons += style.paragraph(plain, "? ", rows.Escape(c.Strategy+" under "+c.Race+": "+c.Reason))
		}
	}
	var parts []string
	for rest := m.Strategies; len(rest) > 0; {
		n := m.fitting(rest)
		parts, rest = append(parts, m.block(rest[:n])), rest[n:]
	}
	parts = append(parts, legend, reasons+m.Tally()+"\n")
	return strings.Join(parts, "\n")
}

type matrix struct {
	rows.Grid
	style   Style
	margin  int               // the width of the races' names
	letters map[string]string // by property
}

// freeLetter picks a letter that no other property has: an initial of the name, if it can.
func (m matrix) freeLetter(property string) string {
	var initials string
	for word := range strings.SplitSeq(strings.TrimPrefix(strings.TrimPrefix(property, "no-"), "bounded-"), "-") {
		initials += word[:min(len(word), 1)]
	}
	taken := slices.Collect(maps.Values(m.letters))
	for _, r := range strings.ToUpper(initials+property) + "ABCDEFGHIJKLMNOPQRSTUVWXYZ" {
		if r >= 'A' && r <= 'Z' && !slices.Contains(taken, string(r)) {
			return string(r)
		}
	}
	return "x"
}

// fitting says how many of the strategies fit side by side, with their names.
func (m matrix) fitting(strategies []string) int {
	for i, name := range strategies[1:] {
		if m.margin+2*(i+1)+uniseg.StringWidth(rows.Escape(name)) > m.style.width() {
			return i + 1
		}
	}
	return len(strategies)
}

// block heads its columns with a staircase of names, which keeps each column two wide.
func (m matrix) block(strategies []string) string {
	var b strings.Builder
	for i, strategy := range strategies {
		b.WriteString(pad("", m.margin) + m.style.paint(faint, strings.Repeat("│ ", i)) + rows.Escape(strategy) + "\n")
	}
	for _, race := range m.Races {
		line := pad(rows.Escape(race), m.margin)
		for _, strategy := range strategies {
			line += m.mark(m.At(strategy, race)) + " "
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return b.String()
}

func (m matrix) mark(c model.Cell) string {
	mark := cmp.Or(verdictMarks[c.Verdict], " ")
	if c.Verdict == model.Violated {
		mark = m.letters[c.Property]
	}
	return m.style.paint(verdictColours[c.Verdict], mark)
}
