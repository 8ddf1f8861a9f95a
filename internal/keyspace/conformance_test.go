package keyspace

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cachecheck/cachecheck/internal/resp"
)

// TestMain seeds rapid, unless the command line does.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "200", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

const sequenceLength = 40

// TestConformance runs the same sequences in the model and on a real server.
func TestConformance(t *testing.T) {
	connect := startRedis(t)
	p := &pair{machine: newMachine(t), clients: map[string]*client{"one": connect(), "two": connect()}}
	connect().do(t, []string{"SUBSCRIBE", "news"}, []string{"PSUBSCRIBE", "n*"}, []string{"PSUBSCRIBE", "*"})
	// In newer servers, the background sweep may take a key in its last millisecond.
	p.clients["one"].do(t, []string{"DEBUG", "SET-ACTIVE-EXPIRE", "0"})
	p.version = p.clients["one"].version(t)
	rapid.Check(t, func(t *rapid.T) {
		g := newGenerator(t)
		requests := rapid.SliceOfN(rapid.Custom(g.request), sequenceLength, sequenceLength).Draw(t, "requests")
		p.reset(t)
		for i, r := range requests {
			if i%16 == 15 {
				time.Sleep(time.Millisecond)
			}
			if !p.step(t, r) {
				break
			}
		}
	})
	t.Logf("%s: %d commands in %d requests agreed; %d requests were unsupported; %d sequences were cut short by a tick of the clock",
		p.version, p.commands, p.requests, p.unsupported, p.undecided)
	if !t.Failed() && (p.unsupported+p.undecided)*10 > p.requests {
		t.Error("too few requests were compared")
	}
}

// pair keeps the model in step with a server. The model takes its time from the server's clock, so
// TTLs compare to the millisecond and keys really expire.
type pair struct {
	machine *Machine
	clients map[string]*client
	version string
	state   State
	now     time.Time

	commands, requests, unsupported, undecided int
}

func (p *pair) reset(t fataler) {
	p.clients["two"].do(t, []string{"UNWATCH"})
	p.now = clockOf(p.clients["one"].do(t, []string{"UNWATCH"}, []string{"FLUSHALL"}, []string{"SCRIPT", "FLUSH"}, []string{"TIME"})[3])
	p.state = State{}
}

// step compares one request, and reports whether the sequence can go on.
func (p *pair) step(t fataler, r Request) bool {
	r.Commands, r.Now = withTimes(r.Commands, p.now), p.now
	r.Full = r.Full && !p.departsWhenFull(r.Commands)
	if p.machine.Exec(p.state, r).Unsupported != "" {
		p.unsupported++
		return true
	}
	seen := p.observe(t, r)
	r.Now = seen.start
	before := advance(p.state, seen.start.Sub(p.now))
	result := p.machine.Exec(before, r)
	if result.Unsupported != "" { // only now that a key has expired, and the server has run it
		p.undecided++
		return false
	}
	after := advance(result.State, seen.end.Sub(seen.start))
	got := describe(r.Commands, parseReplies(result.Reply), after.Entries)
	want := describe(r.Commands, seen.replies, seen.entries)
	ticked := !seen.start.Equal(seen.end)
	// A tick that expires a key may also hide which watches were dirtied first.
	if ticked && (got != want || len(after.Entries) < len(result.State.Entries)) {
		p.undecided++
		return false
	}
	if got != want {
		t.Fatalf("%q, memory full: %v\nin state %+v\nmodel: %s\nRedis: %s", r.Commands, r.Full, before, got, want)
	}
	p.state, p.now = after, seen.end
	p.requests++
	p.commands += len(r.Commands)
	return true
}

// departsWhenFull reports whether this server, unlike Redis 8, answers OOM to one of the commands.
func (p *pair) departsWhenFull(request [][]string) bool {
	return slices.ContainsFunc(request[min(1, len(request)-1):], func(words []string) bool {
		name := words[0]
		return strings.HasPrefix(p.version, "valkey") && strings.HasSuffix(name, "_RO") ||
			strings.HasPrefix(p.version, "redis_version:7.0") && len(request) > 1 && name != "EXEC" && commands[name].flags&grows == 0
	})
}

// observation is what the server did between two readings of its clock.
type observation struct {
	start, end time.Time
	replies    []resp.Value
	entries    []Entry
}

func (p *pair) observe(t fataler, r Request) observation {
	fill, free := []string{"PING"}, []string{"PING"}
	if r.Full {
		fill, free = []string{"CONFIG", "SET", "maxmemory", "1"}, []string{"CONFIG", "SET", "maxmemory", "0"}
	}
	replies := p.clients[r.Conn].do(t, slices.Concat(
		[][]string{fill, {"TIME"}}, r.Commands, [][]string{free, {"EVAL", dumpScript, "0"}, {"TIME"}})...)
	last := len(replies) - 1
	end := clockOf(replies[last])
	return observation{clockOf(replies[1]), end, replies[2 : last-2], entriesOf(replies[last-1], end)}
}

// advance lets time pass.
func advance(s State, d time.Duration) State {
	s.Entries = slices.Clone(s.Entries)
	var expired []string
	for i, e := range s.Entries {
		if e.TTL == NoTTL {
			continue
		}
		if s.Entries[i].TTL -= d; e.TTL < d {
			expired = append(expired, e.Key)
		}
	}
	for _, key := range expired {
		s = Drop(s, key)
	}
	return s
}

func parseReplies(raw string) (replies []resp.Value) {
	for {
		reply, rest, err := resp.Cut(raw)
		if err != nil {
			return replies
		}
		replies, raw = append(replies, reply), rest
	}
}

func describe(commands [][]string, replies []resp.Value, entries []Entry) string {
	var text strings.Builder
	for i, reply := range replies {
		if commands[i][0] == "EXEC" {
			reply = normalEach(commands[1:], reply)
		}
		fmt.Fprintf(&text, "%q ", normal(commands[i], reply).Encode())
	}
	return fmt.Sprintf("%s leaving %q", &text, entries)
}

func normalEach(commands [][]string, replies resp.Value) resp.Value {
	for i, reply := range replies.Items {
		replies.Items[i] = normal(commands[i], reply)
	}
	return replies
}

// normal removes from a reply what Redis leaves open: the words after an error's code, the order
// of unordered collections, and the microseconds.
func normal(command []string, reply resp.Value) resp.Value {
	if reply.Kind == resp.Error {
		reply.Text, _, _ = strings.Cut(reply.Text, " ")
	}
	if len(reply.Items) == 0 {
		return reply
	}
	switch name := command[0]; name {
	case "KEYS", "HKEYS", "HVALS", "SMEMBERS", "SUNION", "SINTER", "SDIFF":
		reply.Items = sortedGroups(reply.Items, 1)
	case "HGETALL":
		reply.Items = sortedGroups(reply.Items, 2)
	case "SCAN", "SSCAN":
		reply.Items[1] = normal([]string{"KEYS"}, reply.Items[1])
	case "HSCAN":
		reply.Items[1] = normal([]string{"HGETALL"}, reply.Items[1])
	case "TIME":
		return integer(clockOf(reply).UnixMilli())
	case "EVAL", "EVAL_RO":
		if header, ok := strings.CutPrefix(command[1], "-- "); ok {
			header, _, _ = strings.Cut(header, "\n")
			return normalEach(slices.Collect(slices.Chunk(strings.Fields(header), 1)), reply)
		}
	}
	return reply
}

// sortedGroups sorts runs of size items by the first text in each.
func sortedGroups(items []resp.Value, size int) []resp.Value {
	firstText := func(v resp.Value) string {
		if len(v.Items) > 0 {
			return v.Items[0].Text
		}
		return v.Text
	}
	return slices.Concat(slices.SortedFunc(slices.Chunk(items, size), func(a, b []resp.Value) int {
		return cmp.Compare(firstText(a[0]), firstText(b[0]))
	})...)
}
