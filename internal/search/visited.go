package search

import (
	"sync"

	"github.com/cachecheck/cachecheck/internal/digest"
)

// visited is a set of states, at 16 bytes each: 88 bits of hash, counting those that pick the
// shard, a reach and marks. Shards grow one at a time, so growing never needs much memory at once.
type visited struct {
	shards [256]shard
	// locking is set before a second thread comes.
	locking bool
}

type shard struct {
	mu    sync.Mutex
	slots []slot // open addressing
	used  int
	_     [24]byte // to fill a cache line
}

type slot struct {
	a     uint64 // 0 if the slot is free
	b     uint16
	marks marks
	reach reach
}

// marks has a bit for each thread that has begun to search a state, and one for any having finished.
type marks uint16

const (
	maxThreads       = 15
	finished   marks = 1 << maxThreads
)

// mark adds marks to a state, and sets its reach if that is known. It returns the slot as it was.
func (v *visited) mark(h digest.Sum, m marks, r reach) slot {
	sh := &v.shards[h.B>>56]
	if v.locking {
		sh.mu.Lock()
	}
	if 4*sh.used >= 3*len(sh.slots) {
		sh.grow()
	}
	a, b := max(h.A, 1), uint16(h.B)
	s := sh.find(a, b)
	if s.a == 0 {
		*s = slot{a: a, b: b, reach: unknownReach}
		sh.used++
	}
	before := *s
	if s.marks&finished == 0 {
		s.marks |= m
	}
	if r != unknownReach {
		s.reach = r
	}
	if v.locking {
		sh.mu.Unlock()
	}
	return before
}

func (sh *shard) grow() {
	old := sh.slots
	sh.slots = make([]slot, max(4, 2*len(old)))
	for _, known := range old {
		if known.a != 0 {
			*sh.find(known.a, known.b) = known
		}
	}
}

func (sh *shard) find(a uint64, b uint16) *slot {
	mask := uint64(len(sh.slots) - 1)
	for i := a & mask; ; i = (i + 1) & mask {
		if s := &sh.slots[i]; s.a == 0 || s.a == a && s.b == b {
			return s
		}
	}
}
