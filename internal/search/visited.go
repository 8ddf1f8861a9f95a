package search

import "github.com/cachecheck/cachecheck/internal/digest"

// visited is a set of hashes, at 16 bytes each. Its shards grow one at a time, so growing never
// needs much memory at once.
type visited struct {
	shards [256]shard
	size   int
}

type shard struct {
	slots []digest.Sum // open addressing; the zero sum is free
	used  int
}

// add reports whether the hash is new.
func (v *visited) add(h digest.Sum) bool {
	sh := &v.shards[h.B>>56]
	if 4*sh.used >= 3*len(sh.slots) {
		old := sh.slots
		sh.slots = make([]digest.Sum, max(4, 2*len(old)))
		for _, known := range old {
			if known != (digest.Sum{}) {
				*sh.find(known) = known
			}
		}
	}
	slot := sh.find(h)
	if *slot != (digest.Sum{}) {
		return false
	}
	*slot = h
	sh.used++
	v.size++
	return true
}

func (sh *shard) find(h digest.Sum) *digest.Sum {
	mask := uint64(len(sh.slots) - 1)
	for i := h.A & mask; ; i = (i + 1) & mask {
		if slot := &sh.slots[i]; *slot == h || *slot == (digest.Sum{}) {
			return slot
		}
	}
}
