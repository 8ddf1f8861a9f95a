package instance

import (
	"slices"
	"strings"
)

const (
	replyOK       = "+OK\r\n"
	replyNoScript = "-NOSCRIPT No matching script. Please use EVAL.\r\n"
	replyClosed   = "-ERR the check is over\r\n"
)

// serve works through the queue until a command needs the world.
func (c *conn) serve() {
	if c.skipLocal(); c.waiting == nil && len(c.queue) > 0 {
		n := 1
		if c.queue[0][0] == "MULTI" {
			n = max(1, 1+slices.IndexFunc(c.queue, func(words []string) bool { return words[0] == "EXEC" }))
		}
		c.waiting = &wait{op: c.operation(c.queue[:n:n]), conn: c}
		c.queue = c.queue[n:]
		c.s.await(c.waiting, c.from)
	}
}

// skipLocal answers the commands at the head of the queue that are no steps.
func (c *conn) skipLocal() {
	for c.waiting == nil && len(c.queue) > 0 && c.serveLocally(c.queue[0]) {
		c.queue = c.queue[1:]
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
	case name == "PING" && c.s.strategy == nil && !c.s.request.Pings:
		c.reply("+PONG\r\n")
	case name == "UNSUBSCRIBE", name == "PUNSUBSCRIBE":
		c.unsubscribe(words)
	case name == "UNWATCH" && c.watch == 0:
		c.reply(replyOK)
	case c.s.closing:
		c.reply(replyClosed)
	case !c.s.request.ScriptCache && c.s.scripts.refuses(words, c.sender):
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
		case name == "SCRIPT":
			c.s.scripts.manage(words)
		case strings.HasPrefix(name, "EVAL") && len(words) > 1:
			op.KeepScript = c.s.request.ScriptCache || c.s.scripts.resolve(words, c.sender) || op.KeepScript
		}
	}
	return op
}
