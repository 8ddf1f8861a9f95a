package report

import (
	"strings"

	"github.com/rivo/uniseg"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/rows"
)

// Matrix returns a row for each race and a column for each strategy. A violated cell shows a
// letter for its property, which a legend explains.
func Matrix(cells []model.Cell, style Style) string {
	if len(cells) == 0 {
		return "No checks.\n"
	}
	m := matrix{Grid: rows.NewGrid(cells), style: style}
	for _, race := range m.Races {
		m.margin = max(m.margin, uniseg.StringWidth(rows.Escape(race))+2)
	}
	var b strings.Builder
	for rest := m.Strategies; len(rest) > 0; {
		n := m.fitting(rest)
		b.WriteString(m.block(rest[:n]) + "\n")
		rest = rest[n:]
	}
	for _, meaning := range m.Legend() {
		b.WriteString(style.paint(verdictColours[meaning.Verdict], meaning.Mark) + " " + meaning.Text + "\n")
	}
	b.WriteString("\n")
	for _, reason := range m.Reasons() {
		b.WriteString(style.paragraph(plain, "? ", reason))
	}
	return b.String() + m.Tally() + "\n"
}

type matrix struct {
	rows.Grid
	style  Style
	margin int // the width of the races' names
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
			c := m.At(strategy, race)
			line += m.style.paint(verdictColours[c.Verdict], m.Mark(c)) + " "
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return b.String()
}
