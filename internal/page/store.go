package page

import (
	"slices"
	"time"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/rows"
)

// maxTracks bounds the keys, and the rows, that the diagram follows. The side panel has them all.
const maxTracks = 4

// store is the history of Redis or of the source: a track for each key or row.
type store struct {
	Tracks []string `json:"tracks,omitempty"`
	Boxes  []box    `json:"boxes,omitempty"`
	// More says that some keys or rows have no track.
	More bool `json:"more,omitempty"`
}

// box is the stretch over which a key or row keeps one value and one expiry.
type box struct {
	Track int    `json:"track"`
	Value string `json:"value"`
	Note  string `json:"note,omitempty"`
	Lock  bool   `json:"lock,omitempty"`
	From  int    `json:"from"`
	To    int    `json:"to"`
}

// holding is what a key or row holds at one time.
type holding struct {
	name, value string
	expires     time.Duration
	key, lock   bool
}

func keyHoldings(story *rows.Story, state *model.Snapshot) []holding {
	var held []holding
	for _, k := range state.Keys {
		e := story.KeyEntry(k, 0)
		held = append(held, holding{e.Name, e.Value, k.Expires, true, k.Lock})
	}
	return held
}

func rowHoldings(story *rows.Story, state *model.Snapshot) []holding {
	var held []holding
	for _, r := range state.Rows {
		e := story.RowEntry(r)
		held = append(held, holding{name: e.Name, value: e.Value})
	}
	return held
}

func newStore(story *rows.Story, steps []step, holdings func(*rows.Story, *model.Snapshot) []holding) store {
	var st store
	var boxes map[holding]int
	show := func(state *model.Snapshot, now time.Duration, from, to int) {
		before := boxes
		boxes = map[holding]int{}
		for _, index := range before {
			st.Boxes[index].To = from - 1
		}
		for _, h := range holdings(story, state) {
			index, kept := before[h]
			if !kept {
				track, ok := st.track(h.name)
				if !ok {
					continue
				}
				index = len(st.Boxes)
				st.Boxes = append(st.Boxes, box{Track: track, Value: h.value, Note: h.note(now), Lock: h.lock, From: from})
			}
			boxes[h], st.Boxes[index].To = index, to
		}
	}
	show(story.Initial, story.Origin, 0, 0)
	for i, row := range story.Rows {
		show(row.State, row.Step.At, steps[i].main, steps[i].To)
	}
	return st
}

func (st *store) track(name string) (int, bool) {
	if i := slices.Index(st.Tracks, name); i >= 0 {
		return i, true
	}
	if len(st.Tracks) == maxTracks {
		st.More = true
		return 0, false
	}
	st.Tracks = append(st.Tracks, name)
	return len(st.Tracks) - 1, true
}

func (h holding) note(now time.Duration) string {
	switch {
	case !h.key:
		return ""
	case h.expires == 0:
		return "no TTL"
	case h.lock:
		return "lease " + rows.Span(h.expires-now)
	default:
		return "TTL " + rows.Span(h.expires-now)
	}
}
