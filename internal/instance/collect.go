package instance

import (
	"cmp"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/internal/digest"
	"github.com/cachecheck/cachecheck/internal/keyspace"
	"github.com/cachecheck/cachecheck/internal/memory"
	"github.com/cachecheck/cachecheck/strategies"
)

// census counts what can still act in a bubble, the running calls aside.
type census struct{ goroutines, timers int }

// collect gathers the step's output, in an order that does not depend on which goroutine ran first.
func (s *session) collect(in *Input, drew bool) Output {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.numberNewOps()
	out := s.out
	s.out = Output{}
	out.Drew, out.NeedsScriptCache = out.Drew || drew, s.scripts.endStep()
	slices.SortFunc(out.Returns, func(a, b Return) int { return cmp.Compare(a.Slot, b.Slot) })
	slices.SortFunc(out.Abandoned, func(a, b OpID) int { return cmp.Or(cmp.Compare(a.Slot, b.Slot), cmp.Compare(a.Seq, b.Seq)) })
	for _, c := range s.conns {
		out.Subscriptions = append(out.Subscriptions, c.subscriptions...)
	}
	slices.SortFunc(out.Subscriptions, func(a, b keyspace.Subscription) int { return cmp.Compare(a.Channel, b.Channel) })
	out.Ready = s.strategy != nil
	s.survey(&out)

	sum := digestOf(&out)
	if s.request.Scan && out.Failure == nil {
		if s.resting == nil && out.Idle {
			s.resting = new(s.scan())
			out.Changed = s.resting.Opaque != ""
			if !in.Known {
				out.Code = s.host.scanner.Code()
			}
			if s.request.Shift != 0 {
				// A factory that notes the time makes the instance's age matter.
				sum = sum.Word(s.resting.Sum)
			}
		} else if !in.Known {
			s.compareMemory(&out)
		}
	}
	out.Digest = sum.A
	return out
}

// scan fingerprints the memory that calls share. Hooks can hide in the client alone.
func (s *session) scan() memory.Print {
	h := s.host
	if h.scanner == nil {
		h.scanner = memory.NewScanner(leafTypes...)
	}
	h.scanner.Skip(unsafe.Pointer(s), h.Test)
	h.scanned, h.lastScan = s, h.scanner.Scan(reflect.ValueOf(struct {
		strategy strategies.Strategy
		client   *redis.Client
	}{s.strategy, s.client}))
	return h.lastScan
}

func (s *session) compareMemory(out *Output) {
	if s.resting == nil || s.resting.Opaque != "" {
		out.Changed, out.Opaque = true, true
		return
	}
	places := s.host.scanner.Places()
	after := s.scan()
	out.Changed, out.Opaque = after != *s.resting, after.Opaque != ""
	out.Moved = after != s.before || s.host.scanner.Places() != places
	out.Detached = out.Moved && s.host.scanner.Detached() && s.bubble.Goroutines() > 1
}

func (s *session) numberNewOps() {
	for _, c := range s.slots {
		c.waits = 0
	}
	for _, w := range s.waits {
		s.slots[w.op.ID.Slot].waits++
	}
	first := len(s.waits)
	for first > 0 && s.waits[first-1].op.ID.Seq == 0 {
		first--
	}
	fresh := s.waits[first:]
	slices.SortStableFunc(fresh, func(a, b *wait) int {
		return cmp.Or(cmp.Compare(a.op.ID.Slot, b.op.ID.Slot), cmp.Compare(a.op.Content().A, b.op.Content().A))
	})
	for _, w := range fresh {
		s.slots[w.op.ID.Slot].number(&w.op)
		s.out.Ops = append(s.out.Ops, w.op)
	}
}

// survey finds the next timer, and whether anything is left running.
func (s *session) survey(out *Output) {
	now := time.Now()
	soonest := func(left time.Duration) {
		if left > 0 && (out.Timer == 0 || left < out.Timer) {
			out.Timer = left
		}
	}
	timers := s.bubble.Timers(s.timers[:0])
	running, hooked := 0, 0
	for _, c := range s.slots[1:] {
		if i := slices.Index(timers, c.deadline.Sub(now)); i >= 0 && c.ctx.Err() == nil {
			timers = slices.Delete(timers, i, i+1)
		}
		if c.running {
			running++
		} else {
			hooked += afterFuncs(reflect.ValueOf(c.ctx))
		}
	}
	s.timers = timers
	left := census{s.bubble.Goroutines() - running + hooked, len(timers)}
	if len(s.slots) == 1 {
		s.factory = left
	}
	// A running call's timers cannot be told from those that a returned call left behind.
	out.Lingering = left.goroutines > s.factory.goroutines || left.timers > s.factory.timers
	out.Idle = out.Ready && running == 0 && left == census{} && len(out.Subscriptions) == 0

	out.Sleeps = len(timers)
	for _, c := range s.slots[1:] {
		if due := c.deadline.Sub(now); due > 0 && c.ctx.Err() == nil && (c.running || left.goroutines > s.factory.goroutines) {
			timers = append(timers, due)
		}
	}
	if slices.Sort(timers); len(timers) > 0 {
		out.Timers = slices.Clone(timers)
	}
	for _, d := range timers {
		soonest(d)
	}
	for _, c := range s.conns {
		if c.reading && !c.deadline.IsZero() {
			out.Reading = true
			soonest(c.deadline.Sub(now))
		}
	}
	s.surveyFrames(out, left.goroutines)
}

func digestOf(out *Output) digest.Sum {
	sum := digest.New(uint64(out.Timer)).Flag(out.Ready).Flag(out.Idle)
	for i := range out.Ops {
		sum = sum.Word(uint64(out.Ops[i].ID.Slot)).Then(out.Ops[i].Content())
	}
	for _, id := range out.Abandoned {
		sum = sum.Word(uint64(id.Slot)<<32 | uint64(id.Seq))
	}
	for i := range out.Returns {
		sum = sum.Word(uint64(out.Returns[i].Slot)).Then(out.Returns[i].Content())
	}
	for _, sub := range out.Subscriptions {
		sum = sum.Text(sub.Channel).Flag(sub.Pattern)
	}
	return sum
}
