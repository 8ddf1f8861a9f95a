package behaviour

import (
	"slices"
	"time"

	"github.com/cachecheck/cachecheck/internal/digest"
	"github.com/cachecheck/cachecheck/internal/instance"
)

// course is what the code has lived through since it rested, with all left out that cannot have
// made a difference. Two nodes with the same course are in the same state.
//
// Each call has a lane of what it was told. Calls can affect each other only through the strategy's
// memory, so lanes do not record their order among themselves. A step that changes that memory, or
// may have run another call, begins a new epoch, and lanes record the epoch of each event.
type course struct {
	lanes []lane
	epoch digest.Sum
	// epochAt is when it began. The memory may hold that time, so its age counts.
	epochAt time.Duration
	// clock is the time that the code can have noticed.
	clock time.Duration
	timed bool
	// parked says that every call waits for the world, so that an input runs one of them alone.
	parked bool
	// entangled says that calls may share an object that the strategy's memory no longer shows.
	entangled bool
}

type lane struct {
	history digest.Sum
	began   time.Duration // on the course's clock
	seed    uint64        // if it has drawn
	done    bool

	// A command that go-redis may retry. If it succeeds, its attempts leave no trace.
	command  int32
	attempts digest.Sum
	issued   time.Duration // on the instance's clock
}

// follow returns the course after a new edge.
func (t *Trie) follow(e *Edge, out *instance.Output, seeds []uint64) *course {
	in, from, now := e.input, e.To.parent, e.To.Clock
	c := course{parked: true}
	if from.course != nil {
		c = *from.course
		c.lanes = slices.Clone(c.lanes)
	}
	if c.timed || !t.Blind {
		c.clock += in.Lag
	}
	kind, target := in.Payload.Kind, int(in.Target.Slot)-1
	if kind == instance.Call {
		target, c.lanes = len(c.lanes), append(c.lanes, lane{history: digest.New(0), began: c.clock})
	}
	afterPause := in.Paused > 0 || from.Timer > 0 && in.Lag > from.Timer
	ran := kind == instance.Wake && c.timed // any of the code, as opposed to go-redis alone
	for i := range c.lanes {
		var command int32
		if j := slices.IndexFunc(out.Commands, func(id instance.OpID) bool { return int(id.Slot) == i+1 }); j >= 0 {
			command = out.Commands[j].Seq
		}
		ran = c.advance(&c.lanes[i], in, i == target, afterPause, command, now) || ran
	}
	if e.Drew && target >= 0 {
		c.lanes[target].seed = seeds[target+1]
	}
	shared := c.epoch != digest.Sum{}
	if out.Moved || in.Payload.Overtaken && len(c.lanes) > 1 || target < 0 && (e.Drew || kind != instance.Wake) || ran && shared && (target < 0 || !c.parked || c.entangled) {
		c.epoch = c.key(digest.New(uint64(target+1)).Word(uint64(in.Payload.ID)), from.Lingering)
		c.epochAt = c.clock
		if e.Drew {
			c.epoch = c.epoch.Then(seedsKey(seeds))
		}
	} else {
		e.Quiet = target >= 0 && len(out.Abandoned) == 0 && len(out.Subscriptions)+len(from.Subscriptions) == 0
	}
	for _, ret := range e.Returns {
		c.lanes[ret.Slot-1].done = true
	}
	c.timed, c.parked = out.Timed || e.To.Sighted, out.Parked
	c.entangled = c.entangled || out.Detached
	return &c
}

// advance records an input in one lane, which is now in the given command or 0. It reports whether
// the call's own code may have run.
func (c *course) advance(l *lane, in Input, targeted, afterPause bool, command int32, now time.Duration) (ran bool) {
	answered := targeted && l.command != 0 && in.Payload.Kind != instance.Cancel
	succeeded := answered && in.Payload.Kind == instance.Reply && in.Payload.Data[0] != '-'
	if l.command != 0 && (answered || afterPause) {
		l.attempts = l.attempts.Word(uint64(now - l.issued)).Word(uint64(in.Paused)).Flag(answered)
	}
	// A wake by the call's own timer follows from its age, so it leaves no mark.
	ran = command != l.command || targeted && !answered
	if ran || afterPause && c.timed {
		l.history = l.history.Word(uint64(c.clock - l.began)).Then(c.epoch).Flag(targeted)
		if l.command == 0 {
			l.history = l.history.Word(uint64(in.Paused))
		} else if !succeeded {
			l.history = l.history.Then(l.attempts).Word(uint64(now - l.issued))
		}
	}
	if ran && targeted {
		l.history = l.history.Word(uint64(in.Payload.ID)).Word(uint64(in.Target.Seq))
	}
	if command != l.command {
		l.command, l.attempts, l.issued = command, digest.New(0), now
	}
	return ran
}

// key appends to a hash what the code itself has seen. A call that has returned counts only if it
// may have left something running, or if its draws must be repeated to get here.
func (c *course) key(sum digest.Sum, lingering bool) digest.Sum {
	sum = sum.Then(c.epoch).Flag(c.entangled)
	if c.epoch != (digest.Sum{}) {
		sum = sum.Word(uint64(c.clock - c.epochAt))
	}
	for _, l := range c.lanes {
		if sum = sum.Word(l.seed).Flag(l.done); !l.done || lingering {
			sum = sum.Then(l.history).Word(uint64(c.clock - l.began))
		}
	}
	return sum
}

// retries appends to a hash how far go-redis is with each command.
func (c *course) retries(sum digest.Sum, now time.Duration) digest.Sum {
	for _, l := range c.lanes {
		if sum = sum.Word(uint64(l.command)); l.command != 0 {
			sum = sum.Then(l.attempts).Word(uint64(now - l.issued))
		}
	}
	return sum
}
