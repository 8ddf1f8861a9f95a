package world

import (
	"slices"
	"sync"

	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/digest"
	"github.com/cachecheck/cachecheck/internal/monitor"
	"github.com/cachecheck/cachecheck/internal/store"
)

// tables is what a world shares with its forks. A step reads only memos, and what they point to.
// It comes here, under the mutex, when it meets something new.
type tables struct {
	mu      sync.Mutex
	store   *store.Store
	monitor *monitor.Monitor[fact]
	facts
	source
	redis
	futures
}

// memos is one thread's view of the tables.
type memos struct {
	edges    memo[*behaviour.Edge]
	effects  memo[*effect]
	shapes   memo[*shape]
	outcomes memo[*monitor.Outcome]
	commits  memo[commit]
	endings  memo[ending]
	// subscribed says that some edge has led to a subscription.
	subscribed bool

	// sums has each unit's part of the last hash. If comparable, equal ones can trade places.
	sums       []digest.Sum
	comparable bool

	// Scratch space.
	seats []int32
	seeds []uint64
}

// Fork returns a world that another goroutine can search beside this one. Their states hash alike.
func (w *World) Fork() *World {
	fork := *w
	fork.memos, fork.parts, fork.potent = memos{}, slices.Clone(w.parts), slices.Clone(w.potent)
	return &fork
}

// Join takes over what a fork has found out, once its goroutine has ended.
func (w *World) Join(fork *World) {
	for f, struck := range fork.Struck {
		w.Struck[f] = w.Struck[f] || struck
	}
	for class, potent := range fork.potent {
		if potent {
			w.markPotent(uint32(class))
		}
	}
	w.Read, w.Learned = w.Read || fork.Read, w.Learned || fork.Learned
	w.readsTTL, w.readsFarTTL = w.readsTTL || fork.readsTTL, w.readsFarTTL || fork.readsFarTTL
}
