package properties

import (
	"fmt"

	"github.com/cachecheck/cachecheck/schedule"
)

// BoundedLoads holds when the calls load no key more than n times. Probes are not counted.
func BoundedLoads(n int) schedule.Property {
	const probing = "" // no row has that name
	return schedule.Property{
		Name: fmt.Sprintf("bounded-loads=%d", n), Monotone: true,
		Advice: "Usually several callers miss together, a lock's winner does not read again, or waiters give up and load. " +
			"One lease per key, a second read, and followers that wait avoid it: see fenced and lease. " +
			"WithFallbackLoads bounds the loads in an outage.",
		Observe: func(e schedule.Event, m *schedule.Memory) error {
			m.Exercised = true
			if e.Role == schedule.Probe { // a worker may load for it, so stop counting
				clear(m.Shared)
				m.Shared[probing] = 1
			}
			if e.Kind != schedule.Loading || m.Shared[probing] == 1 {
				return nil
			}
			if m.Shared[e.Key]++; m.Shared[e.Key] > int64(n) {
				return fmt.Errorf("this is load %d of %s, and the bound is %d", m.Shared[e.Key], e.Key, n)
			}
			return nil
		},
	}
}

// IndependentKeys holds when, with the first key's load withheld, calls on other keys still return.
// The load ends with its call's deadline, so they get two thirds of that.
func IndependentKeys() schedule.Property {
	return schedule.Property{
		Name: "independent-keys", Monotone: true,
		Advice: "Usually one lock, in Redis or in memory, covers every key. A lock per key avoids it: see fenced and single-flight.",
		Adjust: func(s *schedule.Scenario) { s.WithholdLoad = true },
		Observe: func(e schedule.Event, m *schedule.Memory) error {
			patience := m.Scenario.CallDeadline * 2 / 3
			switch {
			case e.Role == schedule.Probe:
			case e.Kind == schedule.Loading && e.First:
				m.Shared["withheld"]++
			case e.Kind == schedule.Loaded && e.First && m.Shared["withheld"] > 0:
				m.Shared["withheld"]--
			case e.Kind == schedule.Started && !e.First:
				m.Exercised = m.Exercised || m.Shared["withheld"] > 0
				m.Alarms = append(m.Alarms, schedule.Alarm{After: patience, OfCall: true})
			case e.Kind == schedule.Alarmed && m.Shared["withheld"] > 0:
				return fmt.Errorf("a call on %s has waited %v while another key's load is withheld", e.Key, patience)
			}
			return nil
		},
	}
}
