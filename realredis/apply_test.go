package realredis_test

import (
	"crypto/sha1"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/internal/model"
)

type steps = []model.Step

func TestStepsThatRedisAgreesWith(t *testing.T) {
	const script = "return redis.call('INCR', KEYS[1])"
	digest := fmt.Sprintf("%x", sha1.Sum([]byte(script)))
	load, run := send("$40 "+digest, "SCRIPT", "LOAD", script), "EVALSHA "+digest+" 1 k"
	epoch := model.Epoch.UnixMilli()
	publish := do("PUBLISH news x", ":3")
	publish.Subscribers = []model.Subscription{{Channel: "news"}, {Channel: "news"}, {Channel: "n*", Pattern: true}, {Channel: "other"}}
	commit := func(reply string) model.Step { return on("a", do("MULTI; SET k 2; EXEC", "+OK +QUEUED "+reply)) }
	watch := on("a", do("WATCH k", "+OK"))
	everyType := []model.Key{
		text("s", "\xff", 5*ms), {Name: "h", Type: "hash", Items: []model.Text{"a", "1", "b", "2"}},
		{Name: "l", Type: "list", Items: []model.Text{"b", "a"}}, {Name: "u", Type: "set", Items: []model.Text{"a", "b"}},
		{Name: "z", Type: "zset", Items: []model.Text{"a", "2.1", "b", "-inf"}},
	}

	server := open(t, "")
	for name, trace := range map[string]steps{
		"a key lasts through its last instant": {
			leaving(do("SET k v EX 900", "+OK"), text("k", "v", 900*time.Second)), tick(900 * time.Second),
			do("GET k", "$1 v"), clocked(do("PTTL k", ":0")), leaving(tick(900*time.Second+ms, "k")), do("GET k", "$-1"),
		},
		"fractions of a millisecond": {
			tick(900 * time.Microsecond), do("SET k v PX 5", "+OK"), tick(2 * ms), clocked(do("PTTL k", ":3")),
			tick(3950 * time.Microsecond), clocked(do("PTTL k", ":1")), tick(6500 * time.Microsecond), tick(6900*time.Microsecond, "k"),
		},
		"absolute times": {
			tick(time.Second), leaving(do(fmt.Sprint("SET k v PXAT ", epoch+1500), "+OK"), text("k", "v", 1500*ms)),
			do(fmt.Sprint("EXPIREAT k ", epoch/1000+3), ":1"), do("PEXPIRETIME k", fmt.Sprint(":", epoch+3000)),
			leaving(do(fmt.Sprint("PEXPIREAT k ", epoch+1000), ":1")),
		},
		"scripts see virtual time": {
			do("SET k v PX 5000", "+OK"), tick(4999 * ms), eval("return redis.call('PTTL', KEYS[1])", ":1"),
			eval("return redis.call('TIME')", fmt.Sprintf("*2 $10 %d $6 999000", epoch/1000+4)), do("TIME", "*2 $1 1 $1 2"),
		},
		"unordered replies and error codes": {
			do("HSET k a 1 b 2", ":2"), do("HGETALL k", "*4 $1 b $1 2 $1 a $1 1"), do("KEYS *", "*1 $1 k"), do("GET k", "-WRONGTYPE"),
			do("MULTI; HKEYS k; EXEC", "+OK +QUEUED *1 *2 $1 b $1 a"), eval("return redis.call('GET', KEYS[1])", "-WRONGTYPE"),
		},
		"reading a TTL trips no watch": {do("SET k 1 PX 9", "+OK"), watch, tick(ms), clocked(do("PTTL k", ":8")), commit("*1 +OK")},
		"a write trips a watch":        {watch, do("SET k 1", "+OK"), commit("*-1")},
		"an expiry trips a watch":      {do("SET k 1 PX 1", "+OK"), watch, tick(2*ms, "k"), commit("*-1")},
		"a late transaction":           {watch, as(model.Delay, commit("")), do("SET k 1", "+OK"), as(model.ExecuteLate, commit("*-1"))},
		"only executions are sent": {
			as(model.Refuse, do("INCR k", "")), as(model.Swallow, do("INCR k", "")), as(model.Delay, do("INCR k", "")),
			as(model.ExecuteLoseReply, do("INCR k", ":1")), as(model.Deliver, do("INCR k", ":1")), fault(model.Execute, "load", "k"),
			as(model.ExecuteLate, do("INCR k", ":2")),
		},
		"dropped keys": {do("MSET a 1 b 2", "+OK"), fault(model.EvictKey, "a"), leaving(fault(model.LoseLockKey, "b"))},
		"a full server": {
			as(model.ExecuteFull, do("SET k v", "-OOM")), do("EXISTS k", ":0"),
			leaving(as(model.ExecuteFull, eval("return 0", "-OOM")), everyType...), tick(6*ms, "s"),
		},
		"an empty restart": {
			load, do(run, ":1"), watch, fault(model.OutageEnds), do("SCRIPT EXISTS "+digest+" 0", "*2 :1 :0"),
			leaving(fault(model.OutageEndsEmpty)), do(run, "-NOSCRIPT"), commit("*-1"), eval(script, ":1"), do(run, ":2"),
		},
		"a failover": {
			do("SET k old PX 50; SET brief 1 PX 5", "+OK +OK"), fault(model.ReplicaStalls), do("SET k new; SET j 1", "+OK +OK"),
			load, tick(10*ms, "brief"), leaving(fault(model.FailOver), text("k", "old", 50*ms)), do(run, "-NOSCRIPT"),
		},
		"subscribers": {do("SUBSCRIBE news", "*3 $9 subscribe $4 news :1"), publish, do("PUBLISH news x", ":0")},
		"scripts keep their meaning": {
			eval("#!lua\nlocal t = {n = 0} -- do\nrepeat t.n = t.n + #[[do ]] until t.n > 5\n"+
				"local function f(a, ...) return a .. select('#', ...) end return f(t.n - -1, '\\'', \"\\0\")", "$2 72"),
			eval("return cjson.decode(cjson.encode({a = KEYS[1]})).a", "$1 k"), eval("return (", "-ERR"), eval("return '", "-ERR"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			if err := replay(t, server, trace...); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestDifferencesAreNamed(t *testing.T) {
	server, set := open(t, ""), do("SET k v PX 5", "+OK")
	for want, trace := range map[string]steps{
		`GET k at 0s: the trace has the reply "w", but Redis gave "v"`:  {set, do("GET k", "$1 w")},
		`reply error "WRONGTYPE", but Redis gave error "ERR`:            {set, do("INCR k", "-WRONGTYPE")},
		`reply ["b", "a"], but Redis gave ["a", "b"]`:                   {do("RPUSH l a b", ":2"), do("LRANGE l 0 1", "*2 $1 b $1 a")},
		`reply ["a", "2", "b", "1"], but`:                               {do("HSET h a 1 b 2", ":2"), do("HGETALL h", "*4 $1 a $1 2 $1 b $1 1")},
		"reply 4, but Redis gave 5":                                     {set, clocked(do("PTTL k", ":4"))},
		"the trace expires [k], but Redis expired []":                   {set, tick(5*ms, "k")},
		"the trace expires [], but Redis expired [k]":                   {set, tick(6 * ms)},
		"[v] with 6ms to live in the trace, but the string [v] with 5":  {leaving(set, text("k", "v", 6*ms))},
		"the key k is absent in the trace":                              {leaving(set)},
		`"\x1b[2J" is the string [v] with no TTL in the trace, but abs`: {leaving(tick(0), text("\x1b[2J", "v", 0))},
		"Redis has no such key":                                         {fault(model.EvictKey, "k")},
		"more replies than":                                             {do("PING", "+PONG +PONG")},
	} {
		if err := replay(t, server, trace...); !isDifference(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a difference with %q", err, want)
		}
	}
}

func TestMalformedStepsAreErrors(t *testing.T) {
	server := open(t, "")
	for want, trace := range map[string]steps{
		"names no key":       {fault(model.EvictKey)},
		"before any replica": {fault(model.FailOver)},
		"backwards":          {tick(ms), tick(0)},
		"truncated":          {do("PING", "$9 x")},
		"refused to send":    {do("", "+OK")},
		`of type "stream"`:   {leaving(as(model.ExecuteFull, do("PING", "")), model.Key{Name: "k", Type: "stream"})},
	} {
		wantFailure(t, replay(t, server, trace...), want)
	}
}

func TestRealTimeExpiresNothingAndRedisDoesTheExpiring(t *testing.T) {
	user := startUsersServer(t)
	server := open(t, user.url)
	if err := replay(t, server, do("SET a v PX 1", "+OK"), eval("return redis.call('PSETEX', KEYS[1], 1, 'v')", "+OK")); err != nil {
		t.Fatal(err)
	}
	time.Sleep(20 * ms)
	if err := server.Apply(tick(2*ms, "k", "a")); err != nil {
		t.Fatal(err)
	}
	if expired := user.expiredKeys(t); expired != "2" {
		t.Errorf("Redis counts %q expired keys, want 2", expired)
	}
}

func TestDeadServerIsNoDifference(t *testing.T) {
	user := startUsersServer(t)
	server := open(t, user.url)
	if err := server.Apply(do("SET k v", "+OK")); err != nil {
		t.Fatal(err)
	}
	user.Stop()
	wantFailure(t, server.Apply(do("GET k", "$1 v")), "stopped answering")
	wantFailure(t, server.Close(), "may be left in database 0")
}
