package world

import "github.com/cachecheck/cachecheck/internal/digest"

// memo is one thread's copy of answers from the shared tables. It may forget any of them.
type memo[V comparable] struct {
	slots  []memoSlot[V]
	misses int
}

type memoSlot[V comparable] struct {
	key   digest.Sum
	value V
}

const minMemo, maxMemo = 1 << 6, 1 << 17

// get returns the zero value if the answer is not here.
func (m *memo[V]) get(key digest.Sum) (value V) {
	if i := key.A & uint64(len(m.slots)-1); i < uint64(len(m.slots)) && m.slots[i].key == key {
		return m.slots[i].value
	}
	return value
}

func (m *memo[V]) put(key digest.Sum, value V) {
	// Two keys that keep evicting each other count as misses too, so growing parts them.
	if m.misses++; m.misses > len(m.slots)/2 && len(m.slots) < maxMemo {
		old := m.slots
		m.slots, m.misses = make([]memoSlot[V], max(minMemo, 4*len(old))), 0
		for _, slot := range old {
			if slot.key != (digest.Sum{}) {
				m.slots[slot.key.A&uint64(len(m.slots)-1)] = slot
			}
		}
	}
	m.slots[key.A&uint64(len(m.slots)-1)] = memoSlot[V]{key, value}
}

func memoKey(a, b uint32) digest.Sum { return blank.Word(pair(a, b)) }
