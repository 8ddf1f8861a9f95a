package report

import (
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
	b.WriteString(ending(t, style))
	return b.String()
}

func ending(t *model.Trace, style Style) string {
	var text string
	if t.Message != "" {
		text += "\n" + style.paragraph(red, "", rows.Escape(t.Message))
	}
	if t.Advice != "" {
		text += "\n" + style.paragraph(plain, "", rows.Escape(t.Advice))
	}
	return text
}
