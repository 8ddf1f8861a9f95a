package instance

import (
	"crypto/sha1"
	"encoding/hex"
	"slices"
	"strings"
)

const (
	replyOK       = "+OK\r\n"
	replyNoScript = "-NOSCRIPT No matching script. Please use EVAL.\r\n"
	replyClosed   = "-ERR the check is over\r\n"
)

// script is one that the instance has sent.
type script struct {
	body string
	// loaded says that the code sent it with SCRIPT LOAD, and so may count on Redis keeping it.
	loaded bool
}

// serve works through the queue until a command needs the world.
func (c *conn) serve() {
	for c.waiting == nil && len(c.queue) > 0 {
		for _, words := range c.queue {
			words[0] = strings.ToUpper(words[0])
		}
		if c.serveLocally(c.queue[0]) {
			c.queue = c.queue[1:]
			continue
		}
		n := 1
		if c.queue[0][0] == "MULTI" {
			n = max(1, 1+slices.IndexFunc(c.queue, func(words []string) bool { return words[0] == "EXEC" }))
		}
		c.waiting = &wait{op: c.operation(c.queue[:n:n]), conn: c}
		c.queue = c.queue[n:]
		c.s.await(c.waiting, c.from)
	}
}

// serveLocally answers a command that concerns this connection alone, and so is no step.
func (c *conn) serveLocally(words []string) bool {
	switch name := words[0]; {
	case name == "HELLO":
		c.reply("-ERR unknown command 'HELLO'\r\n") // clients fall back to RESP2
	case name == "AUTH", name == "CLIENT" && subcommand(words, "SETINFO", "SETNAME"):
		c.reply(replyOK)
	case name == "SELECT" && len(words) == 2 && (c.s.database == "" || c.s.database == words[1]):
		c.s.database = words[1]
		c.selected = true
		c.reply(replyOK)
	case name == "PING" && c.subscriptions != nil:
		c.push("pong", strings.Join(words[1:], ""))
	case name == "PING" && c.s.strategy == nil:
		c.reply("+PONG\r\n")
	case name == "UNSUBSCRIBE", name == "PUNSUBSCRIBE":
		c.unsubscribe(words)
	case name == "UNWATCH" && c.watch == 0:
		c.reply(replyOK)
	case c.s.closing:
		c.reply(replyClosed)
	case strings.HasPrefix(name, "EVALSHA") && len(words) > 1 && c.s.scripts[words[1]].body == "":
		// The client answers with EVAL. The failed attempt changes nothing in Redis.
		c.reply(replyNoScript)
	default:
		return false
	}
	return true
}

func subcommand(words []string, names ...string) bool {
	return len(words) > 1 && slices.Contains(names, strings.ToUpper(words[1]))
}

func (c *conn) operation(commands [][]string) Op {
	op := Op{Commands: commands, Watch: c.watch}
	if c.selected {
		c.s.usedSelected = true
	} else {
		c.s.usedDefault = true
	}
	if c.s.usedSelected && c.s.usedDefault && c.s.database != "0" {
		c.s.failLocked(Unsupported, "the code uses two Redis databases, and the model has one", callSite())
	}
	for _, words := range commands {
		switch name := words[0]; {
		case name == "SUBSCRIBE", name == "PSUBSCRIBE":
			op.Kind = Subscribe
		case name == "WATCH" && c.watch == 0:
			owner := c.s.slots[c.from.slot]
			owner.watches++
			c.watch, op.Watch = owner.watches, owner.watches
		case name == "EXEC", name == "UNWATCH":
			c.watch = 0
		case name == "SCRIPT" && subcommand(words, "LOAD") && len(words) == 3:
			c.s.scripts[sha(words[2])] = script{body: words[2], loaded: true}
		case strings.HasPrefix(name, "EVAL") && len(words) > 1:
			op.KeepScript = c.s.resolveScript(words) || op.KeepScript
		}
	}
	return op
}

// resolveScript turns EVALSHA into EVAL unless the code loaded the script itself, so that Redis's
// script cache is part of the state only for code that depends on it. It reports whether it did load it.
func (s *session) resolveScript(words []string) (loaded bool) {
	if !strings.HasPrefix(words[0], "EVALSHA") {
		hash := sha(words[1])
		loaded = s.scripts[hash].loaded
		s.scripts[hash] = script{body: words[1], loaded: loaded}
		return loaded
	}
	known := s.scripts[words[1]]
	if known.body != "" && !known.loaded {
		words[0], words[1] = strings.Replace(words[0], "EVALSHA", "EVAL", 1), known.body
	}
	return false
}

func sha(body string) string {
	sum := sha1.Sum([]byte(body))
	return hex.EncodeToString(sum[:])
}
