package properties

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/cachecheck/cachecheck/schedule"
)

// BoundedWait holds when every call returns within d, not counting time that its instance was paused.
func BoundedWait(d time.Duration) schedule.Property {
	return schedule.Property{
		Name: fmt.Sprintf("bounded-wait=%v", d), Monotone: true,
		Advice: "Usually callers wait for a lock whose holder is gone, or is themselves after a retried SET NX. " +
			"A short lock TTL, an acquire that knows its own token, and a limit on polling avoid it: see lease and fenced.",
		Observe: func(e schedule.Event, m *schedule.Memory) error {
			switch e.Kind {
			case schedule.Started:
				m.Exercised = true
				m.Alarms = append(m.Alarms, schedule.Alarm{After: d, OfCall: true})
			case schedule.Alarmed:
				return fmt.Errorf("a %s of %s has not returned within %v", e.Role, e.Key, d)
			}
			return nil
		},
	}
}

// Recovers holds when, after settling, every probe succeeds within the call deadline.
func Recovers() schedule.Property {
	return schedule.Property{
		Name: "recovers", Monotone: true,
		Advice: "Usually a lock with no TTL outlives its holder. Setting the lock and its TTL in one command avoids it: " +
			"see WithLockTTL, lease and fenced.",
		Observe: func(e schedule.Event, m *schedule.Memory) error {
			switch {
			case e.Role != schedule.Probe || !e.Settled:
			case e.Kind == schedule.Started:
				m.Exercised = true
				m.Alarms = append(m.Alarms, schedule.Alarm{After: m.Scenario.CallDeadline, OfCall: true})
			case e.Kind == schedule.Alarmed:
				return fmt.Errorf("after settling, a read of %s has not returned within %v", e.Key, m.Scenario.CallDeadline)
			case e.Kind == schedule.Returned && e.Err != "":
				return fmt.Errorf("after settling, a read of %s still fails with %.200q", e.Key, e.Err)
			}
			return nil
		},
	}
}

// ContainedErrors holds when no call fails because another caller's context ended. It knows such a
// failure by its error, which is a context's or has the words of one.
func ContainedErrors() schedule.Property {
	cancelled, timedOut := context.Canceled.Error(), context.DeadlineExceeded.Error()
	return schedule.Property{
		Name: "contained-errors", Monotone: true,
		Advice: "Usually a shared load runs on its leader's context. Running it on context.WithoutCancel, " +
			"or letting a waiter take over, avoids it: see fenced.",
		Observe: func(e schedule.Event, m *schedule.Memory) error {
			switch {
			case e.Kind == schedule.Started && e.Role != schedule.Probe:
				// A leader may pass on its deadline before it returns itself, so watch the clock.
				m.Exercised = true
				m.Alarms = append(m.Alarms, schedule.Alarm{After: m.Scenario.CallDeadline - time.Nanosecond, OfCall: true})
			case e.Kind == schedule.Cancelled:
				m.Shared[cancelled], m.Call[cancelled] = 1, 1
			case e.Kind == schedule.Alarmed, e.Kind == schedule.Returned && e.ContextEnded && m.Call[cancelled] == 0:
				m.Shared[cancelled], m.Shared[timedOut] = 1, 1
			case e.Kind == schedule.Returned && e.Err != "" && !e.ContextEnded:
				cause := cancelled
				if strings.Contains(e.Err, timedOut) { // a timeout of its own is no one else's cancellation
					cause = timedOut
				}
				if m.Shared[cause] == 1 && (e.ContextErr || strings.Contains(e.Err, cause)) {
					return fmt.Errorf("a %s of %s failed with %.200q, though its own context had not ended", e.Role, e.Key, e.Err)
				}
			}
			return nil
		},
	}
}
