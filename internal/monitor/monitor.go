// Package monitor runs properties as automata: their memories are interned, and each transition
// is computed once.
package monitor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cachecheck/cachecheck/internal/model"
)

// Memory numbers what all the properties remember, of one call or in common. 0 is nothing.
type Memory uint32

// Violation is a broken property.
type Violation struct{ Property, Message, Advice string }

// Alarm is an alarm that a property has set.
type Alarm struct {
	model.Alarm
	Property int32
}

// Outcome is the effect of one event.
type Outcome struct {
	Shared, Call Memory
	Alarms       []Alarm
	Violation    *Violation
}

// All addresses an event to every property.
const All = -1

// Monitor watches events that its user describes by a small value of type F.
type Monitor[F comparable] struct {
	// Exercised says, for each property, whether any event has put it to the test.
	Exercised []bool

	scenario *model.Scenario
	describe func(F) model.Event
	memories [][]map[string]int64 // by number, then by property
	numbers  map[string]Memory
	outcomes map[question[F]]*Outcome
}

type question[F comparable] struct {
	shared, call Memory
	property     int32
	fact         F
}

// New returns a monitor of the scenario's properties.
func New[F comparable](scenario *model.Scenario, describe func(F) model.Event) *Monitor[F] {
	m := &Monitor[F]{
		Exercised: make([]bool, len(scenario.Properties)), scenario: scenario, describe: describe,
		numbers: map[string]Memory{}, outcomes: map[question[F]]*Outcome{},
	}
	m.intern(make([]map[string]int64, len(scenario.Properties)))
	return m
}

// Observe shows an event to one property, or to [All].
func (m *Monitor[F]) Observe(shared, call Memory, property int32, fact F) *Outcome {
	q := question[F]{shared, call, property, fact}
	out := m.outcomes[q]
	if out == nil {
		out = m.compute(q)
		m.outcomes[q] = out
	}
	return out
}

func (m *Monitor[F]) compute(q question[F]) *Outcome {
	event := m.describe(q.fact)
	shared, call := slices.Clone(m.memories[q.shared]), slices.Clone(m.memories[q.call])
	out := new(Outcome)
	for i, p := range m.scenario.Properties {
		if q.property != All && q.property != int32(i) {
			continue
		}
		memory := model.Memory{Shared: map[string]int64{}, Call: map[string]int64{}, Scenario: m.scenario}
		maps.Copy(memory.Shared, shared[i])
		maps.Copy(memory.Call, call[i])
		if err := p.Observe(event, &memory); err != nil && out.Violation == nil {
			out.Violation = &Violation{p.Name, err.Error(), p.Advice}
		}
		shared[i], call[i] = memory.Shared, memory.Call
		m.Exercised[i] = m.Exercised[i] || memory.Exercised
		for _, alarm := range memory.Alarms {
			out.Alarms = append(out.Alarms, Alarm{alarm, int32(i)})
		}
	}
	out.Shared, out.Call = m.intern(shared), m.intern(call)
	return out
}

func (m *Monitor[F]) intern(memory []map[string]int64) Memory {
	var key strings.Builder
	for i, numbers := range memory {
		for _, name := range slices.Sorted(maps.Keys(numbers)) {
			if numbers[name] != 0 {
				fmt.Fprintf(&key, "%d%q%d,", i, name, numbers[name])
			}
		}
	}
	number, known := m.numbers[key.String()]
	if !known {
		number = Memory(len(m.memories))
		m.numbers[key.String()], m.memories = number, append(m.memories, memory)
	}
	return number
}
