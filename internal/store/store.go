// Package store caches the Redis model: contents are interned, and each request runs once for the
// keys that it touches. Times to live are kept apart from contents, since they change at every tick.
package store

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachecheck/cachecheck/internal/digest"
	"github.com/cachecheck/cachecheck/internal/keyspace"
)

// Content is an interned state, in which a TTL is 0 if the key has one.
type Content struct {
	keyspace.State
	ID uint32

	next    map[*Request]*Transition
	dropped []atomic.Pointer[Content]
}

// Keyspace is the state of Redis. Its zero value is not usable; start from [Store.Empty].
type Keyspace struct {
	*Content
	// Life is, for each entry, the time until it is gone; or 0 if it has no TTL.
	Life []time.Duration
}

// Grace is the time by which a key outlives its TTL: Redis still has it at the last millisecond.
const Grace = time.Millisecond

// CopyFrom makes k a copy of other, reusing its memory.
func (k *Keyspace) CopyFrom(other *Keyspace) {
	k.Content, k.Life = other.Content, append(k.Life[:0], other.Life...)
}

// Store is the cache. Only Empty, Drop, Replace and Age are safe for concurrent use.
type Store struct {
	// Uncached runs every request afresh, on the whole keyspace.
	Uncached bool
	// Vet, if set, sees each run of the model, and may run more to test it.
	Vet func(before keyspace.State, req keyspace.Request, res keyspace.Result)

	machine  *keyspace.Machine
	requests map[digest.Sum]*Request
	mu       sync.Mutex // guards contents
	contents map[digest.Sum]*Content
}

// New returns an empty store, which must be closed.
func New() *Store {
	return &Store{machine: keyspace.NewMachine(), contents: map[digest.Sum]*Content{}, requests: map[digest.Sum]*Request{}}
}

// Close releases the model.
func (s *Store) Close() { s.machine.Close() }

// Machine returns the model itself.
func (s *Store) Machine() *keyspace.Machine { return s.machine }

// Empty returns the keyspace with no keys.
func (s *Store) Empty() Keyspace { return Keyspace{Content: s.intern(keyspace.State{})} }

func (s *Store) intern(state keyspace.State) *Content {
	sum := Digest(state)
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.contents[sum]
	if c == nil {
		c = &Content{State: state, ID: uint32(len(s.contents)), dropped: make([]atomic.Pointer[Content], len(state.Entries))}
		s.contents[sum] = c
	}
	return c
}

// Digest hashes a state.
func Digest(state keyspace.State) digest.Sum {
	sum := digest.New(uint64(len(state.Entries))).Word(uint64(len(state.Watches)))
	for _, e := range state.Entries {
		sum = words(sum.Text(e.Key).Text(e.Type).Word(uint64(e.TTL)), e.Items)
	}
	for _, w := range state.Watches {
		sum = sum.Text(w.Conn).Text(w.Key).Flag(w.Dirty)
	}
	return words(sum, state.Scripts)
}

func words(sum digest.Sum, words []string) digest.Sum {
	for _, word := range words {
		sum = sum.Text(word)
	}
	return sum.Word(uint64(len(words)))
}

// Drop removes the i-th key, as expiry or eviction does.
func (s *Store) Drop(k *Keyspace, i int) {
	if k.dropped[i].Load() == nil {
		k.dropped[i].Store(s.intern(keyspace.Drop(k.State, k.Entries[i].Key)))
	}
	k.Content, k.Life = k.dropped[i].Load(), slices.Delete(k.Life, i, i+1)
}

// Replace puts other's keys in the place of k's, as a restart or failover does. The connections
// that watched keys are gone, so their transactions fail.
func (s *Store) Replace(k, other *Keyspace) {
	state := other.State
	state.Watches = slices.Clone(k.Watches)
	for i := range state.Watches {
		state.Watches[i].Dirty = true
	}
	k.Content, k.Life = s.intern(state), append(k.Life[:0], other.Life...)
}

// Age lets time pass, and calls expired, unless nil, for each key that is then gone.
func (s *Store) Age(k *Keyspace, d time.Duration, expired func(key string)) {
	for i := 0; i < len(k.Life); i++ {
		switch life := k.Life[i]; {
		case life > d:
			k.Life[i] -= d
		case life > 0:
			if expired != nil {
				expired(k.Entries[i].Key)
			}
			s.Drop(k, i)
			i--
		}
	}
}
