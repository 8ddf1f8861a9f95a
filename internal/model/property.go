package model

import "time"

// Property is an invariant over what callers, the source and Redis can observe.
type Property struct {
	// Name is the property as the command line spells it, such as "bounded-loads=2".
	Name string
	// Advice says what usually causes a violation, and what avoids it.
	Advice string
	// Observe sees each event of a schedule in turn, and returns one sentence if the event breaks
	// the property. Its answers are cached, and it may be shown schedules that cannot happen, so it
	// must depend on its arguments alone.
	Observe func(Event, *Memory) error
	// Monotone promises that a violating schedule still violates when, within an instant, a call starts
	// later or returns sooner, or a load ends sooner or later. The search then skips the other orders.
	Monotone bool
	// Adjust, if set, changes the scenario for this property, which then gets a search of its own.
	Adjust func(*Scenario)
	// Closes asks for each strategy to be closed when a settled schedule ends, with a Closed event.
	Closes bool
}

// Memory is what a [Property] remembers along one schedule. A missing number reads as 0. Schedules
// whose memories differ are searched apart, so delete a number once it no longer matters.
type Memory struct {
	// Shared is seen by every event.
	Shared map[string]int64
	// Call is seen by the events of one call alone.
	Call map[string]int64
	// Scenario is the one being checked, with its defaults filled in.
	Scenario *Scenario
	// Exercised is set by the property when an event put it to the test.
	Exercised bool
	// Alarms is appended to by the property, to get an Alarmed event later.
	Alarms []Alarm
}

// Alarm asks for the current event to be seen again, as Alarmed, just past a delay.
type Alarm struct {
	After time.Duration
	// OfCall stops the alarm's clock while the call's instance is paused, and drops the alarm when
	// the call ends.
	OfCall bool
}

// EventKind says what an [Event] reports.
type EventKind uint8

// The kinds of event.
const (
	Started   EventKind = iota + 1 // a call starts
	Returned                       // a call returns
	Crashed                        // a call vanishes with its instance
	Cancelled                      // the cancel fault ends a call's context
	Loading                        // the source begins a load
	Loaded                         // a load's result reaches its caller
	Stored                         // the source commits a row or a deletion
	Created                        // a command creates a Redis key
	Changed                        // a command changes a Redis key's value
	Extended                       // a command sets a Redis key's TTL, and leaves its value
	Deleted                        // a command deletes a Redis key
	Settled                        // the settle time ends; one event for each Redis key, then one with no Key
	Closed                         // a strategy was closed
	Alarmed                        // an Alarm is due
)

// Role says who makes a call.
type Role uint8

// The roles.
const (
	Background Role = iota // no call: a goroutine that the factory or a timer started
	Reader
	Writer
	Deleter
	Probe  // a read after the calls have ended
	Warmer // the read that warms the cache; properties see only the work that it leaves, as Background
)

var roleNames = [...]string{"background", "reader", "writer", "deleter", "probe", "warm-up"}

func (r Role) String() string { return roleNames[r] }

// Reads reports whether the role calls Get.
func (r Role) Reads() bool { return r == Reader || r == Probe || r == Warmer }

// Event is one observable fact. A goroutine's events belong to the call that started it.
type Event struct {
	Kind EventKind
	Role Role
	// Settled is true once the settle time has passed.
	Settled bool
	// Key names the row, with its tenant and identity if any; or, from Created to Settled, the
	// Redis key.
	Key string
	// First is true for the scenario's first row.
	First bool

	// Value is what a read returned, or a write stores. Absent stands for ErrNotFound or a deletion.
	Value  string
	Absent bool
	// Version is the newest version of the row that has this value, and Oldest the oldest; they
	// differ only if it was stored, or deleted, twice. Both are -1 if there is none.
	Version, Oldest int64
	// Current is the row's version in the source now.
	Current int64
	// Owner names the row that a read's value was stored in. It differs from Key in a leak.
	Owner string

	// Err is the text of the error that a call returned, ErrNotFound aside. For Closed, it
	// describes the goroutines that remain.
	Err string
	// ContextErr says that Err is a context's error, and ContextEnded that the call's own had ended.
	ContextErr, ContextEnded bool

	// Lock says that the Redis key matches the scenario's lock pattern.
	Lock bool
	// Expires says that the Redis key has a TTL, and Lasting that more than a year of it is left.
	Expires, Lasting bool
}
