package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/rows"
)

var verdictColours = map[model.Verdict]colour{
	model.Holds: green, model.Sampled: green, model.Violated: red, model.Incomplete: yellow,
}

// Result returns the verdict of a check, with its bounds or its counterexample.
func Result(r model.Result, style Style) string {
	text := style.paragraph(verdictColours[r.Verdict], "", rows.Escape(r.Verdict)+": "+headline(r))
	if r.Verdict != model.Violated {
		text += bounds(r, style)
	}
	if r.Trace == nil || len(r.Trace.Steps) == 0 && r.Verdict != model.Violated {
		return text
	}
	if len(r.Trace.Steps) == 0 {
		return text + "\n" + style.paragraph(red, "", "Before any step, "+rows.Escape(r.Trace.Message)+".")
	}
	trace := *r.Trace
	if r.Verdict != model.Violated {
		text += "\nThe schedule so far:"
		if strings.Contains(r.Reason, string(trace.Message)) {
			trace.Message = ""
		}
	}
	return text + "\n" + Trace(&trace, style)
}

func headline(r model.Result) string {
	switch {
	case r.Verdict == model.Holds:
		return "no schedule within these bounds breaks a property"
	case r.Verdict == model.Sampled:
		return "no violation in " + rows.Count(r.Runs, "random schedule") + "; others may break a property"
	case r.Verdict == model.Violated && r.Trace != nil:
		return fmt.Sprintf("%s in %s (%s)", rows.Escape(r.Trace.Property), rows.Count(Steps(r.Trace), "step"), rows.Subject(r.Trace))
	default:
		return rows.Escape(r.Reason)
	}
}

func bounds(r model.Result, style Style) string {
	s := r.Scenario
	var properties []string
	for _, p := range s.Properties {
		properties = append(properties, p.Name)
	}
	var b strings.Builder
	for _, field := range slices.Concat([]rows.Field{
		{Name: "properties", Text: strings.Join(properties, ", ")},
		{Name: "not exercised", Text: strings.Join(r.NotExercised, ", ")},
	}, rows.Bounds(s), adjustments(s), []rows.Field{
		{Name: "search", Text: effort(r)},
		{Name: "covered", Text: r.Covered},
	}) {
		if field.Text != "" {
			b.WriteString(style.paragraph(plain, "  "+pad(field.Name, 15), rows.Escape(field.Text)))
		}
	}
	if r.Verdict != model.Incomplete {
		b.WriteString(style.paragraph(faint, "", "Random draws, select and memory races between two steps are not enumerated."))
	}
	return b.String()
}

// adjustments returns the bounds that a property has changed for its own search.
func adjustments(s model.Scenario) (fields []rows.Field) {
	for _, p := range s.Properties {
		if adjusted := s; p.Adjust != nil {
			p.Adjust(&adjusted)
			for _, field := range rows.Bounds(adjusted) {
				if !slices.Contains(rows.Bounds(s), field) {
					fields = append(fields, rows.Field{Name: "adjusted", Text: "for " + p.Name + ", " + field.Text})
				}
			}
		}
	}
	return fields
}

func effort(r model.Result) string {
	covered := rows.Count(r.States, "state")
	if r.Scenario.Search.Random || r.Verdict == model.Sampled {
		covered = rows.Count(r.Runs, "schedule")
	}
	return fmt.Sprintf("%s, %s of the code, %s", covered, rows.Count(r.Executions, "run"), rows.Span(r.Elapsed.Round(time.Millisecond)))
}
