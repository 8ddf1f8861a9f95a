// Package instance runs one application instance, with its real code and a real go-redis client,
// as a function from a history of inputs to its next outputs.
package instance

import (
	"time"

	"github.com/cachecheck/cachecheck/internal/digest"
	"github.com/cachecheck/cachecheck/internal/globals"
	"github.com/cachecheck/cachecheck/internal/keyspace"
	"github.com/cachecheck/cachecheck/internal/model"
)

// InputKind says what an [Input] does.
type InputKind uint8

// The kinds of input.
const (
	Boot       InputKind = iota // calls the factory
	Call                        // starts a call, in the next slot
	Wake                        // only moves time
	Reply                       // answers an operation with Data, and Version for a row
	Missing                     // answers a load with ErrNotFound
	Fail                        // resets a command's connection, or fails a source call
	Cancel                      // ends a call's context
	Message                     // delivers Data on the channel Key
	Disconnect                  // resets the connections that subscribe
	Close                       // closes the strategy and looks for leaks
	Inspect                     // asks where a call is waiting
)

// OpID names an operation. Slots count the instance's calls from 1; 0 is the background.
type OpID struct{ Slot, Seq int32 }

// Payload is the content of an [Input].
type Payload struct {
	Kind                  InputKind
	Role                  model.Role
	Key, Tenant, Identity string
	Data                  string
	Version               int64
	// Overtaken says that a call starts, or the source's answer counts, even if the context has ended.
	// Cancelled, unless 0, is a slot whose context ends first.
	Overtaken bool
	Cancelled int32
}

// Input is one thing that happens to an instance.
type Input struct {
	Payload
	Target OpID
	// Lag is the time since the last input, and Paused the part of it spent in a pause.
	Lag, Paused time.Duration

	// Known says that the input has run before, with the results Digest and Drew.
	Known  bool
	Digest uint64
	Drew   bool
}

// OpKind says what an [Op] asks for.
type OpKind uint8

// The kinds of operation.
const (
	Command OpKind = iota
	Subscribe
	Load
	Store
	Delete
)

// Op is a request to Redis or to the source, which the instance now waits on.
type Op struct {
	ID   OpID
	Kind OpKind
	Site string // absolute file:line

	Commands   [][]string
	Watch      int32 // numbers the call's connections that watch keys, from 1
	KeepScript bool
	Pipelined  bool // it was sent with the one before

	Key, Tenant, Identity, Value string
}

// Content hashes what the operation asks for.
func (op *Op) Content() digest.Sum {
	sum := digest.New(uint64(op.Kind)).Word(uint64(op.Watch)).Flag(op.KeepScript)
	if op.Commands == nil {
		return sum.Text(op.Key).Text(op.Tenant).Text(op.Identity).Text(op.Value)
	}
	for _, words := range op.Commands {
		sum = sum.Word(uint64(len(words)))
		for _, word := range words {
			sum = sum.Text(word)
		}
	}
	return sum
}

// Return is the end of a call.
type Return struct {
	Slot                     int32
	Value, Err               string
	Absent                   bool
	ContextErr, ContextEnded bool
}

// Content hashes what the call returned.
func (r *Return) Content() digest.Sum {
	return digest.New(0).Text(r.Value).Text(r.Err).Flag(r.Absent).Flag(r.ContextErr).Flag(r.ContextEnded)
}

// Output is what an instance did in answer to an input, and how that left it.
type Output struct {
	Ops       []Op
	Abandoned []OpID // no longer waited on, though unanswered
	Returns   []Return
	// Timer is the time until the instance next wakes by itself, or 0.
	Timer time.Duration
	// Timers has the time left on each timer and call deadline, soonest first.
	Timers        []time.Duration
	Subscriptions []keyspace.Subscription
	// Sleeps counts the code's own timers, and Reading says that a read from Redis has a deadline.
	Sleeps  int
	Reading bool
	// Commands has the commands that go-redis is running for calls that do nothing else. Timed says
	// that there is a timer or a read besides theirs, and Parked that every goroutine is a call's own
	// and waits for an operation.
	Commands      []OpID
	Timed, Parked bool
	// ReadClock says that the code asked Env.Clock for the time.
	ReadClock bool
	// NeedsScriptCache says that the code depends on which scripts Redis has.
	NeedsScriptCache bool

	Ready     bool // the factory has returned
	Idle      bool // no call, goroutine or timer is left
	Lingering bool // there are goroutines or timers beyond the factory's and the running calls' own
	Drew      bool // the code drew random numbers

	// Changed says that the strategy's memory is not as it was when first idle, or cannot be read.
	Changed bool
	// Moved says that this step changed it, and Opaque that it cannot be read. Detached says that an
	// object left it, which several goroutines may still hold.
	Moved, Opaque, Detached bool
	// Code lists the types and functions in that memory. It is set when the instance is first idle,
	// and a worker's greeting has the factory's.
	Code []globals.Root

	// Shared says that the variables which the factory captures have changed, or cannot be read. The
	// instances of one process all share those.
	Shared bool

	// Note answers Close, with the goroutines that remain, and Inspect.
	Note    string
	Failure *Failure
	Digest  uint64
	// Ended says that the process has ended, and all its sessions with it.
	Ended bool
}

// FailureKind says why an instance cannot go on.
type FailureKind uint8

// The kinds of failure.
const (
	Panicked     FailureKind = iota + 1 // or killed its process
	Unsupported                         // did something that the model lacks
	Spinning                            // never blocks, or blocks on something outside its bubble
	BlockedMutex                        // waits on a mutex, which only the patched runtime can see
	Diverged                            // did not repeat itself
)

// Failure is the end of an instance.
type Failure struct {
	Kind FailureKind
	Text string
	Site string
}

func (f *Failure) Error() string {
	if f.Site == "" {
		return f.Text
	}
	return f.Text + " at " + ShortSite(f.Site)
}

// Modes are what only some scenarios, or some code, need of an instance.
type Modes struct {
	// ScriptCache leaves every EVALSHA to Redis, and has it keep every script.
	ScriptCache bool
	// Pings leaves a factory's PING to Redis.
	Pings bool
}

// Request extends the history of one session.
type Request struct {
	// Session picks the live instance. A history that starts with Boot replaces it.
	Session int
	Inputs  []Input
	// Seeds has the seed of each slot's random draws.
	Seeds []uint64
	// Shift moves the clock's origin, to show that the code does not depend on it.
	Shift    time.Duration
	Deadline time.Duration // of each call; 0 for none
	Modes
	// Scan asks for Output.Changed and Output.Code.
	Scan bool
	// Leaks has a Boot list the goroutines that are there already, which is slow, so that a Close can
	// say where the others are.
	Leaks bool
	// NoSites leaves out the sites of operations, which are slow to find.
	NoSites bool
	// First says that this begins a search, so that Output.Code is to have nothing of earlier ones.
	First bool
	// Repeatable says that running the history once more leaves no trace.
	Repeatable bool
}

// Runner runs instances.
type Runner interface {
	// Run returns the output of the request's last input, or of the one that failed.
	Run(*Request) (*Output, error)
}
