package model

import (
	"fmt"
	"slices"
)

// MoveKind says what a [Move] does.
type MoveKind uint8

// The kinds of move.
const (
	Start   MoveKind = iota // a call starts
	Execute                 // Redis executes a command, script or transaction; or the source reads or commits
	Deliver                 // the answer to an Execute, or to a fault in its place, reaches the instance
	Receive                 // a pub/sub message reaches an instance
	Tick                    // time moves to the next instant: keys expire and timers fire
	Probing                 // the calls are over, and the probes follow at once
	Settle                  // the calls are over, and the probes follow the settle time
	Close                   // the strategies are closed

	PauseBegins
	PauseEnds // timers that fell due fire now
	CrashStrikes
	OutageRefuses    // an outage begins in which connections are reset
	OutageHangs      // an outage begins in which Redis never answers
	Refuse           // in an outage, a command does not run and its connection is reset
	Swallow          // in an outage, a command does not run and is never answered
	OutageEnds       // Redis returns with its data
	OutageEndsEmpty  // Redis returns with no data
	ExecuteLoseReply // a command runs, and its connection is reset before the reply
	Delay            // a command is held up in the network, and is never answered
	ExecuteLate      // the command that was held up runs
	EvictKey
	ExecuteFull // a command meets a full Redis under noeviction
	LoseLockKey
	ReplicaStalls // the replica stops following: the writes from here on will be lost
	FailOver      // Redis goes back to what it held at ReplicaStalls
	CancelCall
	FailSource    // a load or store fails, with no effect
	CommitAndFail // a store commits, but reports a failure
	LoadLagging   // a load picks the previous version
	SkewAhead
	SkewBehind
	LoseMessage
	numMoveKinds
)

var moveNames = [numMoveKinds]string{
	"start", "execute", "deliver", "receive", "tick", "probe", "settle", "close",
	"pause", "resume", "crash", "outage-refuses", "outage-hangs", "refuse", "swallow", "outage-ends",
	"outage-ends-empty", "lose-reply", "delay", "execute-late", "evict", "execute-full", "lose-lock",
	"replica-stalls", "failover", "cancel", "source-fails", "commit-and-fail", "load-lagging",
	"skew-ahead", "skew-behind", "lose-message",
}

func (k MoveKind) String() string { return moveNames[k] }

// MarshalText returns the kind's name in a trace file.
func (k MoveKind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (k *MoveKind) UnmarshalText(name []byte) error {
	i := slices.Index(moveNames[:], string(name))
	if i < 0 {
		return fmt.Errorf("unknown kind of step %q", name)
	}
	*k = MoveKind(i)
	return nil
}

// Spends returns the fault whose budget the move uses, if it does.
func (k MoveKind) Spends() (Fault, bool) {
	switch k {
	case PauseBegins:
		return Pause, true
	case CrashStrikes:
		return Crash, true
	case OutageRefuses, OutageHangs:
		return Outage, true
	case ExecuteLoseReply:
		return LostReply, true
	case Delay:
		return LateCommand, true
	case EvictKey, ExecuteFull:
		return Evict, true
	case LoseLockKey:
		return LoseLock, true
	case ReplicaStalls:
		return Failover, true
	case CancelCall:
		return Cancel, true
	case FailSource, CommitAndFail:
		return SourceError, true
	case LoadLagging:
		return ReplicaLag, true
	case SkewAhead, SkewBehind:
		return Skew, true
	case LoseMessage:
		return LostMessage, true
	default:
		return 0, false
	}
}
