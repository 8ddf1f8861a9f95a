package strategies

import (
	"container/list"
	"sync"
	"time"

	"github.com/cachecheck/cachecheck/clock"
)

// memo keeps recent rows in the process: a limited number, each for a limited time.
type memo struct {
	clock clock.Clock
	size  int
	ttl   time.Duration

	mu     sync.Mutex
	slots  map[string]*list.Element // of *slot
	recent list.List                // most recently used first
}

// slot is a key's place in a memo. A reader reserves it before reading Redis, so that a row which
// is invalidated on its way here lands in a slot that nobody can find.
type slot struct {
	key     string
	row     entry
	expires time.Time // zero until there is a row
}

func newMemo(clk clock.Clock, size int, ttl time.Duration) *memo {
	return &memo{clock: clk, size: size, ttl: ttl, slots: map[string]*list.Element{}}
}

func (m *memo) get(key string) (e entry, found bool) {
	now := m.clock.Now()
	m.mu.Lock()
	defer m.mu.Unlock()
	if s := m.touch(key); s != nil && now.Before(s.expires) {
		return s.row, true
	}
	return entry{}, false
}

func (m *memo) reserve(key string) *slot {
	m.mu.Lock()
	defer m.mu.Unlock()
	if s := m.touch(key); s != nil {
		return s
	}
	s := &slot{key: key}
	m.slots[key] = m.recent.PushFront(s)
	return s
}

// keep fills a reserved slot. Only now does it displace another, so that reads which fail during
// an outage do not push out the copies kept for it.
func (m *memo) keep(s *slot, e entry) {
	expires := m.clock.Now().Add(m.ttl)
	m.mu.Lock()
	defer m.mu.Unlock()
	s.row, s.expires = e, expires
	for len(m.slots) > m.size {
		m.drop(m.recent.Back().Value.(*slot).key)
	}
}

// cancel gives up a reserved slot if it has no row.
func (m *memo) cancel(s *slot) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if s.expires.IsZero() && m.touch(s.key) == s {
		m.drop(s.key)
	}
}

func (m *memo) forget(key string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.drop(key)
}

func (m *memo) forgetAll() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.slots)
	m.recent.Init()
}

func (m *memo) touch(key string) *slot {
	element := m.slots[key]
	if element == nil {
		return nil
	}
	m.recent.MoveToFront(element)
	return element.Value.(*slot)
}

func (m *memo) drop(key string) {
	if element := m.slots[key]; element != nil {
		m.recent.Remove(element)
		delete(m.slots, key)
	}
}
