package report

import (
	"fmt"
	"strings"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/rows"
)

// Steps returns the number of rows that [Trace] prints, or 0 for no trace.
func Steps(t *model.Trace) int {
	if t == nil {
		return 0
	}
	return len(rows.Fold(t))
}

// Trace returns the schedule as a table, then what broke, then the advice.
func Trace(t *model.Trace, style Style) string {
	story := rows.Tell(t)
	table := newTable(story, style)
	var b strings.Builder
	b.WriteString(style.paragraph(plain, "", story.Opening()) + "\n")
	b.WriteString(table.header())
	for i := range story.Rows {
		b.WriteString(table.row(i))
	}
	b.WriteString(table.ending())
	return b.String()
}

// ending says what broke at the last row, and gives the advice.
func (t *table) ending() string {
	var text string
	if message := strings.TrimSuffix(rows.Escape(t.story.Trace.Message), "."); message != "" {
		text += "\n" + t.style.paragraph(red, "", fmt.Sprintf("Step %d: %s.", len(t.story.Rows), message))
	}
	if advice := t.story.Trace.Advice; advice != "" {
		text += "\n" + t.style.paragraph(plain, "", rows.Escape(advice))
	}
	return text
}
