// Package keyspace models Redis as a function from a state and a request to a state and a reply.
// miniredis executes the commands, and package luavm the scripts.
package keyspace

import "time"

// NoTTL is the TTL of a key that never expires.
const NoTTL time.Duration = -1

// State is all that a Redis server remembers. Every slice is sorted, and is never changed in place.
type State struct {
	Entries []Entry
	Watches []Watch
	Scripts []string // the bodies that EVALSHA can run
}

// Entry is one key.
type Entry struct {
	Key  string
	Type string // string, hash, set, zset or list
	// Items is a string's value; a hash's fields and values, by field; a set's members, sorted;
	// a sorted set's members and scores, by member; or a list's elements.
	Items []string
	// TTL is the time left, or NoTTL. As in Redis, a key with 0 left is still there.
	TTL time.Duration
}

// Watch is one key that one connection watches.
type Watch struct {
	Conn  string
	Key   string
	Dirty bool // the key was written since, so the connection's EXEC will fail
}

// Subscription is one connection's interest in a channel, or in a pattern of channels.
type Subscription struct {
	Channel string
	Pattern bool
}

// Message is one PUBLISH.
type Message struct{ Channel, Payload string }

// Request is what Redis executes as one step.
type Request struct {
	// Commands is one command, or a whole transaction from MULTI to EXEC.
	Commands [][]string
	// Conn names the connection, if it watches keys or is about to.
	Conn string
	// KeepScript makes EVAL leave its script in State.Scripts. SCRIPT LOAD always does.
	KeepScript bool
	// Full says that memory is full under noeviction, so commands that may grow it fail with OOM.
	Full bool
	// Subscribers are the subscriptions that PUBLISH counts.
	Subscribers []Subscription
	Now         time.Time
}

// Result is the outcome of a [Request].
type Result struct {
	State State
	// Reply is the RESP2 reply to each command in turn, as on the wire.
	Reply     string
	Published []Message
	// Touched has every key that was read or written, by scripts too, whether or not it exists.
	// It may hold more. Scanned says that the reply depends on other keys as well.
	Touched []string
	Scanned bool
	// ReadsTTL says that the outcome depends on how long a key has left (TTL, EXPIRE GT), or moves
	// a TTL between keys (RENAME). Otherwise a key's TTL is kept to the nanosecond, cleared, or set
	// to whole milliseconds.
	ReadsTTL bool
	// ReadsClock says that the outcome depends on Request.Now (TIME, EXPIREAT, SET PXAT).
	ReadsClock bool
	// OutOfMemory says that Request.Full made a command fail.
	OutOfMemory bool
	// Unsupported names a command or Lua feature that the model lacks, even if a script swallowed
	// the error. The rest of the result then means nothing.
	Unsupported string
}
