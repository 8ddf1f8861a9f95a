package rows

import (
	"strings"
	"time"

	"github.com/cachecheck/cachecheck/internal/model"
)

// Entry is a Redis key or a row of the source, spelled out.
type Entry struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Note is a key's time to live, or a row's version.
	Note string `json:"note,omitempty"`
	// Change is "new", "changed" or "gone" if the row of the story did that.
	Change string `json:"change,omitempty"`
}

func (e Entry) String() string {
	if e.Note == "" {
		return e.Name + " = " + e.Value
	}
	return e.Name + " = " + e.Value + " (" + e.Note + ")"
}

// KeyEntry spells a Redis key as it is at an instant.
func (sp *Speller) KeyEntry(k model.Key, now time.Duration) Entry {
	e := Entry{Name: sp.Word(k.Name), Value: sp.Words(k.Items), Note: "no TTL"}
	if k.Type != "string" {
		e.Value = Escape(k.Type) + " [" + e.Value + "]"
	}
	if k.Expires != 0 {
		e.Note = Span(k.Expires-now) + " left"
	}
	return e
}

// RowEntry spells a row of the source.
func (sp *Speller) RowEntry(r model.Row) Entry {
	e := Entry{Name: sp.Word(model.Text(r.Name)), Value: sp.Word(r.Value)}
	if r.Absent {
		e.Value = "(absent)"
	}
	return e
}

// StateAfter spells Redis and the source in full after row i, with what the row changed.
func (st *Story) StateAfter(i int) (keys, sourceRows []Entry) {
	before, after := st.Initial, st.Rows[i].State
	if i > 0 {
		before = st.Rows[i-1].State
	}
	full := st.Full()
	key := func(k model.Key) Entry { return full.KeyEntry(k, st.Rows[i].Last().At) }
	return changes(before.Keys, after.Keys, key), changes(before.Rows, after.Rows, full.RowEntry)
}

func changes[T any](before, after []T, spell func(T) Entry) []Entry {
	old := map[string]Entry{}
	for _, item := range before {
		e := spell(item)
		old[e.Name] = e
	}
	entries := []Entry{}
	for _, item := range after {
		e := spell(item)
		if was, existed := old[e.Name]; !existed {
			e.Change = "new"
		} else if was != e {
			e.Change = "changed"
		}
		delete(old, e.Name)
		entries = append(entries, e)
	}
	for _, item := range before {
		if e, gone := old[spell(item).Name]; gone {
			entries = append(entries, Entry{Name: e.Name, Value: e.Value, Change: "gone"})
		}
	}
	return entries
}

// Code is the code behind a row.
type Code struct {
	Site   string   `json:"site,omitempty"`
	Source string   `json:"source,omitempty"`
	Script []string `json:"script,omitempty"` // the lines of the Lua that it runs
}

// Code returns the code behind a row.
func (sp *Speller) Code(r Row) Code {
	s := r.Subject()
	code := Code{Site: Escape(s.Site), Source: Escape(strings.TrimSpace(string(s.Source)))}
	for _, command := range s.Commands {
		body, _ := sp.script(command)
		for line := range strings.Lines(strings.Trim(body, "\r\n")) {
			code.Script = append(code.Script, Escape(strings.ReplaceAll(strings.TrimRight(line, " \t\r\n"), "\t", "  ")))
		}
	}
	return code
}
