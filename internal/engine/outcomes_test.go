package engine_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cachecheck/cachecheck/internal/engine"
	"github.com/cachecheck/cachecheck/internal/model"
)

// outcomes is all that a search's schedules come to, as far as a monotone property could tell.
// Each maps to the newest write that had returned before such a call started.
type outcomes map[string]int64

// lens says what an outcome takes in.
type lens struct {
	// Tally has it count every return and load. Without it, readers can stay silent.
	Tally bool
	// Late has it say whether each call lasted longer than this, unless it is 0.
	Late time.Duration
}

// property never fails: it notes outcomes as it sees them.
func (l lens) property(seen outcomes) model.Property {
	note := func(outcome string, floor int64) { seen[outcome] = max(seen[outcome], floor) }
	return model.Property{Name: "outcomes", Monotone: true, Observe: func(e model.Event, m *model.Memory) error {
		m.Exercised = true
		switch e.Kind {
		case model.Started:
			if m.Call["floor"] = m.Shared["written"]; l.Late > 0 {
				m.Alarms = append(m.Alarms, model.Alarm{After: l.Late, OfCall: true})
			}
			if l.Tally {
				m.Shared["running"]++
			}
		case model.Alarmed:
			m.Call["late"] = 1
		case model.Returned, model.Crashed:
			end := fmt.Sprintf("end: %v of %s, crashed=%t late=%d settled=%t: version %d, error %q",
				e.Role, e.Key, e.Kind == model.Crashed, m.Call["late"], e.Settled, e.Version, e.Err)
			note(end, m.Call["floor"])
			if clear(m.Call); e.Kind == model.Returned && !e.Role.Reads() && e.Err == "" {
				m.Shared["written"] = max(m.Shared["written"], e.Version)
			}
			if l.Tally {
				m.Shared[end]++
				if m.Shared["running"]--; m.Shared["running"] == 0 {
					note(counts(m, "end"), 0)
				}
			}
		case model.Loading:
			if l.Tally {
				m.Shared["load "+e.Key]++
			}
		case model.Stored, model.Created, model.Changed, model.Extended, model.Deleted:
			m.Shared[fmt.Sprint("event ", e.Kind, " on ", e.Key)]++
		case model.Settled:
			note(fmt.Sprintf("settled with %q, expiring=%t, after %s", e.Key, e.Expires, counts(m, "")), 0)
		}
		return nil
	}}
}

func counts(m *model.Memory, prefix string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(m.Shared)) {
		if n := m.Shared[name]; n != 0 && strings.HasPrefix(name, prefix) {
			parts = append(parts, fmt.Sprintf("[%s]=%d", name, n))
		}
	}
	return strings.Join(parts, " ")
}

func (l lens) search(t fataler, r recipe, s model.Scenario, options engine.Options) (outcomes, model.Result) {
	t.Helper()
	seen := outcomes{}
	s.RaceFaults = s.Faults
	return seen, check(t, r, s, options, l.property(seen))
}

// difference describes the outcomes that one side has and the other lacks.
func (want outcomes) difference(got outcomes) string {
	var lines []string
	for outcome, floor := range want {
		if other, ok := got[outcome]; !ok || other < floor {
			lines = append(lines, fmt.Sprintf("missed, with floor %d: %s", floor, outcome))
		}
	}
	for outcome, floor := range got {
		if other, ok := want[outcome]; !ok || other < floor {
			lines = append(lines, fmt.Sprintf("invented, with floor %d: %s", floor, outcome))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines[:min(len(lines), 5)], "\n")
}
