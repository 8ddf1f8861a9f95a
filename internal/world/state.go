package world

import (
	"time"

	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/monitor"
	"github.com/cachecheck/cachecheck/internal/store"
)

// State is the whole world at one step. It is small, since all that is large is interned.
type State struct {
	scalars
	calls     []call // by call number, from 1 at index 0
	units     []unit // by instance, or by call when split
	instances []host
	started   []int32 // by group
	rows      []*history
	redis     store.Keyspace
	replica   store.Keyspace // what a failover would go back to; Content is nil if it is not stalled
	flights   []flight
	late      []flight // commands held up in the network
	mail      []letter
	alarms    []alarm
}

type scalars struct {
	// Halt is set once the schedule cannot go on.
	Halt *Halt
	// Faults counts the faults so far, and Callers the readers, writers and deleters.
	Faults, Callers int32

	now    time.Duration
	opened time.Duration // when the arrival window opened
	// horizon is the time left of the arrival window, or of the settle time; or never.
	horizon time.Duration
	quiet   time.Duration // for which no call has been running, while something else has
	phase   phase
	settled bool

	spent     [model.NumFaults]uint8
	outage    model.MoveKind // that began it, or 0
	outageFor time.Duration
	paused    int32
	uneven    bool // the instances' clocks or ages differ

	running   int32
	extras    int32 // instances that have taken one call more than the even share
	probes    int32
	memory    monitor.Memory
	pending   pending
	overtaker overtaker
}

const never time.Duration = -1

type phase uint8

const (
	setup phase = iota
	calling
	settling
	probing
	closed
)

// Halt says why a schedule ends early. One field is set.
type Halt struct {
	Violation *monitor.Violation
	// Failure is code that cannot be checked.
	Failure *instance.Failure
	// Err is trouble with the search itself.
	Err error
}

type callStatus uint8

const (
	absent callStatus = iota // not started, or gone without a trace
	running
	returned // its goroutines may live on
)

type call struct {
	status    callStatus
	cancelled bool
	silent    bool
	instance  int32
	slot      int32
	seat      int32 // its turn among the callers on its instance, from 1; 0 for a warm-up or probe
	memory    monitor.Memory
	age       time.Duration // while running, pauses aside
}

// unit is real code with a history: an instance, or one call of it when split.
type unit struct {
	node    *behaviour.Node // nil for a split call that is absent
	lag     time.Duration   // since its last input
	flights int32
	busyFor time.Duration // since it rested, if the trie is blind
}

// host is the world's side of an instance.
type host struct {
	seats      int32 // calls placed on it
	units      int32 // split calls that are live on it
	generation int32
	paused     bool
	probed     bool
	pausedFor  time.Duration
	born, skew time.Duration
}

// flight is an operation between its request and its answer.
type flight struct {
	op     *behaviour.Op
	answer *behaviour.Payload // nil until it has run
	unit   int32
	call   int32
	lost   bool          // it will never be answered
	due    time.Duration // how much longer the answer may take
}

// letter is a pub/sub message, or a broken subscription, on its way to a unit.
type letter struct {
	unit    int32
	payload *behaviour.Payload
}

type alarm struct {
	fact     fact
	property int32
	call     int32 // 0 unless the alarm is the call's own
	left     time.Duration
}

// CopyFrom makes s a copy of other, reusing its memory.
func (s *State) CopyFrom(other *State) {
	s.scalars = other.scalars
	s.calls = append(s.calls[:0], other.calls...)
	s.units = append(s.units[:0], other.units...)
	s.instances = append(s.instances[:0], other.instances...)
	s.started = append(s.started[:0], other.started...)
	s.rows = append(s.rows[:0], other.rows...)
	s.flights = append(s.flights[:0], other.flights...)
	s.redis.CopyFrom(&other.redis)
	if len(s.late)+len(s.mail)+len(s.alarms)+len(other.late)+len(other.mail)+len(other.alarms) > 0 {
		s.late = append(s.late[:0], other.late...)
		s.mail = append(s.mail[:0], other.mail...)
		s.alarms = append(s.alarms[:0], other.alarms...)
	}
	if s.replica.Content != nil || other.replica.Content != nil {
		s.replica.CopyFrom(&other.replica)
	}
}

// Clone returns a copy of s.
func (s *State) Clone() *State {
	clone := new(State)
	clone.CopyFrom(s)
	return clone
}

// LastChance reports whether moving time would close the arrival window.
func (s *State) LastChance() bool { return s.phase == calling && s.horizon == 0 }

func (s *State) halt(h Halt) {
	if s.Halt == nil || h.Err != nil {
		s.Halt = &h
	}
}

// The checks that always apply.
const (
	NoPanic      = "no-panic"
	NoDeadlock   = "no-deadlock"
	StoredValues = "stored-values"
)

func (s *State) violate(property, message, advice string) {
	s.halt(Halt{Violation: &monitor.Violation{Property: property, Message: message, Advice: advice}})
}

func (s *State) unsupported(text, site string) {
	s.halt(Halt{Failure: &instance.Failure{Kind: instance.Unsupported, Text: text, Site: site}})
}
