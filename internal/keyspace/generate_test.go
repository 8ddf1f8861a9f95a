package keyspace

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cachecheck/cachecheck/internal/keyspace/luavm"
)

// families are the shapes of the commands to generate, by the type that they work on. A sequence
// mostly keeps to one family, to get beyond WRONGTYPE. A word in lower case is drawn from
// vocabulary, and one that ends with ? is left out half of the time.
var families = [][]string{
	shapes(`GET key;MGET key key?;STRLEN key;GETRANGE key index index;SET key value
		SET key value condition? GET? expiry?;SET key value expiry condition?;SET key value PX ms;SET key value KEEPTTL
		SETNX key value;SETEX key seconds value;PSETEX key ms value;MSET key value pair?;MSETNX key value pair?
		GETSET key value;GETDEL key;GETEX key expiry?;GETEX key PERSIST;APPEND key value;GETBIT key index;SETBIT key index bit
		INCR key;DECR key;INCRBY key amount;DECRBY key amount`),
	shapes(`HGET key member;HMGET key member member?;HGETALL key;HKEYS key;HVALS key;HLEN key;HEXISTS key member
		HSTRLEN key member;HSCAN key 0 match?;HSET key member value pair?;HMSET key member value pair?
		HSETNX key member value;HINCRBY key member amount;HDEL key member member?`),
	shapes(`SMEMBERS key;SCARD key;SISMEMBER key member;SMISMEMBER key member member?;SUNION key key?;SINTER key key?
		SDIFF key key?;SSCAN key 0 match?;SADD key member member?;SREM key member member?`),
	shapes(`ZCARD key;ZCOUNT key bound bound;ZSCORE key member;ZRANK key member;ZREVRANK key member
		ZRANGE key index index REV? WITHSCORES?;ZRANGE key bound bound BYSCORE REV? limit? WITHSCORES?
		ZREVRANGE key index index WITHSCORES?;ZRANGEBYSCORE key bound bound WITHSCORES? limit?
		ZREVRANGEBYSCORE key bound bound WITHSCORES? limit?;ZADD key score member scored?
		ZADD key when? when? CH? INCR? score member scored?;ZINCRBY key score member;ZREM key member member?
		ZREMRANGEBYSCORE key bound bound;ZREMRANGEBYRANK key index index;ZPOPMIN key index?;ZPOPMAX key index?`),
	shapes(`LLEN key;LINDEX key index;LRANGE key index index;LPUSH key member member?;RPUSH key member member?
		LSET key index member;LPOP key index?;RPOP key index?;LREM key index member;LTRIM key index index`),
	shapes(`EXISTS key key?;TOUCH key key?;TYPE key;KEYS pattern;SCAN 0 match? COUNT 100 type?;DEL key key?;UNLINK key key?
		RENAME key key;RENAMENX key key;TTL key;PTTL key;EXPIRETIME key;PEXPIRETIME key;PERSIST key
		EXPIRE key seconds when? when?;PEXPIRE key ms when?;EXPIREAT key unix when?;PEXPIREAT key unixms when?
		SET key value PX ms;SET key value expiry?;PING value?;ECHO value;TIME;PUBLISH member value`),
}

func shapes(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ';' || r == '\n' })
}

// In a word, @+N is N milliseconds from the start of the request, and @@+N is N seconds.
var vocabulary = map[string][]string{
	"key":       {"a", "b", "a", "k:1", ""},
	"value":     {"v", "1", "", "-7", "007", "9223372036854775807", "1.5", "two words\r\n\x00\xff"},
	"member":    {"m", "n", "1", "", "news"},
	"pair":      {"b w", "m 2"},
	"index":     {"0", "-1", "1", "2", "-2", "5", "-9"},
	"bit":       {"0", "1"},
	"amount":    {"1", "0", "-3", "9223372036854775807", "-9223372036854775808"},
	"score":     {"1", "2", "0", "-1.5", "1700000000000123", "inf", "-inf"},
	"scored":    {"3 m", "1 o"},
	"bound":     {"-inf", "+inf", "1", "(1", "2", "(2.5", "0"},
	"limit":     {"LIMIT 0 1", "LIMIT 1 -1", "LIMIT 0 0", "LIMIT -1 2", "LIMIT 5 1"},
	"seconds":   {"100", "1", "2", "0", "-1"},
	"ms":        {"1", "2", "3", "1500", "1501", "100000", "0", "-1"},
	"unix":      {"@@+100", "@@+1", "@@-5", "0"},
	"unixms":    {"@+2", "@+1500", "@+100000", "@+0", "@-5"},
	"expiry":    {"EX 100", "PX 2", "px 1500", "PX 0", "EX -1", "EXAT @@+100", "PXAT @+100000", "KEEPTTL"},
	"condition": {"NX", "XX", "nx"},
	"when":      {"NX", "XX", "GT", "LT", "lt"},
	"pattern":   {"*", "a", "?", "k:*", "[a-m]*", "[^a]", "**"},
	"match":     {"MATCH *", "MATCH ?", "match [mn]*"},
	"type":      {"TYPE string", "TYPE zset"},
}

// mistakes replace or follow the arguments of a malformed command.
var mistakes = []string{"x", "", "+1", "01", "1.0", " 1", "nan", "1_0", "0x10", "1e400", "(", "NX", "EX", "WITHSCORES", "0", "-1", "2"}

var allShapes = slices.Concat(families...)

// pick draws evenly, where rapid would favour the first few.
func pick[T any](t *rapid.T, from []T) T {
	return from[uniform.Draw(t, "pick")%len(from)]
}

var uniform = rapid.Custom(func(t *rapid.T) (n int) {
	for range 12 {
		if n *= 2; rapid.Bool().Draw(t, "bit") {
			n++
		}
	}
	return n
})

func oneIn(t *rapid.T, n int) bool { return uniform.Draw(t, "chance")%n == n-1 }

// generator draws the requests of one sequence.
type generator struct{ favourite []string }

func newGenerator(t *rapid.T) generator { return generator{pick(t, families)} }

func (g generator) command(t *rapid.T) []string {
	from := g.favourite
	if oneIn(t, 3) {
		from = allShapes
	}
	var words []string
	for word := range strings.FieldsSeq(pick(t, from)) {
		word, optional := strings.CutSuffix(word, "?")
		switch choices := vocabulary[word]; {
		case optional && oneIn(t, 2):
		case choices == nil:
			words = append(words, word)
		case word == "value":
			words = append(words, pick(t, choices))
		default:
			words = append(words, strings.Split(pick(t, choices), " ")...)
		}
	}
	if oneIn(t, 12) {
		i := 1 + uniform.Draw(t, "position")%len(words)
		words = pick(t, [][]string{
			words[:i],
			slices.Concat(words[:i], []string{pick(t, mistakes)}, words[min(i+1, len(words)):]),
			slices.Concat(words, []string{pick(t, mistakes)}),
		})
	}
	return words
}

// script draws an EVAL of a few commands, whose replies it returns. The first line tells the
// comparison what each reply answers.
func (g generator) script(t *rapid.T) []string {
	var names, calls, args []string
	for range 1 + uniform.Draw(t, "calls")%3 {
		words := g.command(t)
		names = append(names, words[0])
		calls = append(calls, fmt.Sprintf("redis.%s(unpack(ARGV, %d, %d))", pick(t, []string{"call", "pcall"}), len(args)+1, len(args)+len(words)))
		args = append(args, words...)
	}
	body := fmt.Sprintf("-- %s\nreturn {%s}", strings.Join(names, " "), strings.Join(calls, ", "))
	return append([]string{pick(t, []string{"EVAL", "EVAL", "EVAL", "EVAL_RO"}), body, "0"}, args...)
}

// lockScripts do what the scripts of lock libraries do, to a key, a token and a TTL.
var lockScripts = []string{
	`if redis.call("GET", KEYS[1]) ~= ARGV[1] then return 0 end return redis.call("DEL", KEYS[1])`,
	`local held = redis.call("get", KEYS[1]) if held == ARGV[1] then return redis.call("pexpire", KEYS[1], ARGV[2]) elseif held == false then return redis.call("set", KEYS[1], ARGV[1], "NX", "PX", ARGV[2] + 1) end return -1`,
	`local left = 0 for _, k in ipairs(KEYS) do left = math.max(left, redis.call("pttl", k)) end return {left, redis.call("msetnx", KEYS[1], ARGV[1] .. left), redis.status_reply("OK")}`,
}

func (g generator) storedScript(t *rapid.T) []string {
	body := pick(t, lockScripts)
	sha := luavm.Compile(body).SHA
	args := []string{pick(t, []string{"1", "1", "1", "1", "1", "9", "-1", "x"}), pick(t, vocabulary["key"]), "v", pick(t, vocabulary["ms"])}
	return pick(t, [][]string{
		{"SCRIPT", "LOAD", body},
		{"SCRIPT", "EXISTS", sha, "0"},
		append([]string{"EVAL", body}, args...),
		append([]string{"EVALSHA", sha}, args...),
		append([]string{"EVALSHA", strings.ToUpper(sha)}, args...),
		append([]string{"EVALSHA_RO", sha}, args...),
	})
}

func (g generator) single(t *rapid.T) []string {
	return pick(t, []func(*rapid.T) []string{g.command, g.command, g.command, g.command, g.command, g.command, g.script, g.storedScript})(t)
}

// request draws a command, a script, a transaction or a change of watches.
func (g generator) request(t *rapid.T) Request {
	r := Request{Conn: pick(t, []string{"one", "two"}), KeepScript: true, Subscribers: subscriptions}
	switch n := uniform.Draw(t, "kind") % 20; {
	case n < 4: // shows at once whether a command counts as a write
		watch := append([]string{"WATCH"}, vocabulary["key"]...)
		r.Commands = [][]string{{"UNWATCH"}, watch, g.single(t), {"MULTI"}, {"EXEC"}}
	case n < 14:
		r.Commands = [][]string{g.single(t)}
	case n < 17:
		r.Commands = [][]string{{"WATCH", pick(t, vocabulary["key"]), pick(t, vocabulary["key"])}}
		if oneIn(t, 8) {
			r.Commands = [][]string{{pick(t, []string{"UNWATCH", "UNWATCH", "EXEC", "DISCARD"})}}
		}
	default:
		r.Commands = [][]string{{"MULTI"}}
		for range uniform.Draw(t, "queued") % 4 {
			r.Commands = append(r.Commands, g.single(t))
		}
		r.Commands = append(r.Commands, []string{"EXEC"})
		if oneIn(t, 10) {
			r.Commands[len(r.Commands)-1] = []string{"DISCARD"}
		}
	}
	r.Full = oneIn(t, 25)
	return r
}

var subscriptions = []Subscription{{Channel: "news"}, {Channel: "n*", Pattern: true}, {Channel: "*", Pattern: true}}

// withTimes replaces the relative times in commands.
func withTimes(commands [][]string, now time.Time) [][]string {
	var resolved [][]string
	for _, words := range commands {
		words = slices.Clone(words)
		for i, word := range words {
			offset, _ := strconv.ParseInt(strings.TrimLeft(word, "@"), 10, 64)
			if strings.HasPrefix(word, "@@") {
				words[i] = strconv.FormatInt(now.Unix()+offset, 10)
			} else if strings.HasPrefix(word, "@") {
				words[i] = strconv.FormatInt(now.UnixMilli()+offset, 10)
			}
		}
		resolved = append(resolved, words)
	}
	return resolved
}

func TestEverySupportedCommandIsGenerated(t *testing.T) {
	generated := strings.Fields("MULTI EXEC DISCARD WATCH UNWATCH EVAL EVAL_RO EVALSHA EVALSHA_RO SCRIPT")
	for _, shape := range allShapes {
		generated = append(generated, strings.Fields(shape)[0])
	}
	slices.Sort(generated)
	if generated, supported := slices.Compact(generated), slices.Sorted(maps.Keys(commands)); !slices.Equal(generated, supported) {
		t.Errorf("generated %v\nsupported %v", generated, supported)
	}
}
