package search

import "github.com/cachecheck/cachecheck/internal/digest"

// visited is a set of states, at 16 bytes each: 104 bits of hash, counting those that pick the
// shard, and a reach. Shards grow one at a time, so growing never needs much memory at once.
type visited struct {
	shards [256]shard
	size   int
}

type shard struct {
	slots []slot // open addressing
	used  int
}

type slot struct {
	a     uint64 // 0 if the slot is free
	b     uint32
	reach reach
}

// add returns the slot of a hash, which is good until the next add, and whether it is new.
func (v *visited) add(h digest.Sum) (_ *slot, added bool) {
	sh := &v.shards[h.B>>56]
	if 4*sh.used >= 3*len(sh.slots) {
		old := sh.slots
		sh.slots = make([]slot, max(4, 2*len(old)))
		for _, known := range old {
			if known.a != 0 {
				*sh.find(known.a, known.b) = known
			}
		}
	}
	s := sh.find(max(h.A, 1), uint32(h.B))
	if s.a != 0 {
		return s, false
	}
	*s = slot{max(h.A, 1), uint32(h.B), unknownReach}
	sh.used++
	v.size++
	return s, true
}

func (sh *shard) find(a uint64, b uint32) *slot {
	mask := uint64(len(sh.slots) - 1)
	for i := a & mask; ; i = (i + 1) & mask {
		if s := &sh.slots[i]; s.a == 0 || s.a == a && s.b == b {
			return s
		}
	}
}
