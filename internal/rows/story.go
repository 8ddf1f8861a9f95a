package rows

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cachecheck/cachecheck/internal/model"
)

// Story is a trace made ready to show. All the text that it gives is escaped.
type Story struct {
	*Speller
	Trace *model.Trace
	Rows  []Row
	// Instances lists, in order, the instances that act.
	Instances []int
	// Initial is Redis and the source before the first row.
	Initial *model.Snapshot
	// Origin is the end of the set-up, from which times are shown.
	Origin time.Duration
}

// Tell folds a trace and prepares its words.
func Tell(t *model.Trace) *Story {
	st := &Story{Speller: newSpeller(t), Trace: t, Rows: Fold(t), Initial: initialState(t)}
	setup := setupLength(t)
	if setup > 0 {
		st.Origin = t.Steps[setup-1].At
	}
	acting := map[int]bool{}
	for _, s := range t.Steps[setup:] {
		acting[s.Instance] = true
		for _, r := range s.Returns {
			acting[r.Instance] = true
		}
	}
	delete(acting, 0)
	st.Instances = slices.Sorted(maps.Keys(acting))
	return st
}

// Time spells an instant of the trace.
func (st *Story) Time(at time.Duration) string { return Span(at - st.Origin) }

// Span spells a duration, no finer than a reader needs.
func Span(d time.Duration) string {
	switch {
	case d.Abs() < time.Millisecond:
		return d.String()
	case d.Abs() < time.Second:
		return d.Round(100 * time.Microsecond).String()
	case d.Abs() < 10*time.Minute:
		return fmt.Sprintf("%gs", float64(d.Round(time.Millisecond).Milliseconds())/1000)
	default:
		return d.Round(time.Second).String()
	}
}

// Subject names what was checked: the strategy or test, and the race.
func Subject(t *model.Trace) string {
	subject := Escape(cmp.Or(t.Strategy, t.Test, "the code"))
	if t.Scenario.Name != "" {
		subject += " under " + Escape(t.Scenario.Name)
	}
	return subject
}

// Opening says in one sentence where the set-up left Redis and the source.
func (st *Story) Opening() string {
	when := "At the start"
	if setup := st.Trace.Steps[:setupLength(st.Trace)]; slices.ContainsFunc(setup, func(s model.Step) bool { return len(s.Returns) > 0 }) {
		when = "After the warm-up"
	}
	keys := list(st.Speller, st.Initial.Keys, ", ", func(k model.Key) string { return st.KeyEntry(k, st.Origin).String() })
	rows := list(st.Speller, st.Initial.Rows, ", ", func(r model.Row) string { return st.RowEntry(r).String() })
	return fmt.Sprintf("%s, Redis has %s and the source has %s.", when, cmp.Or(keys, "no keys"), cmp.Or(rows, "no rows"))
}

// Count spells a number of things: "1 reader", "2,000 readers".
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	digits := fmt.Sprint(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits + " " + noun + "s"
}
