package model

import "time"

// Trace is one schedule, with all that happened along it. It needs no code to be shown.
type Trace struct {
	// Strategy names a strategy that explore contains; Test names the test that checked any other.
	Strategy string   `json:"strategy,omitempty"`
	Test     string   `json:"test,omitempty"`
	Scenario Scenario `json:"scenario"`
	// Property is what broke. The checks that always apply are "no-panic", "no-deadlock" and
	// "stored-values". It is empty in the schedule that led to an incomplete verdict.
	Property string `json:"property"`
	// Message is one sentence on what broke, at the last step.
	Message Text `json:"message"`
	// Advice says what usually causes this, and what avoids it.
	Advice string `json:"advice,omitempty"`
	// Patched says that the code repeats itself only on the patched Go runtime.
	Patched bool `json:"patched,omitempty"`
	// BySeat says that a caller's random draws follow from its instance and its turn there, and not
	// from its number.
	BySeat bool `json:"bySeat,omitempty"`
	// ScriptCache says that the code depends on which scripts Redis has, so each EVALSHA is a step.
	ScriptCache bool `json:"scriptCache,omitempty"`

	Steps []Step `json:"steps"`
}

// Move is one choice of the scheduler.
type Move struct {
	Kind MoveKind `json:"kind"`
	// Instance counts from 1. It is 0 for a move of Redis or of time.
	Instance int `json:"instance,omitempty"`
	// Call counts from 1: readers, writers, deleters, then warm-ups and probes. It is 0 for none.
	Call int `json:"call,omitempty"`
	// Op counts, from 1, the commands and source calls that the call has made. A request and its
	// reply have the same Instance, Call and Op.
	Op int `json:"op,omitempty"`
	// Index picks, from 0, among the keys that may be dropped or the commands that are late. If not 0,
	// it is the nanoseconds of a tick that stops short, or says that a cancel or resume overtakes an answer.
	Index int `json:"index,omitempty"`
}

// Step is a [Move] and its effects.
type Step struct {
	Move
	// At is the virtual time once the move is made, from the start of the schedule.
	At time.Duration `json:"at"`
	// Setup marks the steps that start the instances and warm the cache, before the window opens.
	Setup bool `json:"setup,omitempty"`
	// Caller is "reader 1", "writer 2", "deleter 1", "probe 3", "warm-up 1" or "background".
	Caller string `json:"caller,omitempty"`
	// Site is the file:line, in the code under test, of the command or source call.
	Site string `json:"site,omitempty"`
	// Source is the text of the line at Site, if the file could be read.
	Source Text `json:"source,omitempty"`

	// Words is what a start calls ("Get", key), ("Put", key, value), ("Delete", key); or what the
	// source is asked: ("load", key), ("store", key, value), ("delete", key). For a message it is
	// (channel, payload), and for a dropped key (key).
	Words []Text `json:"words,omitempty"`
	// Commands is the Redis command, or transaction, that the move is about.
	Commands [][]Text `json:"commands,omitempty"`
	// Conn names the connection, if it watches keys.
	Conn string `json:"conn,omitempty"`
	// Reply is Redis's answer to each command, as on the wire (RESP2). It is set when Redis
	// executes them and again on the step that delivers it.
	Reply Text `json:"reply,omitempty"`
	// Clocked says that Reply, or the commands' effect, depends on a TTL or on the clock.
	Clocked bool `json:"clocked,omitempty"`
	// Subscribers are the subscriptions that a publishing command met.
	Subscribers []Subscription `json:"subscribers,omitempty"`
	// Outcome is any other answer, as text: a row ("v1"), "not found", "connection reset".
	Outcome Text `json:"outcome,omitempty"`

	// Expired lists the keys whose TTL ended as time moved.
	Expired []Text `json:"expired,omitempty"`
	// Returns lists the calls that returned.
	Returns []Return `json:"returns,omitempty"`
	// State is set on the first step, and on each that changes Redis or the source.
	State *Snapshot `json:"state,omitempty"`
}

// Subscription is one connection's interest in a channel, or in a pattern of channels.
type Subscription struct {
	Channel Text `json:"channel"`
	Pattern bool `json:"pattern,omitempty"`
}

// Return is the end of a call.
type Return struct {
	Instance int    `json:"instance"`
	Call     int    `json:"call"`
	Caller   string `json:"caller"`
	Value    Text   `json:"value,omitempty"` // of a read
	Absent   bool   `json:"absent,omitempty"`
	Err      Text   `json:"error,omitempty"`
}

// Snapshot is the content of Redis and of the source.
type Snapshot struct {
	Keys []Key `json:"keys"`
	Rows []Row `json:"rows"`
}

// Key is one Redis key.
type Key struct {
	Name  Text   `json:"name"`
	Type  string `json:"type"`
	Items []Text `json:"items"` // as in keyspace.Entry
	// Expires is the last instant at which the key exists, on the scale of Step.At; 0 for never.
	Expires time.Duration `json:"expires,omitempty"`
	Lock    bool          `json:"lock,omitempty"`
}

// Row is the current version of one row.
type Row struct {
	Name    string `json:"name"`
	Value   Text   `json:"value,omitempty"`
	Version int64  `json:"version"`
	Absent  bool   `json:"absent,omitempty"`
}

// Epoch is the wall-clock time at which every schedule starts.
var Epoch = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
