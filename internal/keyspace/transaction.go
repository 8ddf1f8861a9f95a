package keyspace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cachecheck/cachecheck/internal/resp"
)

// serve answers a request's commands. It queues transactions itself, because miniredis aborts
// them for errors that Redis reports only when the command runs.
func (e *execution) serve(commands [][]string) string {
	var replies strings.Builder
	var open *transaction
	for _, words := range commands {
		c := parse(words)
		var reply resp.Value
		switch rejection, rejected := e.admit(c); {
		case rejected:
			reply = rejection
			if open != nil {
				open.aborted = true
			}
		case open == nil && c.name == "MULTI":
			open, reply = &transaction{}, okReply
		case open == nil:
			reply = e.run(c)
		case c.name == "EXEC" || c.name == "DISCARD":
			open, reply = nil, e.finish(open, c.name)
		case c.name == "MULTI" || c.name == "WATCH":
			refuse("%s inside MULTI", c.name)
		default:
			open.queued = append(open.queued, c)
			reply = status("QUEUED")
		}
		replies.WriteString(reply.Encode())
	}
	if open != nil {
		refuse("MULTI without its EXEC")
	}
	return replies.String()
}

type transaction struct {
	queued  []call
	aborted bool
}

// admit makes the checks that come before a client's command is run or queued.
func (e *execution) admit(c call) (rejection resp.Value, rejected bool) {
	if !c.hasArity() {
		return c.arityError(), true
	}
	if e.request.Full && c.flags&grows != 0 {
		return e.outOfMemory(), true
	}
	return resp.Value{}, false
}

func (e *execution) outOfMemory() resp.Value {
	e.OutOfMemory = true
	return failure("OOM command not allowed when used memory > 'maxmemory'.")
}

func (e *execution) finish(t *transaction, ending string) resp.Value {
	dirty := e.dropWatches()
	switch {
	case ending == "DISCARD":
		return okReply
	case t.aborted:
		return failure("EXECABORT Transaction discarded because of previous errors.")
	case dirty:
		return resp.Value{Kind: resp.Array, Null: true}
	}
	replies := make([]resp.Value, len(t.queued))
	for i, c := range t.queued {
		replies[i] = e.run(c)
	}
	return array(replies...)
}

func (e *execution) withoutMulti(c call) resp.Value {
	return failure("ERR " + c.name + " without MULTI")
}

func (e *execution) watch(c call) resp.Value {
	for _, key := range c.args {
		w := Watch{Conn: e.request.Conn, Key: key}
		i, found := slices.BinarySearchFunc(e.State.Watches, w, func(a, b Watch) int {
			return cmp.Or(strings.Compare(a.Conn, b.Conn), strings.Compare(a.Key, b.Key))
		})
		if !found {
			e.State.Watches = slices.Insert(slices.Clone(e.State.Watches), i, w)
		}
	}
	return okReply
}

func (e *execution) unwatch(call) resp.Value {
	e.dropWatches()
	return okReply
}

// dropWatches forgets the connection's watches, and reports whether any was dirty.
func (e *execution) dropWatches() (dirty bool) {
	var others []Watch
	for _, w := range e.State.Watches {
		if w.Conn != e.request.Conn {
			others = append(others, w)
			continue
		}
		e.touch(w.Key)
		dirty = dirty || w.Dirty
	}
	e.State.Watches = others
	return dirty
}

// watched reports whether a write to key would dirty a watch.
func (e *execution) watched(key string) bool {
	return slices.ContainsFunc(e.State.Watches, func(w Watch) bool { return w.Key == key && !w.Dirty })
}

// guardWatches returns a function that dirties the watches on key if it has been written since.
func (e *execution) guardWatches(key string) func() {
	if !e.watched(key) {
		return func() {}
	}
	written := e.store.watchWrites(key)
	return func() {
		if written() {
			e.State.Watches = dirtied(e.State.Watches, key)
		}
	}
}

func dirtied(watches []Watch, key string) []Watch {
	watches = slices.Clone(watches)
	for i := range watches {
		watches[i].Dirty = watches[i].Dirty || watches[i].Key == key
	}
	return watches
}
