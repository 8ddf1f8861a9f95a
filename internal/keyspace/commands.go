package keyspace

import (
	"slices"
	"strings"

	"github.com/cachecheck/cachecheck/internal/resp"
)

type flags uint8

const (
	writes     flags = 1 << iota
	grows            // refused when memory is full
	noScript         // refused inside a script
	readsTTL         // see Result.ReadsTTL
	readsClock       // see Result.ReadsClock

	adds = writes | grows
)

// command describes one supported command.
type command struct {
	// required has a letter for each argument that must be there: k for a key, i for an integer
	// and v for anything else. The letters of optional repeat over any further arguments.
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
		"GETRANGE": {"kii", "", 0, nil},
		"SET":      {"kv", "v", adds, (*x).set},
		"SETNX":    {"kv", "", adds, nil},
		"SETEX":    {"kiv", "", adds, nil},
		"PSETEX":   {"kiv", "", adds, nil},
		"MSET":     {"kv", "kv", adds, nil},
		"MSETNX":   {"kv", "kv", adds, nil},
		"GETSET":   {"kv", "", adds, nil},
		"GETDEL":   {"k", "", writes, nil},
		"GETEX":    {"k", "v", writes, (*x).set},
		"APPEND":   {"kv", "", adds, nil},
		"INCR":     {"k", "", adds, nil},
		"DECR":     {"k", "", adds, nil},
		"INCRBY":   {"ki", "", adds, nil},
		"DECRBY":   {"ki", "", adds, nil},

		"HGET":    {"kv", "", 0, nil},
		"HMGET":   {"kv", "v", 0, nil},
		"HGETALL": {"k", "", 0, nil},
		"HKEYS":   {"k", "", 0, nil},
		"HVALS":   {"k", "", 0, nil},
		"HLEN":    {"k", "", 0, nil},
		"HEXISTS": {"kv", "", 0, nil},
		"HSTRLEN": {"kv", "", 0, nil},
		"HSET":    {"kvv", "v", adds, nil},
		"HMSET":   {"kvv", "v", adds, nil},
		"HSETNX":  {"kvv", "", adds, nil},
		"HINCRBY": {"kvi", "", adds, nil},
		"HDEL":    {"kv", "v", writes, nil},

		"SMEMBERS":   {"k", "", 0, nil},
		"SCARD":      {"k", "", 0, nil},
		"SISMEMBER":  {"kv", "", 0, nil},
		"SMISMEMBER": {"kv", "v", 0, nil},
		"SUNION":     {"k", "k", 0, nil},
		"SINTER":     {"k", "k", 0, nil},
		"SDIFF":      {"k", "k", 0, nil},
		"SADD":       {"kv", "v", adds, nil},
		"SREM":       {"kv", "v", writes, nil},

		"ZCARD":            {"k", "", 0, nil},
		"ZCOUNT":           {"kvv", "", 0, nil},
		"ZSCORE":           {"kv", "", 0, nil},
		"ZRANK":            {"kv", "", 0, nil},
		"ZREVRANK":         {"kv", "", 0, nil},
		"ZRANGE":           {"kvv", "v", 0, nil},
		"ZREVRANGE":        {"kii", "v", 0, nil},
		"ZRANGEBYSCORE":    {"kvv", "v", 0, nil},
		"ZREVRANGEBYSCORE": {"kvv", "v", 0, nil},
		"ZADD":             {"kvv", "v", adds, nil},
		"ZINCRBY":          {"kvv", "", adds, nil},
		"ZREM":             {"kv", "v", writes, nil},
		"ZREMRANGEBYSCORE": {"kvv", "", writes, nil},
		"ZREMRANGEBYRANK":  {"kii", "", writes, nil},
		"ZPOPMIN":          {"k", "i", writes, nil},
		"ZPOPMAX":          {"k", "i", writes, nil},

		"LLEN":   {"k", "", 0, nil},
		"LINDEX": {"ki", "", 0, nil},
		"LRANGE": {"kii", "", 0, nil},
		"LPUSH":  {"kv", "v", adds, nil},
		"RPUSH":  {"kv", "v", adds, nil},
		"LSET":   {"kiv", "", adds, nil},
		"LPOP":   {"k", "i", writes, nil},
		"RPOP":   {"k", "i", writes, nil},
		"LREM":   {"kiv", "", writes, nil},
		"LTRIM":  {"kii", "", writes, nil},

		"EXISTS":      {"k", "k", 0, nil},
		"TOUCH":       {"k", "k", 0, nil},
		"TYPE":        {"k", "", 0, nil},
		"KEYS":        {"v", "", 0, (*x).scan},
		"SCAN":        {"v", "v", 0, (*x).scan},
		"DEL":         {"k", "k", writes, nil},
		"UNLINK":      {"k", "k", writes, nil},
		"RENAME":      {"kk", "", writes | readsTTL, nil},
		"RENAMENX":    {"kk", "", writes | readsTTL, nil},
		"TTL":         {"k", "", readsTTL, nil},
		"PTTL":        {"k", "", readsTTL, nil},
		"EXPIRETIME":  {"k", "", readsTTL | readsClock, nil},
		"PEXPIRETIME": {"k", "", readsTTL | readsClock, nil},
		"PERSIST":     {"k", "", writes, nil},
		"EXPIRE":      {"ki", "v", writes, (*x).expire},
		"PEXPIRE":     {"ki", "v", writes, (*x).expire},
		"EXPIREAT":    {"ki", "v", writes | readsClock, (*x).expire},
		"PEXPIREAT":   {"ki", "v", writes | readsClock, (*x).expire},

		"PING":    {"", "v", 0, nil},
		"ECHO":    {"v", "", 0, nil},
		"TIME":    {"", "", readsClock, (*x).time},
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
		"SCRIPT":     {"vv", "v", noScript, (*x).scriptCommand},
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
	e.ReadsClock = e.ReadsClock || c.flags&readsClock != 0
	for i, arg := range c.args {
		if c.role(i) != 'k' {
			continue
		}
		e.touch(arg)
		if c.flags&writes == 0 {
			continue
		}
		e.written = append(e.written, arg)
		if slices.ContainsFunc(e.State.Watches, func(w Watch) bool { return w.Key == arg && !w.Dirty }) {
			written := e.store.watchWrites(arg)
			defer func() {
				if written() {
					e.State.Watches = dirtied(e.State.Watches, arg)
				}
			}()
		}
	}
	if c.handle != nil {
		return c.handle(e, c)
	}
	return e.forward(c)
}

// forward lets miniredis answer.
func (e *execution) forward(c call) resp.Value {
	return e.store.do(append([]string{c.name}, c.args...)...)
}
