// Package tracetest builds traces by hand, for the tests of the packages that show or save them.
package tracetest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/resp"
)

// Replies, as on the wire.
const (
	Nil = "$-1\r\n"
	OK  = "+OK\r\n"
	One = ":1\r\n"
)

// Bulk returns the reply that carries a string.
func Bulk(s string) model.Text { return model.Text(resp.Value{Kind: resp.Bulk, Text: s}.Encode()) }

// Builder appends steps to a trace. Its source starts with the row k = v1.
type Builder struct {
	Trace *model.Trace
	now   time.Duration
	state model.Snapshot
}

// New starts a trace on some instances, with one step of set-up.
func New(instances int) *Builder {
	scenario, err := model.Complete(model.Scenario{Name: "by-hand", Instances: instances, Readers: 100, Writers: 1})
	if err != nil {
		panic(err)
	}
	b := &Builder{Trace: &model.Trace{Strategy: "naive", Scenario: scenario}}
	b.Add(model.Step{Move: model.Move{Kind: model.Tick}, Setup: true})
	b.setRow("v1")
	return b
}

// Add appends a step at the current time. The result is valid until the next step is added.
func (b *Builder) Add(s model.Step) *model.Step {
	s.At = b.now
	b.Trace.Steps = append(b.Trace.Steps, s)
	return b.last()
}

func (b *Builder) last() *model.Step { return &b.Trace.Steps[len(b.Trace.Steps)-1] }

// Move appends a step that has only a kind and an instance.
func (b *Builder) Move(kind model.MoveKind, instance int) {
	b.Add(model.Step{Move: model.Move{Kind: kind, Instance: instance}})
}

// Tick moves time, and expires keys.
func (b *Builder) Tick(by time.Duration) {
	b.now += by
	b.Move(model.Tick, 0)
	for _, k := range b.state.Keys {
		if k.Expires != 0 && k.Expires < b.now {
			b.last().Expired = append(b.last().Expired, k.Name)
			b.dropKey(k.Name)
		}
	}
}

// SetKey makes the latest step write a key.
func (b *Builder) SetKey(name, value model.Text, ttl time.Duration) {
	b.dropKey(name)
	key := model.Key{Name: name, Type: "string", Items: []model.Text{value}, Expires: b.now + ttl, Lock: strings.Contains(string(name), "lock")}
	b.state.Keys = append(b.state.Keys, key)
	b.record()
}

// dropKey makes the latest step remove a key.
func (b *Builder) dropKey(name model.Text) {
	var kept []model.Key
	for _, k := range b.state.Keys {
		if k.Name != name {
			kept = append(kept, k)
		}
	}
	b.state.Keys = kept
	b.record()
}

// setRow makes the latest step commit the row.
func (b *Builder) setRow(value model.Text) {
	b.state.Rows = []model.Row{{Name: "k", Value: value, Version: int64(len(b.Trace.Steps))}}
	b.record()
}

func (b *Builder) record() {
	b.last().State = &model.Snapshot{Keys: slices.Clone(b.state.Keys), Rows: b.state.Rows}
}

// Broken ends the trace with a violation.
func (b *Builder) Broken(property string, message model.Text) *model.Trace {
	b.Trace.Property, b.Trace.Message = property, message
	b.Trace.Advice = "A fill that is not checked against later writes can put an old row back."
	return b.Trace
}

// Call adds the steps of one call.
type Call struct {
	b       *Builder
	request model.Step // the latest
}

// Start begins a call. It is a reader's Get of k, unless words are given.
func (b *Builder) Start(instance, call int, words ...model.Text) *Call {
	s := model.Step{Move: model.Move{Instance: instance, Call: call}, Caller: "writer 1", Words: words}
	if words == nil {
		s.Caller, s.Words = fmt.Sprintf("reader %d", call), []model.Text{"Get", "k"}
	}
	return &Call{b, *b.Add(s)}
}

// Send has Redis execute a command. The reply is not yet delivered.
func (c *Call) Send(reply model.Text, command ...model.Text) *Call {
	return c.execute(model.Step{Commands: [][]model.Text{command}, Reply: reply})
}

// Ask has the source answer a call. The outcome is not yet delivered.
func (c *Call) Ask(outcome model.Text, words ...model.Text) *Call {
	return c.execute(model.Step{Words: words, Outcome: outcome})
}

func (c *Call) execute(s model.Step) *Call {
	s.Move, s.Caller = c.request.Move, c.request.Caller
	s.Kind, s.Op = model.Execute, s.Op+1
	s.Site, s.Source = fmt.Sprintf("shop/cache.go:%d", 20+s.Op%10), "value, err := c.next(ctx, key)"
	c.request = *c.b.Add(s)
	return c
}

// Deliver hands the call its latest answer.
func (c *Call) Deliver() *Call {
	c.b.Add(c.request).Kind = model.Deliver
	return c
}

// Return ends the call at the latest step.
func (c *Call) Return(value model.Text) {
	s := c.b.last()
	s.Returns = append(s.Returns, model.Return{Instance: c.request.Instance, Call: c.request.Call, Caller: c.request.Caller, Value: value})
}
