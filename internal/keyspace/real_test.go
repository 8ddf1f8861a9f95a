package keyspace

import (
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/internal/redisserver/redistest"
	"github.com/cachecheck/cachecheck/internal/resp"
)

// fataler is a *testing.T or a *rapid.T.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// startRedis starts a private server and returns a function that connects to it.
func startRedis(t *testing.T) (connect func() *client) {
	t.Helper()
	server := redistest.Start(t, "--enable-debug-command", "yes")
	return func() *client {
		conn, err := net.Dial("unix", server.Socket)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		return &client{conn: conn}
	}
}

// client speaks raw RESP2, so that replies can be compared as they are on the wire.
type client struct {
	conn   net.Conn
	unread string
	buffer [16 << 10]byte
}

// do sends commands in one write and returns their replies.
func (c *client) do(t fataler, commands ...[]string) []resp.Value {
	t.Helper()
	var out strings.Builder
	for _, words := range commands {
		out.WriteString(resp.Strings(words...).Encode())
	}
	if _, err := c.conn.Write([]byte(out.String())); err != nil {
		t.Fatalf("%v", err)
	}
	var replies []resp.Value
	for len(replies) < len(commands) {
		reply, rest, err := resp.Cut(c.unread)
		if err == nil {
			replies, c.unread = append(replies, reply), rest
			continue
		}
		n, readErr := c.conn.Read(c.buffer[:])
		if readErr != nil {
			t.Fatalf("%v after %q", readErr, commands)
		}
		c.unread += string(c.buffer[:n])
	}
	return replies
}

func (c *client) version(t fataler) string {
	var found []string
	for line := range strings.FieldsSeq(c.do(t, []string{"INFO", "server"})[0].Text) {
		if strings.HasPrefix(line, "redis_version:") || strings.HasPrefix(line, "valkey_version:") {
			found = append(found, line)
		}
	}
	return found[len(found)-1]
}

// clockOf reads a reply to TIME, to the millisecond.
func clockOf(reply resp.Value) time.Time {
	seconds, _ := strconv.ParseInt(reply.Items[0].Text, 10, 64)
	micros, _ := strconv.ParseInt(reply.Items[1].Text, 10, 64)
	return time.UnixMilli(seconds*1000 + micros/1000)
}

// dumpScript returns each key's name, type, deadline and contents.
const dumpScript = `
local readers = {string={'GET'}, hash={'HGETALL'}, set={'SMEMBERS'}, zset={'ZRANGE',0,-1,'WITHSCORES'}, list={'LRANGE',0,-1}}
local all = {}
for _, key in ipairs(redis.call('KEYS', '*')) do
  local kind = redis.call('TYPE', key).ok
  local reader = readers[kind]
  if reader then
    all[#all+1] = {key, kind, redis.call('PEXPIRETIME', key), redis.call(reader[1], key, unpack(reader, 2))}
  end
end
return all`

// entriesOf reads the reply to dumpScript, with TTLs counted from now.
func entriesOf(dump resp.Value, now time.Time) []Entry {
	var entries []Entry
	for _, key := range sortedGroups(dump.Items, 1) {
		e := Entry{Key: key.Items[0].Text, Type: key.Items[1].Text, TTL: NoTTL}
		if deadline, _ := strconv.ParseInt(key.Items[2].Text, 10, 64); deadline >= 0 {
			e.TTL = time.UnixMilli(deadline).Sub(now)
		}
		switch contents := key.Items[3]; e.Type {
		case "string":
			e.Items = []string{contents.Text}
		case "list":
			e.Items = contents.Words()
		case "set":
			e.Items = array(sortedGroups(contents.Items, 1)...).Words()
		default:
			e.Items = array(sortedGroups(contents.Items, 2)...).Words()
		}
		entries = append(entries, e)
	}
	return entries
}
