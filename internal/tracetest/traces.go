package tracetest

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/cachecheck/cachecheck/internal/model"
)

// StaleFill is the classic race of cache-aside, in seven rows.
func StaleFill() *model.Trace {
	b := New(2)
	reader := b.Start(1, 1).Send(Nil, "get", "k").Deliver().Ask("v1", "load", "k")
	b.write(2, "v2")
	b.fill(reader.Deliver(), "v1")
	b.Start(2, 2).Send(Bulk("v1"), "get", "k").Deliver().Return("v1")
	return b.Broken("no-stale-after-write", "reader 2 returned v1, though it started after writer 1 had stored v2.")
}

func (b *Builder) write(instance int, value model.Text) {
	writer := b.Start(instance, 101, "Put", "k", value).Ask("ok", "store", "k", value)
	b.setRow(value)
	writer.Deliver().Send(One, "del", "k")
	b.dropKey("k")
	writer.Deliver().Return("")
}

func (b *Builder) fill(reader *Call, value model.Text) {
	reader.Send(OK, "set", "k", value, "ex", "60")
	b.SetKey("k", value, time.Minute)
	reader.Deliver().Return(value)
}

// Unlock is the script that the leaders in Faulty release their lock with.
const Unlock = "if redis.call('GET', KEYS[1]) == ARGV[1] then\n\treturn redis.call('DEL', KEYS[1])\nend\nreturn 0"

// Faulty repeats a round of 15 rows, with a lease, a pause, 100 polls, a crash and an outage.
func Faulty(rounds int) *model.Trace {
	b := New(3)
	for round := range rounds {
		token := model.Text(fmt.Sprintf("%02x9f3a7c51e8b2d46f0a1c3e5b7d9f02", round))
		leader := b.Start(1, 3*round+1).Send(OK, "set", "lock:k", token, "nx", "px", "2000")
		b.SetKey("lock:k", token, 2*time.Second)
		leader.Deliver().Ask("v1", "load", "k")
		b.Move(model.PauseBegins, 1)
		followers := []*Call{b.Start(2, 3*round+2).Send(Nil, "get", "k").Deliver(), b.Start(2, 3*round+3).Send(Nil, "get", "k").Deliver()}
		for range 50 {
			b.Tick(40 * time.Millisecond)
			followers[0].Send(Nil, "get", "k").Deliver()
			followers[1].Send(Nil, "get", "k").Deliver()
		}
		b.Tick(time.Millisecond)
		b.Move(model.CrashStrikes, 2)
		b.Move(model.OutageHangs, 0)
		b.Tick(time.Second)
		b.Move(model.OutageEnds, 0)
		b.write(3, model.Text(fmt.Sprintf("v%d", round+2)))
		b.Move(model.PauseEnds, 1)
		leader.Deliver().Send(":0\r\n", "eval", Unlock, "1", "lock:k", token).Deliver().Return("v1")
	}
	return b.Broken("monotonic-reads", "The paused leader returned v1 after a newer row had been read.")
}

// Crowd has a reader on each of many instances miss and load.
func Crowd(instances int) *model.Trace {
	b := New(instances)
	for i := 1; i <= instances; i++ {
		b.Start(i, i).Send(Nil, "get", "k").Deliver().Ask("v1", "load", "k")
	}
	return b.Broken(fmt.Sprintf("bounded-loads=%d", instances-1), "The key was loaded once too often.")
}

// Nasty is text that must stay text in a terminal, a page and a diagram.
const Nasty = "</script><img src=x onerror=alert(1)>\x1b[2J\u009b\u202e\r\n```;%%{a}%%\x00\u2028"

// Hostile has Nasty in every field that holds text, and bytes that are not UTF-8 where it may.
func Hostile() *model.Trace {
	const binary = Nasty + "\xff\xc0"
	b := New(1)
	call := b.Start(1, 1, "Put", binary).Send("-"+"ERR \x1b[2J<b>\r\n", binary, binary).Deliver()
	call.Send(Bulk(binary), "eval", binary, "1", binary)
	b.SetKey(binary, binary, time.Second)
	b.Tick(time.Minute)
	call.Deliver().Ask(binary, binary, binary)
	b.setRow(binary)
	b.last().State.Rows[0].Name = Nasty
	b.last().State.Keys = []model.Key{{Name: binary, Type: Nasty, Items: []model.Text{binary}}}
	call.Deliver().Return(binary)
	b.last().Returns = append(b.last().Returns, model.Return{Instance: 1, Call: 2, Caller: Nasty, Err: binary})
	for i := range b.Trace.Steps {
		s := &b.Trace.Steps[i]
		s.Caller, s.Site, s.Source = Nasty, Nasty, binary
	}
	t := b.Broken(Nasty, binary)
	t.Strategy, t.Test, t.Advice, t.Scenario.Name = Nasty, Nasty, Nasty, Nasty
	t.Scenario.LockPattern, t.Scenario.Faults.LoseLock = Nasty, 1
	return t
}

// Cells is a matrix with every verdict in it.
func Cells() []model.Cell {
	return []model.Cell{
		{Strategy: "naive", Race: "update-then-delete", Verdict: model.Violated, Property: "no-stale-after-write", Seconds: 0.25, Trace: StaleFill()},
		{Strategy: "naive", Race: "leader-pause", Verdict: model.Sampled},
		{Strategy: "lease", Race: "update-then-delete", Verdict: model.Incomplete, Reason: "the budget of 30s is spent", Seconds: 30},
		{Strategy: "lease", Race: "leader-pause", Verdict: model.Violated, Property: "monotonic-reads", Trace: Faulty(1)},
		{Strategy: "fenced", Race: "leader-pause", Verdict: model.Holds, Seconds: 1},
	}
}

// IsInert says whether text holds only line ends and characters that a terminal simply prints.
func IsInert(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) })
}
