package realredis

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachecheck/cachecheck/internal/redisconn"
	"github.com/cachecheck/cachecheck/internal/resp"
)

// ownKeys reads and changes the keys under a prefix. Names are given and returned without it.
type ownKeys struct {
	conn   *redisconn.Conn
	prefix string
}

// entry is the content of one key.
type entry struct {
	kind    string
	items   []string // in the order of model.Key
	expires int64    // in the server's Unix milliseconds, or never
}

const never = -1

// kinds says how to read and write each type of key.
var kinds = map[string]struct {
	read, write string
	readArgs    []string
	element     int // the items in one element, if elements are unordered
}{
	"string": {read: "GET", write: "SET"},
	"list":   {read: "LRANGE", write: "RPUSH", readArgs: []string{"0", "-1"}},
	"set":    {read: "SMEMBERS", write: "SADD", element: 1},
	"hash":   {read: "HGETALL", write: "HSET", element: 2},
	"zset":   {read: "ZRANGE", write: "ZADD", readArgs: []string{"0", "-1", "WITHSCORES"}, element: 2},
}

// newEntry puts items in the one form in which they can be compared.
func newEntry(kind string, items []string, expires int64) entry {
	items = sortElements(items, kinds[kind].element)
	for i := 1; kind == "zset" && i < len(items); i += 2 {
		if score, err := strconv.ParseFloat(items[i], 64); err == nil {
			items[i] = strconv.FormatFloat(score, 'g', -1, 64)
		}
	}
	return entry{kind, items, expires}
}

// sortElements returns a copy of items, with its runs of the given size sorted unless that is 0.
func sortElements(items []string, size int) []string {
	if size == 0 {
		return slices.Clone(items)
	}
	return slices.Concat(slices.SortedFunc(slices.Chunk(items, size), slices.Compare)...)
}

func (e entry) sameContent(other entry) bool {
	return e.kind == other.kind && slices.Equal(e.items, other.items)
}

func integer(reply resp.Value) int64 {
	n, _ := strconv.ParseInt(reply.Text, 10, 64)
	return n
}

func (k ownKeys) names() ([]string, error) {
	var names []string
	for cursor := "0"; ; {
		replies, err := k.conn.Do([]string{"SCAN", cursor, "MATCH", k.prefix + "*", "COUNT", "1000"})
		if err != nil {
			return nil, err
		}
		page := replies[0].Items
		if len(page) != 2 {
			return nil, resp.ErrMalformed
		}
		for _, name := range page[1].Words() {
			names = append(names, strings.TrimPrefix(name, k.prefix))
		}
		if cursor = page[0].Text; cursor == "0" {
			slices.Sort(names)
			return slices.Compact(names), nil
		}
	}
}

// each sends the command for every named key.
func (k ownKeys) each(command string, names []string, args ...string) ([]resp.Value, error) {
	commands := make([][]string, len(names))
	for i, name := range names {
		commands[i] = append([]string{command, k.prefix + name}, args...)
	}
	return k.conn.Do(commands...)
}

// expiries returns every key's name, in order, and its expiry time.
func (k ownKeys) expiries() (names []string, expires []int64, err error) {
	if names, err = k.names(); err != nil {
		return nil, nil, err
	}
	replies, err := k.each("PEXPIRETIME", names)
	for _, reply := range replies {
		expires = append(expires, integer(reply))
	}
	return names, expires, err
}

func (k ownKeys) read() (map[string]entry, error) {
	names, expires, err := k.expiries()
	if err != nil {
		return nil, err
	}
	types, err := k.each("TYPE", names)
	if err != nil {
		return nil, err
	}
	reads := make([][]string, len(names))
	for i, name := range names {
		kind, known := kinds[types[i].Text]
		if !known {
			return nil, fmt.Errorf("cannot read the key %q, of type %q", name, types[i].Text)
		}
		reads[i] = append([]string{kind.read, k.prefix + name}, kind.readArgs...)
	}
	contents, err := k.conn.Do(reads...)
	entries := map[string]entry{}
	for i, content := range contents {
		items := content.Words()
		if content.Kind == resp.Bulk {
			items = []string{content.Text}
		}
		entries[names[i]] = newEntry(types[i].Text, items, expires[i])
	}
	return entries, err
}

// become makes the keys equal to wanted. It leaves alone those that are, which someone may watch.
func (k ownKeys) become(wanted map[string]entry) error {
	current, err := k.read()
	if err != nil {
		return err
	}
	kept := func(name string) bool {
		return current[name].sameContent(wanted[name]) && current[name].expires == wanted[name].expires
	}
	var commands [][]string
	for name := range current {
		if !kept(name) {
			commands = append(commands, []string{"DEL", k.prefix + name})
		}
	}
	for name, e := range wanted {
		kind, known := kinds[e.kind]
		if !known {
			return fmt.Errorf("cannot write the key %q, of type %q", name, e.kind)
		}
		if kept(name) {
			continue
		}
		items := slices.Clone(e.items)
		if e.kind == "zset" {
			slices.Reverse(items) // ZADD takes each score before its member
		}
		commands = append(commands, append([]string{kind.write, k.prefix + name}, items...))
		if e.expires != never {
			commands = append(commands, []string{"PEXPIREAT", k.prefix + name, strconv.FormatInt(e.expires, 10)})
		}
	}
	_, err = k.conn.Do(commands...)
	return err
}

func (k ownKeys) removeAll() error {
	names, err := k.names()
	if err == nil {
		_, err = k.each("DEL", names)
	}
	return err
}

// expire gives the keys a last millisecond, and waits until Redis has expired them.
func (k ownKeys) expire(names []string) error {
	if _, err := k.each("PEXPIRE", names, "1"); err != nil {
		return err
	}
	for patience := 5000; len(names) > 0; patience-- {
		time.Sleep(time.Millisecond)
		exist, err := k.each("EXISTS", names)
		left := slices.IndexFunc(exist, func(reply resp.Value) bool { return integer(reply) != 0 })
		if left < 0 {
			return err
		}
		if patience == 0 {
			return fmt.Errorf("the key %q outlives its TTL", names[left])
		}
	}
	return nil
}
