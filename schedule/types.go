package schedule

import "github.com/cachecheck/cachecheck/internal/model"

// What to check.
type (
	// Scenario sets the bounds of a check: who calls, where, when, and what may go wrong. Package
	// races has ready ones, which are plain structs to edit.
	Scenario = model.Scenario
	// Faults says how many times each kind of fault may strike in one schedule.
	Faults = model.Faults
	// Search says how schedules are covered. The zero value covers them all.
	Search = model.Search
	// Sampler is a way to draw random schedules.
	Sampler = model.Sampler
)

// The samplers.
const (
	Uniform = model.Uniform
	PCT     = model.PCT
)

// For writing a property.
type (
	// Property is an invariant over what callers, the source and Redis can observe.
	Property = model.Property
	// Memory is what a Property remembers along one schedule.
	Memory = model.Memory
	// Alarm asks for an event to be seen again after a delay.
	Alarm = model.Alarm
	// Event is one observable fact.
	Event = model.Event
	// EventKind says what an Event reports.
	EventKind = model.EventKind
	// Role says who makes a call.
	Role = model.Role
)

// The kinds of event.
const (
	Started   = model.Started   // a call starts
	Returned  = model.Returned  // a call returns
	Crashed   = model.Crashed   // a call vanishes with its instance
	Cancelled = model.Cancelled // the cancel fault ends a call's context
	Loading   = model.Loading   // the source begins a load
	Loaded    = model.Loaded    // a load is over
	Stored    = model.Stored    // the source commits a row or a deletion
	Created   = model.Created   // a command creates a Redis key
	Changed   = model.Changed   // a command changes a Redis key's value
	Extended  = model.Extended  // a command sets a Redis key's TTL, and leaves its value
	Deleted   = model.Deleted   // a command deletes a Redis key
	Settled   = model.Settled   // the settle time ends; once for each Redis key, then once with no Key
	Closed    = model.Closed    // a strategy was closed
	Alarmed   = model.Alarmed   // an Alarm is due
)

// The roles.
const (
	Background = model.Background // a goroutine that no call started
	Reader     = model.Reader
	Writer     = model.Writer
	Deleter    = model.Deleter
	Probe      = model.Probe // a read after the calls have ended
)

// What comes out.
type (
	// Result is the outcome of Explore.
	Result = model.Result
	// Verdict is its answer.
	Verdict = model.Verdict
	// Trace is one schedule, with all that happened along it.
	Trace = model.Trace
	// Step is one move of a Trace, and its effects.
	Step = model.Step
	// Replayed is the outcome of Replay.
	Replayed = model.Replayed
	// Server is a Redis that Replay keeps in step with a trace. Package realredis opens one.
	Server = model.Server
	// Difference is the error with which a Server disagrees.
	Difference = model.Difference
)

// The verdicts.
const (
	Holds      = model.Holds      // every schedule within the bounds was covered
	Sampled    = model.Sampled    // a random search found nothing
	Violated   = model.Violated   // a counterexample, confirmed by running the real code along it
	Incomplete = model.Incomplete // no answer; Result.Reason says why
)
