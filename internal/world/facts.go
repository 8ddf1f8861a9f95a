package world

import (
	"fmt"
	"time"

	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/digest"
	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/keyspace"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/monitor"
)

// fact is an event in a few words, which describe spells out only if the monitor has not seen it.
type fact struct {
	kind                      model.EventKind
	role                      model.Role
	settled, expires, lasting bool
	alarmed                   bool
	subject                   int32  // a row, or a Redis key's number
	history                   uint32 // of that row
	payload                   uint32 // a return's number
}

func (f *fact) appendTo(sum digest.Sum) digest.Sum {
	flags := uint32(f.kind)<<12 | uint32(f.role)<<4 | bit(f.alarmed)<<3 | bit(f.settled)<<2 | bit(f.expires)<<1 | bit(f.lasting)
	return sum.Word(pair(flags, f.payload)).Word(pair(uint32(f.subject), f.history))
}

// facts numbers the texts that facts refer to.
type facts struct {
	keys          []key
	keyNumbers    map[string]int32
	returns       []instance.Return
	returnNumbers map[instance.Return]uint32
}

type key struct {
	name   string
	number int32
	lock   bool
}

func (w *World) keyNumber(name string) int32 {
	number, known := w.keyNumbers[name]
	if !known {
		if w.keyNumbers == nil {
			w.keyNumbers = map[string]int32{}
		}
		number = int32(len(w.keys))
		w.keyNumbers[name] = number
		w.keys = append(w.keys, key{name, number, keyspace.Match(w.Scenario.LockPattern, name)})
	}
	return number
}

func (w *World) isLock(s *State, entry int) bool { return w.shapeOf(s.redis.Content).keys[entry].lock }

// returnNumber counts from 1.
func (w *World) returnNumber(r instance.Return) uint32 {
	r.Slot = 0
	number := w.returnNumbers[r]
	if number == 0 {
		if w.returnNumbers == nil {
			w.returnNumbers = map[instance.Return]uint32{}
		}
		w.returns = append(w.returns, r)
		number = uint32(len(w.returns))
		w.returnNumbers[r] = number
	}
	return number
}

func (w *World) describe(f fact) model.Event {
	e := model.Event{Kind: f.kind, Role: f.role, Settled: f.settled, Expires: f.expires, Lasting: f.lasting, Version: -1, Oldest: -1}
	if f.alarmed {
		e.Kind = model.Alarmed
	}
	if f.payload != 0 {
		r := w.returns[f.payload-1]
		e.Value, e.Absent, e.Err, e.ContextErr, e.ContextEnded = r.Value, r.Absent, r.Err, r.ContextErr, r.ContextEnded
	}
	if f.kind >= model.Created {
		if f.kind != model.Closed && f.subject >= 0 {
			e.Key, e.Lock = w.keys[f.subject].name, w.keys[f.subject].lock
		}
		return e
	}
	h := w.histories[f.history]
	e.Key, e.First, e.Current = w.rowNames[f.subject].String(), f.subject == 0, h.row.Version
	if f.kind == model.Loading || f.kind == model.Stored {
		e.Value, e.Absent = h.content().value, h.content().absent
	}
	if e.Value != "" || e.Absent {
		e.Version, e.Oldest = h.versionsOf(content{e.Value, e.Absent})
	}
	if owner, known := w.owners[e.Value]; known {
		e.Owner = w.rowNames[owner].String()
	}
	return e
}

// emit shows the properties a fact about a call, or about no call if number is 0.
func (w *World) emit(s *State, number int32, f fact) {
	if f.role, f.settled = w.role(number), s.settled; f.role == model.Warmer {
		f.role, number = model.Background, 0 // such as a worker that the first call starts
	}
	if s.phase != setup {
		w.observe(s, number, monitor.All, f)
	}
}

// justPast is how long after its delay an alarm rings.
const justPast = time.Nanosecond

func (w *World) observe(s *State, number, property int32, f fact) {
	var none monitor.Memory
	own := &none
	if number != 0 {
		own = &s.calls[number-1].memory
	}
	question := f.appendTo(memoKey(uint32(s.memory), uint32(*own)).Word(uint64(property)))
	out := w.outcomes.get(question)
	if out == nil {
		w.mu.Lock()
		out = w.monitor.Observe(s.memory, *own, property, f)
		w.mu.Unlock()
		w.outcomes.put(question, out)
	}
	if out.Shared != s.memory {
		s.speak(number)
	}
	s.memory, *own = out.Shared, out.Call
	if len(out.Alarms) > 0 && w.timeless(s) {
		s.halt(Halt{Err: errTimed})
	}
	for _, a := range out.Alarms {
		set := alarm{fact: f, property: a.Property, left: max(a.After, 0) + justPast}
		if set.fact.alarmed = true; a.OfCall {
			set.call = number
		} else {
			s.speak(number)
		}
		s.alarms = append(s.alarms, set)
	}
	if out.Violation != nil {
		s.halt(Halt{Violation: out.Violation})
	}
}

// ending is a return, as the properties see it.
type ending struct {
	number uint32
	stored bool // the source has held the value
}

func (w *World) endingOf(p *part, h *history, r instance.Return) ending {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !p.role.Reads() {
		r.Value, r.Absent = p.payload.Data, p.role == model.Deleter
	}
	version, _ := h.versionsOf(content{r.Value, r.Absent})
	return ending{w.returnNumber(r), version >= 0}
}

// finish is the return of a call: the i-th of an edge.
func (w *World) finish(s *State, number int32, e *behaviour.Edge, i int) {
	p, r := w.part(number), &e.Returns[i]
	h := s.rows[p.row]
	if w.recorder != nil {
		w.recorder.returned(s.calls[number-1].instance, number, w.caller(number), r)
	}
	key := memoKey(e.ID, uint32(i)).Word(pair(p.payload.ID, h.id))
	end := w.endings.get(key)
	if end.number == 0 {
		end = w.endingOf(p, h, *r)
		w.endings.put(key, end)
	}
	w.emit(s, number, fact{kind: model.Returned, subject: p.row, history: h.id, payload: end.number})
	s.endCall(number)
	if !p.role.Reads() || r.Err != "" || p.role == model.Warmer {
		return
	}
	if w.Read = true; !end.stored {
		what := fmt.Sprintf("%.100q", r.Value)
		if r.Absent {
			what = "ErrNotFound"
		}
		s.violate(StoredValues, fmt.Sprintf("a read of %s returned %s, which the source never held for it", w.rowNames[p.row], what),
			"Look for a lock token, marker or encoded entry that is returned as the value, a key shared by two rows, "+
				"or a write that reaches the cache before the source.")
	}
}
