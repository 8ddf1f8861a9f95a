package world

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/store"
)

// recorder writes down each move and its effects.
type recorder struct {
	steps      []model.Step
	step       *model.Step
	last       *model.Snapshot
	atSettling []model.Key
	files      map[string][]string
}

// Record makes the world write down the one schedule that it goes on to run.
func (w *World) Record() { w.recorder = &recorder{files: map[string][]string{}} }

// Steps returns the steps recorded so far.
func (w *World) Steps() []model.Step { return w.recorder.steps }

// Trace returns the recorded schedule, which ended in s.
func (w *World) Trace(s *State) *model.Trace {
	t := &model.Trace{Scenario: *w.Scenario, BySeat: w.BySeat, ScriptCache: w.Trie.ScriptCache, Steps: w.recorder.steps}
	switch {
	case s.Halt == nil:
	case s.Halt.Violation != nil:
		v := s.Halt.Violation
		t.Property, t.Message, t.Advice = v.Property, model.Text(v.Message+w.outlasting(s)), v.Advice
	case s.Halt.Failure != nil:
		t.Message = model.Text(s.Halt.Failure.Error())
	}
	return t
}

// outlasting names the key whose TTL may be all that keeps a settled probe from passing: the one
// with the value that it returned, or a lock if it returned none.
func (w *World) outlasting(s *State) string {
	if !s.settled || s.probes == 0 || s.phase == closed {
		return ""
	}
	value := ""
	if returns := w.recorder.step.Returns; len(returns) > 0 {
		value = string(returns[0].Value)
	}
	for _, k := range w.recorder.atSettling {
		holdsValue := slices.ContainsFunc(k.Items, func(item model.Text) bool { return strings.Contains(string(item), value) })
		if k.Expires > s.now && (value != "" && holdsValue || value == "" && k.Lock) {
			return fmt.Sprintf("; the key %q has %v to live, which outlasts the settle time (Scenario.Settle, %v)",
				k.Name, (k.Expires - s.now).Round(time.Millisecond), w.Scenario.Settle)
		}
	}
	return ""
}

func (w *World) beginStep(s *State, m model.Move) {
	r := w.recorder
	r.steps = append(r.steps, model.Step{Move: m, Setup: s.phase == setup})
	r.step = &r.steps[len(r.steps)-1]
	if m.Call != 0 || m.Op != 0 {
		r.step.Caller = w.caller(int32(m.Call))
	}
	switch {
	case m.Op != 0:
		r.about(s.flights[w.flightOf(s, m)].op)
	case m.Kind == model.ExecuteLate:
		r.about(s.late[m.Index].op)
		r.step.Caller = w.caller(s.late[m.Index].call)
	case m.Kind == model.EvictKey, m.Kind == model.LoseLockKey:
		r.words(s.redis.Entries[m.Index].Key)
	case m.Kind == model.Start:
		switch p := w.part(int32(m.Call)); p.role {
		case model.Writer:
			r.words("Put", w.rowNames[p.row].String(), p.payload.Data)
		case model.Deleter:
			r.words("Delete", w.rowNames[p.row].String())
		default:
			r.words("Get", w.rowNames[p.row].String())
		}
	}
}

func (w *World) endStep(s *State) {
	r := w.recorder
	r.step.At = s.now
	if now := w.snapshot(s); !reflect.DeepEqual(now, r.last) {
		r.step.State, r.last = now, now
	}
}

func (w *World) snapshot(s *State) *model.Snapshot {
	snap := &model.Snapshot{Keys: []model.Key{}}
	for i, e := range s.redis.Entries {
		k := model.Key{Name: model.Text(e.Key), Type: e.Type, Items: model.Convert[model.Text](e.Items), Lock: w.isLock(s, i)}
		if life := s.redis.Life[i]; life > 0 {
			k.Expires = s.now + life - store.Grace
		}
		snap.Keys = append(snap.Keys, k)
	}
	for i, h := range s.rows {
		snap.Rows = append(snap.Rows, model.Row{
			Name: w.rowNames[i].String(), Value: model.Text(h.row.Data), Version: h.row.Version, Absent: h.content().absent,
		})
	}
	return snap
}

func (r *recorder) words(words ...string) { r.step.Words = model.Convert[model.Text](words) }

func (r *recorder) about(op *behaviour.Op) {
	r.step.Site, r.step.Source = instance.ShortSite(op.Site), model.Text(r.sourceLine(op.Site))
	row := rowName{op.Tenant, op.Identity, op.Key}.String()
	switch op.Kind {
	case instance.Load:
		r.words("load", row)
	case instance.Store:
		r.words("store", row, op.Value)
	case instance.Delete:
		r.words("delete", row)
	default:
		for _, command := range op.Commands {
			r.step.Commands = append(r.step.Commands, model.Convert[model.Text](command))
		}
	}
}

// sourceLine returns the text at a site, if its file is at hand.
func (r *recorder) sourceLine(site string) string {
	colon := strings.LastIndexByte(site, ':')
	if colon < 0 {
		return ""
	}
	file := site[:colon]
	if r.files[file] == nil {
		text, _ := os.ReadFile(file) // an installed binary has no source
		r.files[file] = strings.Split(string(text), "\n")
	}
	if line, _ := strconv.Atoi(site[colon+1:]); line >= 1 && line <= len(r.files[file]) {
		return strings.TrimSpace(r.files[file][line-1])
	}
	return ""
}

func (r *recorder) executed(req *store.Request, t *store.Transition) {
	r.step.Reply, r.step.Conn, r.step.Clocked = model.Text(t.Reply), req.Conn, t.ReadsTTL || t.ReadsClock
	if len(t.Published) > 0 {
		for _, sub := range req.Subscribers {
			r.step.Subscribers = append(r.step.Subscribers, model.Subscription{Channel: model.Text(sub.Channel), Pattern: sub.Pattern})
		}
	}
}

func (r *recorder) answered(f *flight) {
	onRedis := f.op.Kind < instance.Load
	switch {
	case f.answer == nil:
		r.step.Outcome = "no answer"
	case f.answer.Kind == instance.Fail && onRedis:
		r.step.Outcome = "connection reset"
	case f.answer.Kind == instance.Fail:
		r.step.Outcome = "source error"
	case f.answer.Kind == instance.Missing:
		r.step.Outcome = "not found"
	case f.op.Kind == instance.Command:
		r.step.Reply = model.Text(f.answer.Data)
	case f.op.Kind == instance.Load:
		r.step.Outcome = model.Text(f.answer.Data)
	default:
		r.step.Outcome = "ok"
	}
}

func (r *recorder) received(p *behaviour.Payload) {
	if p.Kind == instance.Disconnect {
		r.step.Outcome = "connection reset"
	} else {
		r.words(p.Key, p.Data)
	}
}

func (r *recorder) expired(key string) { r.step.Expired = append(r.step.Expired, model.Text(key)) }

func (r *recorder) returned(i, number int32, caller string, ret *instance.Return) {
	r.step.Returns = append(r.step.Returns, model.Return{
		Instance: int(i + 1), Call: int(number), Caller: caller, Value: model.Text(ret.Value), Absent: ret.Absent, Err: model.Text(ret.Err),
	})
}
