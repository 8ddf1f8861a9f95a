package world

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/model"
)

// source is the database's side of the world.
type source struct {
	rowNames  []rowName
	rowIndex  map[rowName]int32
	owners    map[string]int32 // the row that each value is for
	histories []*history
}

type rowName struct{ tenant, identity, key string }

func (n rowName) String() string {
	return strings.Join(slices.DeleteFunc([]string{n.tenant, n.identity, n.key}, func(s string) bool { return s == "" }), "/")
}

// history is every version of one row so far. It is interned.
type history struct {
	id       uint32
	previous *history
	// row answers a load, with the current value and version.
	row  *behaviour.Payload
	next map[content]*history
}

type content struct {
	value  string
	absent bool
}

func (h *history) content() content { return content{h.row.Data, h.row.Kind == instance.Missing} }

func (w *World) nameRows() {
	numbered := func(prefix string, n int) []string {
		names := make([]string, max(n, 1))
		for i := range n {
			names[i] = prefix + strconv.Itoa(i+1)
		}
		return names
	}
	keys := numbered("k", w.Scenario.Keys)
	if len(keys) == 1 {
		keys[0] = "k"
	}
	w.rowIndex, w.owners = map[rowName]int32{}, map[string]int32{}
	for _, key := range keys {
		for _, identity := range numbered("user", w.Scenario.Identities) {
			for _, tenant := range numbered("tenant", w.Scenario.Tenants) {
				w.rowIndex[rowName{tenant, identity, key}] = int32(len(w.rowNames))
				w.rowNames = append(w.rowNames, rowName{tenant, identity, key})
			}
		}
	}
	for row := range w.rowNames {
		if w.Scenario.Absent {
			w.newHistory(nil, content{absent: true}, 0)
		} else {
			w.newHistory(nil, content{value: w.newValue(row, 0)}, 1)
		}
	}
}

// newValue returns the value that the n-th writer stores in a row; the 0th was there at the start.
func (w *World) newValue(row, n int) string {
	value := "v" + strconv.Itoa(n)
	if len(w.rowNames) > 1 {
		value = w.rowNames[row].String() + ":" + value
	}
	w.owners[value] = int32(row)
	return value
}

func (w *World) newHistory(previous *history, c content, version int64) *history {
	row := instance.Payload{Kind: instance.Reply, Data: c.value, Version: version}
	if c.absent {
		row.Kind = instance.Missing
	}
	h := &history{uint32(len(w.histories)), previous, w.Trie.Intern(row), map[content]*history{}}
	w.histories = append(w.histories, h)
	return h
}

// commit is the effect of a store or a deletion.
type commit struct {
	to     *history
	answer *behaviour.Payload
}

func (w *World) newCommit(h *history, c content) commit {
	w.mu.Lock()
	defer w.mu.Unlock()
	if h.next[c] == nil {
		h.next[c] = w.newHistory(h, c, h.row.Version+1)
	}
	return commit{h.next[c], w.Trie.Intern(instance.Payload{Kind: instance.Reply, Data: c.value, Version: h.row.Version + 1})}
}

// versionsOf returns the newest and oldest versions with this content, or -1.
func (h *history) versionsOf(c content) (newest, oldest int64) {
	newest, oldest = -1, -1
	for ; h != nil; h = h.previous {
		if h.content() == c {
			newest, oldest = max(newest, h.row.Version), h.row.Version
		}
	}
	return newest, oldest
}

func (w *World) rowOf(op *behaviour.Op) (int32, bool) {
	name := rowName{op.Tenant, op.Identity, op.Key}
	if len(w.rowNames) == 1 {
		return 0, name == w.rowNames[0]
	}
	row, ok := w.rowIndex[name]
	return row, ok
}

// askSource runs a load, store or deletion, or the fault that takes its place.
func (w *World) askSource(s *State, f *flight, kind model.MoveKind) {
	row, ok := w.rowOf(f.op)
	if !ok {
		asked := rowName{f.op.Tenant, f.op.Identity, f.op.Key}
		s.unsupported(fmt.Sprintf("the source has no row %q; give it the key, and a context with the values, that the call was given", asked), f.op.Site)
		return
	}
	h := s.rows[row]
	if f.op.Kind == instance.Load {
		if kind == model.LoadLagging {
			h = h.previous
		}
		f.answer, f.due = h.row, w.Scenario.LoadTime
		if w.Scenario.WithholdLoad && row == 0 {
			f.due = w.Scenario.CallDeadline
		}
		if s.phase == setup || w.timeless(s) {
			f.due = 0
		}
		w.emit(s, f.call, fact{kind: model.Loading, subject: row, history: h.id})
	} else if kind != model.FailSource {
		c := w.commits.get(memoKey(h.id, f.op.Meaning))
		if c.to == nil {
			c = w.newCommit(h, content{f.op.Value, f.op.Kind == instance.Delete})
			w.commits.put(memoKey(h.id, f.op.Meaning), c)
		}
		s.speak(f.call)
		s.rows[row], f.answer = c.to, c.answer
		w.emit(s, f.call, fact{kind: model.Stored, subject: row, history: c.to.id})
	}
	if kind == model.FailSource || kind == model.CommitAndFail {
		f.answer = w.signals[instance.Fail]
	}
}
