package confine

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// layout says which words of a command are keys or channels. The command's name is word 0.
type layout struct {
	first, last, step int // a range, if step is not 0; a last of -1 is the final word
	count             int // if not 0, the word that counts the keys that follow it
	maxWords          int // if not 0, more words could reach past the keys
}

// allowed is every command that may be sent, by a client or by a script. Each acts only on the
// keys or channels that its layout names, and none blocks.
var allowed = func() map[string]layout {
	commands := map[string]layout{}
	for l, names := range map[layout]string{
		{}: "PING ECHO TIME MULTI EXEC DISCARD UNWATCH KEYS SCAN DBSIZE",
		{first: 1, last: 1, step: 1}: `
			GET SET SETNX SETEX PSETEX GETSET GETDEL GETEX APPEND STRLEN GETRANGE SUBSTR
			INCR INCRBY INCRBYFLOAT DECR DECRBY
			TYPE TTL PTTL EXPIRETIME PEXPIRETIME EXPIRE PEXPIRE EXPIREAT PEXPIREAT PERSIST
			HGET HSET HSETNX HMGET HMSET HDEL HEXISTS HGETALL HKEYS HVALS HLEN HSTRLEN HINCRBY
			HINCRBYFLOAT HSCAN SADD SREM SCARD SISMEMBER SMISMEMBER SMEMBERS SSCAN
			LPUSH RPUSH LPUSHX RPUSHX LPOP RPOP LLEN LINDEX LRANGE LSET LREM LTRIM LINSERT LPOS
			ZADD ZREM ZCARD ZCOUNT ZLEXCOUNT ZSCORE ZMSCORE ZINCRBY ZRANK ZREVRANK ZPOPMIN ZPOPMAX
			ZRANGE ZREVRANGE ZRANGEBYSCORE ZREVRANGEBYSCORE ZRANGEBYLEX ZREVRANGEBYLEX ZSCAN
			ZREMRANGEBYRANK ZREMRANGEBYSCORE ZREMRANGEBYLEX PUBLISH`,
		{first: 1, last: 2, step: 1}: "RENAME RENAMENX SMOVE LMOVE RPOPLPUSH ZRANGESTORE",
		{first: 1, last: -1, step: 1}: `
			DEL UNLINK EXISTS TOUCH MGET WATCH SUNION SINTER SDIFF SUNIONSTORE SINTERSTORE SDIFFSTORE
			SUBSCRIBE PSUBSCRIBE UNSUBSCRIBE PUNSUBSCRIBE`,
		{first: 1, last: -1, step: 2}:             "MSET MSETNX",
		{first: 1, last: 2, step: 1, maxWords: 4}: "COPY", // but not to another database
		{count: 1}:                             "ZUNION ZINTER ZDIFF SINTERCARD ZINTERCARD",
		{first: 1, last: 1, step: 1, count: 2}: "ZUNIONSTORE ZINTERSTORE ZDIFFSTORE",
	} {
		for name := range strings.FieldsSeq(names) {
			commands[name] = l
		}
	}
	return commands
}()

// timed has the commands that set or read an expiry, each with the fewest words that it takes.
var timed = map[string]int{
	"SET": 4, "SETEX": 4, "PSETEX": 4, "GETEX": 3, "EXPIRE": 3, "PEXPIRE": 3, "EXPIREAT": 3, "PEXPIREAT": 3,
	"TTL": 2, "PTTL": 2, "EXPIRETIME": 2, "PEXPIRETIME": 2,
}

// unordered has the commands whose reply comes in any order, each with the size of one element.
var unordered = map[string]int{
	"KEYS": 1, "SMEMBERS": 1, "SUNION": 1, "SINTER": 1, "SDIFF": 1, "HKEYS": 1, "HVALS": 1, "HGETALL": 2,
	"SCAN": 1, "SSCAN": 1, "HSCAN": 2, "ZSCAN": 2,
}

// Unordered returns how many items make one element of the named command's reply, if the elements
// come in no fixed order, and otherwise 0.
func Unordered(name string) int { return unordered[name] }

// Name returns a command's name as this package spells it. As in Redis, only ASCII has a case.
func Name(command []string) string {
	if len(command) == 0 {
		return ""
	}
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' {
			return r - 'a' + 'A'
		}
		return r
	}, command[0])
}

// prefixed returns a copy of the command with the prefix on every key.
func (l layout) prefixed(prefix string, command []string) []string {
	words := slices.Clone(command)
	last := len(words) - 1
	if l.last >= 0 {
		last = min(last, l.last)
	}
	for i := l.first; l.step != 0 && i <= last; i += l.step {
		words[i] = prefix + words[i]
	}
	if l.count != 0 && l.count < len(words) {
		n, _ := strconv.Atoi(words[l.count]) // Redis refuses what is no number
		for i := l.count + 1; i < len(words) && i-l.count <= n; i++ {
			words[i] = prefix + words[i]
		}
	}
	return words
}

// luaCommands returns the tables above as a Lua statement.
func luaCommands() string {
	var lua strings.Builder
	lua.WriteString("local allowed = {")
	for _, name := range slices.Sorted(maps.Keys(allowed)) {
		l := allowed[name]
		fmt.Fprintf(&lua, "%s={%d,%d,%d,%d,%d,%d},", name, l.first, l.last, l.step, l.count, l.maxWords, unordered[name])
	}
	return lua.String() + "}\n"
}
