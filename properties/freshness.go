package properties

import (
	"cmp"
	"fmt"
	"time"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/schedule"
)

const staleAdvice = "Usually a read loads the old row, a write then clears the key, and the read caches what it loaded; " +
	"or a write's delete never lands. A fill that a write can cancel avoids it: see the fenced and versioned strategies."

// readRow reports whether the event is a read that returned a version of its row.
func readRow(e schedule.Event) bool {
	return e.Kind == schedule.Returned && e.Role.Reads() && e.Err == "" && e.Version >= 0
}

func valueOf(e schedule.Event) string {
	if e.Absent {
		return `"not found"`
	}
	return fmt.Sprintf("%.100q", e.Value)
}

// checkFloor holds each read to the version that Shared had for its row when it started.
func checkFloor(e schedule.Event, m *schedule.Memory, newer string) error {
	if !e.Role.Reads() {
		return nil
	}
	switch e.Kind {
	case schedule.Started:
		m.Call["floor"] = m.Shared[e.Key]
	case schedule.Returned, schedule.Crashed:
		floor := m.Call["floor"]
		delete(m.Call, "floor")
		if readRow(e) && e.Version < floor {
			return fmt.Errorf("a read of %s returned %s, though %s", e.Key, valueOf(e), newer)
		}
	}
	return nil
}

// NoStaleAfterWrite holds when a read that starts after a Put or Delete returned success never
// returns anything older.
func NoStaleAfterWrite() schedule.Property {
	return schedule.Property{
		Name: "no-stale-after-write", Advice: staleAdvice, Monotone: true,
		Observe: func(e schedule.Event, m *schedule.Memory) error {
			switch {
			case e.Kind == schedule.Started && e.Role == schedule.Deleter:
				// An absence that has ended cannot be this call's.
				if m.Call["earliest"] = e.Current; e.Version < e.Current {
					m.Call["earliest"]++
				}
			case e.Kind == schedule.Stored && e.Role == schedule.Deleter && m.Call["deleted"] == 0:
				m.Call["deleted"] = e.Current
			case e.Kind == schedule.Returned && !e.Role.Reads() && e.Err == "":
				written := cmp.Or(m.Call["deleted"], max(e.Oldest, m.Call["earliest"]))
				if e.Version < written { // not stored yet
					written = e.Current + 1
				}
				m.Shared[e.Key] = max(m.Shared[e.Key], written)
			case readRow(e) && m.Call["floor"] > 0:
				m.Exercised = true
			}
			return checkFloor(e, m, "a newer write had returned before it started")
		},
	}
}

// MonotonicReads holds when a read that starts after another returned never returns anything
// older than that one did.
func MonotonicReads() schedule.Property {
	return schedule.Property{
		Name: "monotonic-reads", Monotone: true,
		Advice: "Usually a slow or paused reader caches an old row over a newer one; a lock does not stop that once it has " +
			"expired. A fill that checks, in Lua, its lease or the row's version avoids it: see fenced and source-versioned.",
		Observe: func(e schedule.Event, m *schedule.Memory) error {
			if e.Kind == schedule.Stored && e.Oldest < e.Current {
				m.Shared[repeat(e, e.Current)] = 1
			}
			if readRow(e) {
				m.Exercised = m.Exercised || m.Shared["any read"] > 0
				m.Shared["any read"] = 1
				m.Shared[e.Key] = max(m.Shared[e.Key], oldestFrom(m.Call["floor"], e, m))
			}
			return checkFloor(e, m, "another read had returned a newer row before it started")
		},
	}
}

// repeat names the fact that a version has the event's content, as an earlier one had.
func repeat(e schedule.Event, version int64) string {
	return fmt.Sprintf("%s is %s again in %d", e.Key, valueOf(e), version)
}

// oldestFrom returns the oldest version, from the floor on, that a read can have seen. A row can be
// absent twice, and after its value was read, "not found" can only mean the later time.
func oldestFrom(floor int64, e schedule.Event, m *schedule.Memory) int64 {
	version := e.Oldest
	for version < e.Version && (version < floor || version > e.Oldest && m.Shared[repeat(e, version)] == 0) {
		version++
	}
	return version
}

// BoundedStaleness holds when no read returns a row that was replaced more than d before it started.
// It lengthens the arrival window by d, so that a read can start just too late.
func BoundedStaleness(d time.Duration) schedule.Property {
	return schedule.Property{
		Name: fmt.Sprintf("bounded-staleness=%v", d), Advice: staleAdvice, Monotone: true,
		Adjust: func(s *schedule.Scenario) { s.Window = min(s.Window+d, model.MaxDuration) },
		Observe: func(e schedule.Event, m *schedule.Memory) error {
			switch {
			case e.Kind == schedule.Stored:
				m.Alarms = append(m.Alarms, schedule.Alarm{After: d})
			case e.Kind == schedule.Alarmed:
				m.Shared[e.Key] = max(m.Shared[e.Key], e.Current)
			case readRow(e) && m.Call["floor"] > 0:
				m.Exercised = true
			}
			return checkFloor(e, m, fmt.Sprintf("that row was replaced more than %v before it started", d))
		},
	}
}

// Converges holds when, after settling, a probe that succeeds returns the source's current row.
func Converges() schedule.Property {
	return schedule.Property{
		Name: "converges", Advice: staleAdvice, Monotone: true,
		Observe: func(e schedule.Event, m *schedule.Memory) error {
			if e.Role != schedule.Probe || !e.Settled || !readRow(e) {
				return nil
			}
			if m.Exercised = true; e.Version != e.Current {
				return fmt.Errorf("after settling, a read of %s returned %s, though the source has a newer row", e.Key, valueOf(e))
			}
			return nil
		},
	}
}
