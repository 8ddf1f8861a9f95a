package keyspace

import (
	"slices"
	"strings"

	"github.com/cachecheck/cachecheck/internal/resp"
)

type flags uint8

const (
	writes   flags = 1 << iota
	grows          // refused when memory is full
	noScript       // refused inside a script
	readsTTL       // see Result.ReadsTTL

	adds = writes | grows
)

// command describes one supported command.
type command struct {
	// required has a letter for each argument that must be there: k for a key, i for an integer,
	// f for a score or a bound on scores, and v for anything else. The letters of optional repeat
	// over any further arguments.
	required, optional string
	flags              flags
	// handle corrects miniredis or stands in for it. Without it, miniredis answers.
	handle func(*execution, call) resp.Value
}

// commands is the allow-list.
var commands map[string]command

// The table is filled here because scripts refer back to it.
func init() {
	type x = execution
	commands = map[string]command{
		"GET":      {"k", "", 0, nil},
		"MGET":     {"k", "k", 0, nil},
		"STRLEN":   {"k", "", 0, nil},
		"GETRANGE": {"kii", "", 0, (*x).getRange},
		"SET":      {"kv", "v", adds, (*x).set},
		"SETNX":    {"kv", "", adds, nil},
		"SETEX":    {"kiv", "", adds, (*x).setWithTTL},
		"PSETEX":   {"kiv", "", adds, (*x).setWithTTL},
		"MSET":     {"kv", "kv", adds, nil},
		"MSETNX":   {"kv", "kv", adds, nil},
		"GETSET":   {"kv", "", adds, nil},
		"GETDEL":   {"k", "", writes, nil},
		"GETEX":    {"k", "v", writes, (*x).set},
		"APPEND":   {"kv", "", adds, nil},
		"GETBIT":   {"ki", "", 0, nil},
		"SETBIT":   {"kii", "", adds, (*x).setBit},
		"INCR":     {"k", "", adds, nil},
		"DECR":     {"k", "", adds, nil},
		"INCRBY":   {"ki", "", adds, nil},
		"DECRBY":   {"ki", "", adds, nil},

		"HGET":    {"kv", "", 0, nil},
		"HMGET":   {"kv", "v", 0, nil},
		"HGETALL": {"k", "", 0, nil},
		"HKEYS":   {"k", "", 0, nil},
		"HVALS":   {"k", "", 0, (*x).hashValues},
		"HLEN":    {"k", "", 0, nil},
		"HEXISTS": {"kv", "", 0, nil},
		"HSTRLEN": {"kv", "", 0, nil},
		"HSCAN":   {"kv", "v", 0, (*x).scan},
		"HSET":    {"kvv", "v", adds, nil},
		"HMSET":   {"kvv", "v", adds, nil},
		"HSETNX":  {"kvv", "", adds, nil},
		"HINCRBY": {"kvi", "", adds, (*x).incrementField},
		"HDEL":    {"kv", "v", writes, nil},

		"SMEMBERS":   {"k", "", 0, nil},
		"SCARD":      {"k", "", 0, nil},
		"SISMEMBER":  {"kv", "", 0, nil},
		"SMISMEMBER": {"kv", "v", 0, nil},
		"SUNION":     {"k", "k", 0, (*x).combineSets},
		"SINTER":     {"k", "k", 0, (*x).combineSets},
		"SDIFF":      {"k", "k", 0, (*x).combineSets},
		"SSCAN":      {"kv", "v", 0, (*x).scan},
		"SADD":       {"kv", "v", adds, nil},
		"SREM":       {"kv", "v", writes, nil},

		"ZCARD":            {"k", "", 0, nil},
		"ZCOUNT":           {"kff", "", 0, nil},
		"ZSCORE":           {"kv", "", 0, nil},
		"ZRANK":            {"kv", "", 0, nil},
		"ZREVRANK":         {"kv", "", 0, nil},
		"ZRANGE":           {"kvv", "v", 0, (*x).sortedRange},
		"ZREVRANGE":        {"kii", "v", 0, nil},
		"ZRANGEBYSCORE":    {"kff", "v", 0, (*x).sortedRange},
		"ZREVRANGEBYSCORE": {"kff", "v", 0, (*x).sortedRange},
		"ZADD":             {"kvv", "v", adds, (*x).sortedAdd},
		"ZINCRBY":          {"kfv", "", adds, nil},
		"ZREM":             {"kv", "v", writes, nil},
		"ZREMRANGEBYSCORE": {"kff", "", writes, nil},
		"ZREMRANGEBYRANK":  {"kii", "", writes, nil},
		"ZPOPMIN":          {"k", "i", writes, nil},
		"ZPOPMAX":          {"k", "i", writes, nil},

		"LLEN":   {"k", "", 0, nil},
		"LINDEX": {"ki", "", 0, (*x).listIndex},
		"LRANGE": {"kii", "", 0, nil},
		"LPUSH":  {"kv", "v", adds, nil},
		"RPUSH":  {"kv", "v", adds, nil},
		"LSET":   {"kiv", "", adds, (*x).listIndex},
		"LPOP":   {"k", "i", writes, nil},
		"RPOP":   {"k", "i", writes, nil},
		"LREM":   {"kiv", "", writes, nil},
		"LTRIM":  {"kii", "", writes, (*x).trim},

		"EXISTS":      {"k", "k", 0, nil},
		"TOUCH":       {"k", "k", 0, nil},
		"TYPE":        {"k", "", 0, nil},
		"KEYS":        {"v", "", 0, (*x).keys},
		"SCAN":        {"v", "v", 0, (*x).scan},
		"DEL":         {"k", "k", writes, nil},
		"UNLINK":      {"k", "k", writes, nil},
		"RENAME":      {"kk", "", writes | readsTTL, nil},
		"RENAMENX":    {"kk", "", writes | readsTTL, nil},
		"TTL":         {"k", "", readsTTL, nil},
		"PTTL":        {"k", "", readsTTL, nil},
		"EXPIRETIME":  {"k", "", readsTTL, (*x).expireTime},
		"PEXPIRETIME": {"k", "", readsTTL, (*x).expireTime},
		"PERSIST":     {"k", "", writes, nil},
		"EXPIRE":      {"ki", "v", writes, (*x).expire},
		"PEXPIRE":     {"ki", "v", writes, (*x).expire},
		"EXPIREAT":    {"ki", "v", writes, (*x).expire},
		"PEXPIREAT":   {"ki", "v", writes, (*x).expire},

		"PING":    {"", "v", 0, nil},
		"ECHO":    {"v", "", 0, nil},
		"TIME":    {"", "", 0, (*x).time},
		"PUBLISH": {"vv", "", 0, (*x).publish},

		"MULTI":      {"", "", noScript, nil},
		"EXEC":       {"", "", noScript, (*x).withoutMulti},
		"DISCARD":    {"", "", noScript, (*x).withoutMulti},
		"WATCH":      {"k", "k", noScript, (*x).watch},
		"UNWATCH":    {"", "", noScript, (*x).unwatch},
		"EVAL":       {"vv", "v", noScript, (*x).eval},
		"EVAL_RO":    {"vv", "v", noScript, (*x).eval},
		"EVALSHA":    {"vv", "v", noScript, (*x).eval},
		"EVALSHA_RO": {"vv", "v", noScript, (*x).eval},
		"SCRIPT":     {"v", "v", noScript, (*x).scriptCommand},
	}
}

// call is a supported command with its arguments.
type call struct {
	command
	name string // in upper case
	args []string
}

func parse(words []string) call {
	if len(words) == 0 {
		refuse("an empty command")
	}
	name := strings.ToUpper(words[0])
	cmd, ok := commands[name]
	if !ok {
		refuse("%s", name)
	}
	if (name == "ZRANK" || name == "ZREVRANK") && len(words) > 3 {
		refuse("%s %s", name, words[3]) // Redis 7.0 would not even queue it
	}
	return call{cmd, name, slices.Clone(words[1:])}
}

func (c call) hasArity() bool {
	return len(c.args) == len(c.required) || len(c.args) > len(c.required) && c.optional != ""
}

func (c call) arityError() resp.Value {
	return failure("ERR wrong number of arguments for '" + strings.ToLower(c.name) + "' command")
}

// role returns the letter that describes an argument.
func (c call) role(i int) byte {
	if i < len(c.required) {
		return c.required[i]
	}
	return c.optional[(i-len(c.required))%len(c.optional)]
}

// run executes a command that has been admitted.
func (e *execution) run(c call) resp.Value {
	e.ReadsTTL = e.ReadsTTL || c.flags&readsTTL != 0
	var checks []func()
	for i, arg := range c.args {
		switch c.role(i) {
		case 'i':
			c.args[i] = strictInteger(arg)
		case 'f':
			c.checkScore(arg)
		case 'k':
			e.touch(arg)
			if c.flags&writes != 0 {
				e.written = append(e.written, arg)
				checks = append(checks, e.guardWatches(arg))
			}
		}
	}
	if c.handle == nil {
		c.handle = (*execution).forward
	}
	reply := c.handle(e, c)
	for _, check := range checks {
		check()
	}
	return reply
}

// forward lets miniredis answer.
func (e *execution) forward(c call) resp.Value {
	return e.store.do(append([]string{c.name}, c.args...)...)
}
