package page

import (
	"cmp"
	"slices"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/rows"
)

// timeline is a trace laid out on a grid, whose lines count from 1. Line 0 is the initial state.
type timeline struct {
	Title    string       `json:"title"`
	Property string       `json:"property"`
	Message  string       `json:"message"`
	Advice   string       `json:"advice"`
	Bounds   []rows.Field `json:"bounds"`

	Instances []int  `json:"instances"`
	Steps     []step `json:"steps"`
	Lines     []line `json:"lines"`
	Spans     []span `json:"spans"`
	Redis     store  `json:"redis"`
	Source    store  `json:"source"`
}

// step is a row of the story, with what the side panel shows for it.
type step struct {
	rows.Code
	Time    string       `json:"time"`
	Until   string       `json:"until,omitempty"`
	From    int          `json:"from"`
	To      int          `json:"to"`
	Phrases []string     `json:"phrases"`
	Keys    []rows.Entry `json:"keys"`
	Rows    []rows.Entry `json:"rows"`

	main int // the line at which the step's effects show
}

type line struct {
	Kind rows.Kind `json:"kind"`
	// Lane is the place of the instance, from 1; 0 for Redis or time.
	Lane    int    `json:"lane"`
	Slot    int    `json:"slot,omitempty"`   // of the call's bar
	Beside  int    `json:"beside,omitempty"` // bars to the right of the call's
	Call    int    `json:"-"`
	Text    string `json:"text"`
	Answer  string `json:"answer,omitempty"`
	Note    string `json:"note,omitempty"`
	Site    string `json:"site,omitempty"`
	Source  bool   `json:"source,omitempty"`
	Pending bool   `json:"pending,omitempty"`
	Mishap  bool   `json:"mishap,omitempty"`
	Count   int    `json:"count,omitempty"`
}

func newTimeline(t *model.Trace) timeline {
	story := rows.Tell(t)
	v := timeline{
		Title:    cmp.Or(rows.Escape(t.Property), "No verdict") + ": " + rows.Subject(t),
		Property: rows.Escape(t.Property), Message: rows.Escape(t.Message), Advice: rows.Escape(t.Advice),
		Bounds: rows.Bounds(t.Scenario), Instances: story.Instances,
	}
	full := story.Full()
	for i, lines := range story.AllLines() {
		row := story.Rows[i]
		s := step{Code: story.Code(row), Time: story.Time(row.Step.At), From: len(v.Lines) + 1}
		if row.Polls != nil {
			s.Until = story.Time(row.Last().At)
		}
		s.Keys, s.Rows = story.StateAfter(i)
		for _, l := range full.Lines(row) {
			s.Phrases = append(s.Phrases, l.Phrase())
		}
		for _, l := range lines {
			v.Lines = append(v.Lines, line{
				Kind: l.Kind, Lane: v.laneOf(l.Instance), Call: l.Call, Text: l.Text, Answer: l.Answer, Note: l.Note(),
				Site: l.Site, Source: l.Source, Pending: l.Pending, Mishap: l.Mishap != "", Count: l.Count,
			})
		}
		s.To = len(v.Lines)
		s.main = max(s.From, s.To-len(row.Returns()))
		v.Steps = append(v.Steps, s)
	}
	v.addCalls(story)
	v.addShades(story)
	v.addFlights(story)
	v.Redis = newStore(story, v.Steps, keyHoldings)
	v.Source = newStore(story, v.Steps, rowHoldings)
	return v
}

func (v *timeline) laneOf(instance int) int {
	if i, found := slices.BinarySearch(v.Instances, instance); found {
		return i + 1
	}
	return 0
}
