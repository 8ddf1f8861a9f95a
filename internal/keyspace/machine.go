package keyspace

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cachecheck/cachecheck/internal/keyspace/luavm"
	"github.com/cachecheck/cachecheck/internal/resp"
)

// Machine executes requests. It is not safe for concurrent use.
type Machine struct {
	store   *store
	lua     *luavm.VM                // made for the first script
	scripts map[string]*luavm.Script // by body
	touched map[string]bool          // by the request in progress
}

// NewMachine returns a machine, which opens no socket and keeps no goroutine.
func NewMachine() *Machine {
	return &Machine{store: newStore(), scripts: map[string]*luavm.Script{}, touched: map[string]bool{}}
}

// Close releases the machine.
func (m *Machine) Close() {
	m.store.close()
	m.closeLua()
}

// Exec returns what Redis does with r in state s. It depends on nothing else, and leaves s as it is.
func (m *Machine) Exec(s State, r Request) (result Result) {
	e := &execution{Machine: m, request: r, Result: Result{State: s}}
	defer func() {
		if cause := recover(); cause != nil {
			e.Unsupported = explain(cause)
			m.closeLua()
			m.store = newStore() // after a crash, the old one may still hold its lock
		}
		slices.Sort(e.Touched)
		result = e.Result
	}()
	m.store.reset()
	clear(m.touched)
	e.Reply = e.serve(r.Commands)
	e.commit()
	return e.Result
}

// Drop returns s after key expires or is evicted.
func Drop(s State, key string) State {
	i, found := s.find(key)
	if !found {
		return s
	}
	s.Entries = slices.Delete(slices.Clone(s.Entries), i, i+1)
	s.Watches = dirtied(s.Watches, key)
	return s
}

func (s State) find(key string) (index int, found bool) {
	return slices.BinarySearchFunc(s.Entries, key, func(e Entry, key string) int { return strings.Compare(e.Key, key) })
}

// unsupported is the panic that abandons a request which the model cannot answer.
type unsupported string

func refuse(format string, args ...any) { panic(unsupported(fmt.Sprintf(format, args...))) }

// explain returns the text of Result.Unsupported for a panic.
func explain(cause any) string {
	if name, ok := cause.(unsupported); ok {
		return string(name)
	}
	return fmt.Sprintf("a command that crashes the model (%v)", cause)
}

// execution is one request in progress. Its State.Entries are the old ones until commit.
type execution struct {
	*Machine
	Result
	request Request
	written []string // the keys given to commands that may write
}

// touch copies a key into the store when the request first names it.
func (e *execution) touch(key string) {
	if e.touched[key] {
		return
	}
	e.touched[key] = true
	e.Touched = append(e.Touched, key)
	if i, found := e.State.find(key); found {
		e.store.load(e.State.Entries[i])
	}
}

// commit copies the written keys out of the store.
func (e *execution) commit() {
	if len(e.written) == 0 {
		return
	}
	slices.Sort(e.written)
	e.State.Entries = slices.Clone(e.State.Entries)
	for _, key := range slices.Compact(e.written) {
		i, existed := e.State.find(key)
		switch entry, exists := e.store.entry(key); {
		case exists && existed:
			e.State.Entries[i] = entry
		case exists:
			e.State.Entries = slices.Insert(e.State.Entries, i, entry)
		case existed:
			e.State.Entries = slices.Delete(e.State.Entries, i, i+1)
		}
	}
}

var okReply = status("OK")

func status(text string) resp.Value  { return resp.Value{Kind: resp.Status, Text: text} }
func failure(text string) resp.Value { return resp.Value{Kind: resp.Error, Text: text} }
func bulk(text string) resp.Value    { return resp.Value{Kind: resp.Bulk, Text: text} }
func integer(n int64) resp.Value {
	return resp.Value{Kind: resp.Integer, Text: strconv.FormatInt(n, 10)}
}
func array(items ...resp.Value) resp.Value {
	return resp.Value{Kind: resp.Array, Items: items}
}
