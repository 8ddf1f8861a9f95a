package report

import (
	"fmt"
	"strings"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/rows"
)

// mermaidSyntax is what Mermaid, HTML or a Markdown fence would take for its own.
const mermaidSyntax = "#;%$&<>`\\"

// Mermaid returns the trace as a sequence diagram, in a Markdown fence for a pull request.
func Mermaid(t *model.Trace) string {
	story := rows.Tell(t)
	d := diagram{all: "R,S"}
	d.WriteString("```mermaid\nsequenceDiagram\n")
	for _, instance := range story.Instances {
		d.say("participant I%d as instance %[1]d", instance)
	}
	d.say("participant R as Redis")
	d.say("participant S as source")
	if len(story.Instances) > 0 {
		d.all = fmt.Sprintf("I%d,S", story.Instances[0])
	}
	d.note(d.all, story.Opening())
	now := story.Time(story.Origin)
	lines := story.AllLines()
	for i, row := range story.Rows {
		if at := story.Time(row.Step.At); at != now && row.Polls == nil {
			d.note(d.all, "at "+at)
		}
		now = story.Time(row.Last().At)
		if row.Polls != nil {
			d.say("loop from %s to %s", story.Time(row.Step.At), now)
		}
		for _, line := range lines[i] {
			d.draw(line)
		}
		if row.Polls != nil {
			d.say("end")
		}
	}
	if t.Message != "" {
		d.say("rect rgba(220, 50, 50, 0.2)")
		d.note(d.all, strings.TrimPrefix(rows.Escape(t.Property)+": ", ": ")+rows.Escape(t.Message))
		d.say("end")
	}
	return d.String() + "```\n"
}

type diagram struct {
	strings.Builder
	all string // the first and last participants
}

func (d *diagram) say(format string, args ...any) { fmt.Fprintf(d, "    "+format+"\n", args...) }

func (d *diagram) note(over, text string) { d.say("Note over %s: %s", over, mermaidText(text)) }

func (d *diagram) draw(line rows.Line) {
	instance, peer := fmt.Sprintf("I%d", line.Instance), "R"
	if line.Source {
		peer = "S"
	}
	switch {
	case line.Instance == 0:
		d.note("R", line.Phrase())
	case line.Kind == rows.Arrival:
		d.say("%s-->>%s: %s", peer, instance, mermaidText(line.Phrase()))
	case line.Kind != rows.Exchange:
		d.note(instance, line.Phrase())
	case line.Mishap != "":
		d.say("%s-x%s: %s", instance, peer, mermaidText(line.Phrase()))
	default:
		d.say("%s->>%s: %s", instance, peer, mermaidText(line.Phrase()))
	}
}

// mermaidText wraps text, and spells Mermaid's syntax in it as entity codes.
func mermaidText(text string) string {
	var b strings.Builder
	for i, line := range wrap(text, 60, "") {
		if i > 0 {
			b.WriteString("<br/>")
		}
		for _, r := range line {
			if strings.ContainsRune(mermaidSyntax, r) {
				fmt.Fprintf(&b, "#%d;", r)
			} else {
				b.WriteRune(r)
			}
		}
	}
	return b.String()
}
