package burstplan

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/cachecheck/cachecheck/internal/rows"
	"github.com/cachecheck/cachecheck/realredis"
)

// Summary says in one line what the bursts had in common.
func (r Report) Summary() string {
	state := "cold"
	if r.Expired {
		state = "just-expired"
	}
	parts := []string{rows.Count(r.Callers, "caller"), rows.Count(r.Keys, state+" key"),
		fmt.Sprintf("%d ms %s loads", realredis.DefaultLoadTime.Milliseconds(), r.Source)}
	if r.Inject != "" {
		parts = append(parts, "with "+r.Inject)
	}
	return strings.Join(parts, ", ")
}

// PoolWait is the mean time that a caller waited for connections, to Redis and to the source.
func (r Report) PoolWait(run Run) Millis {
	return (run.RedisPoolWait + run.SourcePoolWait) / Millis(r.Callers)
}

// Notes has a line for each run in which callers failed or crashed.
func (r Report) Notes() []string {
	var notes []string
	for _, run := range r.Runs {
		name := run.Strategy + " on " + rows.Count(run.Instances, "instance")
		if run.Crashed > 0 {
			notes = append(notes, fmt.Sprintf("%s: %s died in the crash", name, rows.Count(run.Crashed, "caller")))
		}
		if run.Errors > 0 {
			notes = append(notes, fmt.Sprintf("%s, first error:\n  %s", name, rows.Escape(run.FirstError)))
		}
	}
	return notes
}

// WriteText writes the report as a table that fits 80 columns.
func (r Report) WriteText(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\n", r.Summary())
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "strategy\tinstances\tloads\tp50\tp95\tp99\terrors\tcommands\twait")
	for _, run := range r.Runs {
		fmt.Fprintf(table, "%s\t%d\t%d\t%v\t%v\t%v\t%d\t%d\t%v\n",
			run.Strategy, run.Instances, run.Loads, run.P50, run.P95, run.P99, run.Errors, run.Commands, r.PoolWait(run))
	}
	_ = table.Flush() // a Builder takes every write
	fmt.Fprintln(&text, "\nTimes are in ms. wait is a caller's mean wait for pooled connections.")
	for _, note := range r.Notes() {
		fmt.Fprintln(&text, note)
	}
	_, err := io.WriteString(w, text.String())
	return err
}
