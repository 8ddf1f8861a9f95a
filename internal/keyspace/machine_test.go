package keyspace

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
)

// request splits commands at semicolons and spaces.
func request(commands string) Request {
	r := Request{Now: epoch}
	for command := range strings.SplitSeq(commands, ";") {
		r.Commands = append(r.Commands, strings.Fields(command))
	}
	return r
}

func stringKey(ttl time.Duration) State {
	return State{Entries: []Entry{{Key: "k", Type: "string", Items: []string{"v"}, TTL: ttl}}}
}

func newMachine(t testing.TB) *Machine {
	m := NewMachine()
	t.Cleanup(m.Close)
	return m
}

func TestTTLs(t *testing.T) {
	const gone = -2
	m := newMachine(t)
	for _, test := range []struct {
		before          time.Duration
		commands, reply string
		after           time.Duration
	}{
		{0, "GET k;PTTL k", "$1 v :0", 0},
		{0, "SET k w KEEPTTL", "+OK", 0},
		{0, "SET k w NX", "$-1", 0},
		{time.Microsecond, "APPEND k w;PTTL k", ":2 :1", time.Microsecond},
		{time.Second + 1, "PTTL k", ":1000", time.Second + 1},
		{1499 * time.Millisecond, "TTL k", ":1", 1499 * time.Millisecond},
		{1500 * time.Millisecond, "TTL k", ":2", 1500 * time.Millisecond},
		{time.Second, "EXPIRE k 1 LT;EXPIRE k 1 GT", ":0 :0", time.Second},
		{time.Second + 7, "RENAME k j;RENAME j k", "+OK +OK", time.Second + 7},
		{time.Second, "SET k w PXAT 1893553445678", "+OK", gone},
		{time.Second, "SET k w PXAT 1893553445679", "+OK", time.Millisecond},
		{time.Second, "SET k w NX PXAT 1", "$-1", time.Second},
		{time.Second, "SET k w PXAT 1;INCR k", "+OK :1", NoTTL},
		{time.Second, "GETEX k EXAT 1", "$1 v", gone},
	} {
		result := m.Exec(stringKey(test.before), request(test.commands))
		reply, after := strings.Join(strings.Fields(result.Reply), " "), time.Duration(gone)
		if len(result.State.Entries) > 0 {
			after = result.State.Entries[0].TTL
		}
		if reply != test.reply || after != test.after {
			t.Errorf("%s with %v left gave %q and left %v; want %q and %v", test.commands, test.before, reply, after, test.reply, test.after)
		}
	}
}

func TestCommonCommandsAreReusable(t *testing.T) {
	result := newMachine(t).Exec(stringKey(time.Second), request("GET k;SET j v NX PX 5;PEXPIRE k 9 XX;DEL a"))
	if result.ReadsTTL || result.ReadsClock || result.Scanned || !reflect.DeepEqual(result.Touched, []string{"a", "j", "k"}) {
		t.Errorf("%+v", result)
	}
}

func TestScriptReadsTheRequestsClock(t *testing.T) {
	r := eval(`local t = redis.call('TIME') redis.call('SET', 'k', t[1] * 1000000 + t[2]) redis.call('SET', 'j', 0.1) return t[1] * 1000000 + t[2] .. ''`)
	r.Now = epoch
	result := newMachine(t).Exec(State{}, r)
	if len(result.State.Entries) != 2 {
		t.Fatalf("%+v", result)
	}
	got := []string{result.Reply, result.State.Entries[0].Items[0], result.State.Entries[1].Items[0]}
	if want := []string{"$19\r\n1.8935534456789e+15\r\n", "0.10000000000000001", "1893553445678901"}; !reflect.DeepEqual(got, want) || !result.ReadsClock {
		t.Errorf("got %q, want %q; ReadsClock is %v", got, want, result.ReadsClock)
	}
}

func TestPublishIsReported(t *testing.T) {
	r := request("PUBLISH news 1;MULTI;PUBLISH other 2;EVAL return(redis.call('PUBLISH','new',3)) 0;EXEC;MULTI;PUBLISH news 4;DISCARD")
	want := []Message{{"news", "1"}, {"other", "2"}, {"new", "3"}}
	if got := newMachine(t).Exec(State{}, r).Published; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOutOfMemoryIsReportedEvenIfSwallowed(t *testing.T) {
	m := newMachine(t)
	for commands, want := range map[string]bool{"DEL k": false, "SET k v": true, "EVAL redis.pcall('SET','k','v') 0": true} {
		r := request(commands)
		r.Full = true
		if got := m.Exec(State{}, r).OutOfMemory; got != want {
			t.Errorf("%s: OutOfMemory is %v", commands, got)
		}
	}
}

func TestEvalKeepsItsScriptOnlyWhenAsked(t *testing.T) {
	if scripts := newMachine(t).Exec(State{}, eval("return 1")).State.Scripts; scripts != nil {
		t.Errorf("kept %q", scripts)
	}
}

func TestDropDirtiesWatches(t *testing.T) {
	s := stringKey(NoTTL)
	s.Watches = []Watch{{"c", "absent", false}, {"c", "k", false}}
	got := Drop(Drop(s, "absent"), "k")
	if len(got.Entries) != 0 || got.Watches[0].Dirty || !got.Watches[1].Dirty || s.Watches[1].Dirty || s.Entries[0].Key != "k" {
		t.Errorf("%+v became %+v", s, got)
	}
}

func TestUnsupported(t *testing.T) {
	m := newMachine(t)
	check := func(s State, r Request, want string) {
		t.Helper()
		if got := m.Exec(s, r).Unsupported; !strings.Contains(got, want) {
			t.Errorf("%q: Unsupported is %q, want %q", r.Commands, got, want)
		}
		if next := m.Exec(stringKey(NoTTL), eval(`return redis.call('GET', 'k')`)); next.Reply != "$1\r\nv\r\n" {
			t.Errorf("after %q the machine gave %+v", r.Commands, next)
		}
	}
	for commands, want := range map[string]string{
		"spop k": "SPOP", "BLPOP k 0": "BLPOP", "HEXPIRE k 1 FIELDS 1 f": "HEXPIRE", "SELECT 1": "SELECT", "": "empty",
		"MULTI;FLUSHALL;EXEC": "FLUSHALL", "MULTI;GET k": "without its EXEC", "SET k v IFEQ w": "SET IFEQ",
		"SCRIPT FLUSH": "SCRIPT FLUSH", "SET k v EX 300000000000": "290 years", "SCAN 7": "cursor",
		"MSET a 1 b 2;SCAN 0 COUNT 1": "COUNT",
	} {
		check(State{}, request(commands), want)
	}
	for body, want := range map[string]string{
		`redis.pcall('RANDOMKEY')`:                                    "RANDOMKEY",
		`pcall(redis.call, 'SRANDMEMBER', 'k')`:                       "SRANDMEMBER",
		`pcall(function() return cmsgpack end)`:                       "Lua cmsgpack",
		`return 0 .. -0`:                                              "-0",
		`return math.random()`:                                        "Lua math.random",
		`return tostring({})`:                                         "tostring",
		`local t return t[{}]`:                                        "address",
		`return #{1, nil, 3}`:                                         "holes",
		`local t = {} t[50000000] = 1`:                                "index",
		`return (`:                                                    "does not compile",
		"#!lua flags=no-writes\nreturn 1":                             "#!",
		`while true do end`:                                           "instructions",
		`while true do pcall(math.abs, 1) end`:                        "instructions",
		`local function f() return 1 + f() end f()`:                   "stack",
		`local s = 'x' while true do s = s .. s end`:                  "MB",
		`return string.rep('xx', 2e9)`:                                "MB",
		`local t = {} t[1], t[2] = t, t return t`:                     "nested",
		`local n = 0 pcall(function() n = 1 error('x') end) return n`: "share",
	} {
		check(State{}, eval(body), want)
	}
	broken := State{Entries: []Entry{{Key: "k", Type: "stream"}}}
	check(broken, request("GET k"), "crashes the model")
	check(broken, eval(`pcall(redis.call, 'GET', 'k')`), "crashes the model")
}

func TestScriptsLeaveNothingBehind(t *testing.T) {
	m := newMachine(t)
	m.Exec(State{}, eval(`table.insert(redis, 'x') table.insert(ARGV, 'x') pcall(function() string.len = nil end)`))
	if got := m.Exec(State{}, eval(`return #redis + #ARGV + string.len('')`)); got.Reply != ":0\r\n" {
		t.Errorf("%+v", got)
	}
}

func TestMachineKeepsNoGoroutine(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	m := NewMachine()
	m.Exec(State{}, eval("return 1"))
	m.Close()
}

func BenchmarkNewMachine(b *testing.B) {
	for b.Loop() {
		NewMachine().Close()
	}
}

func BenchmarkExec(b *testing.B) {
	for name, r := range map[string]Request{
		"GET":  request("GET k"),
		"SET":  request("SET lock token NX PX 2000"),
		"EVAL": {Commands: [][]string{{"EVAL", lockScripts[0], "1", "k", "v"}}},
	} {
		b.Run(name, func(b *testing.B) {
			m, s := newMachine(b), stringKey(time.Minute)
			for b.Loop() {
				m.Exec(s, r)
			}
		})
	}
}
