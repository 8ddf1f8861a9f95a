package world

import (
	"math"
	"slices"
	"time"

	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/store"
)

const (
	endless time.Duration = math.MaxInt64
	// Clocks with more than this left are left out of a coarse hash. Any values would be correct.
	farTTL   = behaviour.LongTTL
	farAlarm = 5 * time.Second
)

// Slack says for how long the clocks that a coarse hash leaves out cannot matter. Two states with
// the same coarse hash have the same future, if that future stays within the slack of both.
type Slack struct {
	// Keys is the time until a far TTL ends, or is near enough to be read.
	Keys time.Duration
	// Calls is the time until a deadline or alarm of a call, which matters only while it is Busy.
	Calls time.Duration
	// Busy says that some call, or work that one left, is running.
	Busy bool
}

// Slack returns the slack of a state.
func (w *World) Slack(s *State) Slack {
	slack := Slack{Keys: endless, Calls: endless, Busy: s.running > 0}
	for _, lives := range [...][]time.Duration{s.redis.Life, s.replica.Life} {
		for _, life := range lives {
			if life > farTTL && !w.readsFarTTL {
				slack.Keys = min(slack.Keys, life)
			}
		}
	}
	if w.readsTTL && slack.Keys != endless {
		slack.Keys -= farTTL
	}
	for i := range s.units {
		if un := &s.units[i]; w.Trie.Blind && un.node != nil && !un.node.Resting {
			slack.Calls, slack.Busy = min(slack.Calls, w.Scenario.CallDeadline-un.busyFor), true
		}
	}
	for i := range s.calls {
		if c := &s.calls[i]; c.status == running {
			slack.Calls = min(slack.Calls, w.patience()-c.age)
		}
	}
	for i := range s.alarms {
		if a := &s.alarms[i]; a.call != 0 && a.left > farAlarm {
			slack.Calls = min(slack.Calls, a.left)
		}
	}
	return slack
}

// comesNear reports whether a far TTL stops being one within d.
func comesNear(k *store.Keyspace, d time.Duration) bool {
	return slices.ContainsFunc(k.Life, func(life time.Duration) bool { return life > farTTL && life-d <= farTTL })
}

// Now is the time since the schedule began.
func (s *State) Now() time.Duration { return s.now }
