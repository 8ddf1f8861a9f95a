package world

import "github.com/cachecheck/cachecheck/internal/behaviour"

// futures decides when the trie's classes are drawn anew. That takes runs of the code and a new
// start of the search, so it waits until the search is large, and gives up if classes keep breaking.
type futures struct {
	merging    bool
	reviewAt   int   // the size of a search that calls for it; 0 until the first
	reviewedAt int64 // the trie's steps when it was last done
	broken     int
}

const (
	firstReview = 1000
	maxBroken   = 12
)

// Grown tells the world how many states the search has, which may set Learned.
func (w *World) Grown(states int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.merging && states >= w.reviewAt && (w.Eager || states >= firstReview) {
		w.reviewAt = 4 * states
		w.Learned = w.Learned || w.Trie.Steps.Load() != w.reviewedAt
	}
}

// Review prepares for a search to start, or to start again. It reports whether the states that
// earlier ones have seen must be forgotten.
func (w *World) Review() (changed bool, err error) {
	changed, w.Learned = w.Learned, false
	if !w.merging {
		w.Trie.Separate()
	} else if w.reviewAt > 0 && w.Trie.Steps.Load() != w.reviewedAt {
		changed, err = true, w.Trie.Coarsen()
		w.reviewedAt = w.Trie.Steps.Load()
	}
	return changed, err
}

// vouch checks the class of a node that has a new edge.
func (w *World) vouch(n *behaviour.Node) error {
	agrees, err := w.Trie.Vouch(n)
	if !agrees {
		w.broken++
		w.Learned, w.merging = true, w.broken < maxBroken
	}
	return err
}
