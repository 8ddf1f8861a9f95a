package page

import (
	"slices"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/rows"
)

// span is something that lasts from one line to another.
type span struct {
	Kind string `json:"kind"`
	// Lane is the place of an instance, from 1, or 0 for Redis and the source.
	Lane   int  `json:"lane"`
	Source bool `json:"source,omitempty"`
	// Slot sets apart the bars of calls that overlap in one instance.
	Slot int `json:"slot,omitempty"`
	From int `json:"from"`
	To   int `json:"to"`
	// Open says that the span had not ended when the trace did.
	Open bool `json:"open,omitempty"`
}

// begin adds a span that lasts to the end of the trace, unless it is ended. It returns its index.
func (v *timeline) begin(s span) int {
	s.To, s.Open = len(v.Lines), true
	v.Spans = append(v.Spans, s)
	return len(v.Spans) - 1
}

func (v *timeline) end(index, at int) { v.Spans[index].To, v.Spans[index].Open = at, false }

// addCalls draws a bar for each call, until it returns or its instance crashes.
func (v *timeline) addCalls(story *rows.Story) {
	type bar struct{ call, span int }
	running := map[int][]*bar{} // by lane and slot; nil for a free slot
	for i, s := range v.Steps {
		for at := s.From; at <= s.To; at++ {
			l := &v.Lines[at-1]
			bars := running[l.Lane]
			slot := slices.IndexFunc(bars, func(b *bar) bool { return b != nil && b.call == l.Call })
			switch {
			case l.Kind == rows.Call:
				if slot = slices.Index(bars, nil); slot < 0 {
					slot, bars = len(bars), append(bars, nil)
				}
				bars[slot] = &bar{l.Call, v.begin(span{Kind: "call", Lane: l.Lane, Slot: slot, From: at})}
			case l.Kind == rows.Return && slot >= 0:
				v.end(bars[slot].span, at)
				bars[slot] = nil
			case l.Kind == rows.Fault && story.Rows[i].Step.Kind == model.CrashStrikes:
				for _, b := range slices.DeleteFunc(bars, func(b *bar) bool { return b == nil }) {
					v.end(b.span, at)
				}
				bars = nil
			}
			for len(bars) > 0 && bars[len(bars)-1] == nil {
				bars = bars[:len(bars)-1]
			}
			l.Slot, running[l.Lane] = max(slot, 0), bars
			l.Beside = max(len(bars)-1-l.Slot, 0)
		}
	}
}

// shading says which shade a move begins or ends.
var shading = map[model.MoveKind]struct {
	kind         string
	begins, ends bool
}{
	model.PauseBegins:     {"pause", true, false},
	model.PauseEnds:       {"pause", false, true},
	model.CrashStrikes:    {"crash", true, true},
	model.OutageRefuses:   {"outage", true, false},
	model.OutageHangs:     {"outage", true, false},
	model.OutageEnds:      {"outage", false, true},
	model.OutageEndsEmpty: {"outage", false, true},
	model.ReplicaStalls:   {"stall", true, false},
	model.FailOver:        {"stall", false, true},
}

// addShades covers the lane that a pause, crash, outage or stalled replica affects.
func (v *timeline) addShades(story *rows.Story) {
	open := map[span]int{}
	for i, row := range story.Rows {
		move, at := shading[row.Step.Kind], v.Steps[i].main
		shade := span{Kind: move.kind, Lane: v.laneOf(row.Step.Instance)}
		finish := func(shade span) {
			if index, ok := open[shade]; ok {
				v.end(index, at)
				delete(open, shade)
			}
		}
		if move.begins {
			open[shade] = v.begin(span{Kind: shade.Kind, Lane: shade.Lane, From: at})
		}
		if move.ends {
			finish(shade)
		}
		if row.Step.Kind == model.CrashStrikes {
			finish(span{Kind: "pause", Lane: shade.Lane})
		}
	}
}

// addFlights joins each request to its delayed answer, from the line after the request.
func (v *timeline) addFlights(story *rows.Story) {
	sent := map[*model.Step]int{}
	for i, row := range story.Rows {
		sent[row.Step] = v.Steps[i].main
		if from, ok := sent[row.Request]; ok && row.Polls == nil {
			v.Spans = append(v.Spans, span{Kind: "flight", Source: len(row.Request.Commands) == 0, From: from + 1, To: v.Steps[i].main})
		}
	}
}
