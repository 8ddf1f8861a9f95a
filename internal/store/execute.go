package store

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachecheck/cachecheck/internal/digest"
	"github.com/cachecheck/cachecheck/internal/keyspace"
	"github.com/cachecheck/cachecheck/internal/model"
)

// Request is an interned request, without its time.
type Request struct {
	keyspace.Request

	// footprint has the keys that the request has ever touched, sorted. Only they are given to the
	// model, so one run serves every keyspace that agrees on them.
	footprint []string
	scans     bool
	results   map[digest.Sum]*keyspace.Result
}

// Change is what a request did to one key.
type Change struct {
	Kind    model.EventKind
	Key     string
	Expires bool
}

// Transition is the effect of a request on a content.
type Transition struct {
	*keyspace.Result
	Changes []Change

	to    *Content
	lives []life
}

// life says where an entry's time to live comes from.
type life struct {
	kept int // the index of the entry before, or -1
	set  time.Duration
}

// Intern returns the one Request with this content.
func (s *Store) Intern(req keyspace.Request) *Request {
	sum := digest.New(uint64(len(req.Commands))).Text(req.Conn).Flag(req.KeepScript).Flag(req.Full)
	for _, command := range req.Commands {
		sum = words(sum, command)
	}
	for _, sub := range req.Subscribers {
		sum = sum.Text(sub.Channel).Flag(sub.Pattern)
	}
	if s.requests[sum] == nil {
		s.requests[sum] = &Request{Request: req, results: map[digest.Sum]*keyspace.Result{}}
	}
	return s.requests[sum]
}

// Plan returns what the request would do to k at the given time since the epoch.
func (s *Store) Plan(k *Keyspace, req *Request, now time.Duration) *Transition {
	t := k.next[req]
	if t == nil {
		t = s.plan(k, req, now, s.Uncached)
		if s.Uncached {
			return t
		}
		if k.next == nil {
			k.next = map[*Request]*Transition{}
		}
		k.next[req] = t
	}
	if t.ReadsTTL || t.ReadsClock {
		return s.plan(k, req, now, true)
	}
	return t
}

// Commit makes a planned transition.
func (k *Keyspace) Commit(t *Transition) {
	if k.Content = t.to; len(t.Changes) == 0 {
		return
	}
	before := append(make([]time.Duration, 0, 16), k.Life...)
	k.Life = k.Life[:0]
	for _, l := range t.lives {
		if l.kept >= 0 {
			l.set = before[l.kept]
		}
		k.Life = append(k.Life, l.set)
	}
}

// standIn is the TTL that keys have when their true one does not matter. No command sets a TTL
// that is not whole milliseconds, so a key that still has it afterwards has kept its own.
const standIn = 100*365*24*time.Hour + 1

func (s *Store) plan(k *Keyspace, req *Request, now time.Duration, exact bool) *Transition {
	inside := func(key string) bool {
		_, found := slices.BinarySearch(req.footprint, key)
		return found || req.scans || s.Uncached
	}
	given := func(i int) keyspace.Entry {
		e := k.Entries[i]
		if e.TTL != keyspace.NoTTL {
			if e.TTL = standIn; exact {
				e.TTL = max(k.Life[i]-Grace, 0)/time.Microsecond*time.Microsecond + 1
			}
		}
		return e
	}
	var res *keyspace.Result
	var outside []keyspace.Entry
	for {
		part := keyspace.State{Watches: k.Watches, Scripts: k.Scripts}
		outside = nil
		for i, e := range k.Entries {
			if inside(e.Key) {
				part.Entries = append(part.Entries, given(i))
			} else {
				outside = append(outside, e)
			}
		}
		res = s.run(part, req, now, exact)
		missed := res.Scanned && len(outside) > 0 ||
			slices.ContainsFunc(outside, func(e keyspace.Entry) bool { return slices.Contains(res.Touched, e.Key) })
		req.scans = req.scans || res.Scanned
		if !missed {
			break
		}
		req.footprint = slices.Compact(slices.Sorted(slices.Values(append(req.footprint, res.Touched...))))
	}

	state := res.State
	state.Entries = slices.SortedFunc(slices.Values(append(outside, state.Entries...)), byKey)
	t := &Transition{Result: res}
	for i := range state.Entries {
		e := &state.Entries[i]
		l, change := life{kept: -1}, model.Created
		if before, found := slices.BinarySearchFunc(k.Entries, *e, byKey); found {
			change = model.Extended
			if !inside(e.Key) || e.TTL == given(before).TTL {
				l.kept, change = before, 0
			}
			if old := k.Entries[before]; old.Type != e.Type || !slices.Equal(old.Items, e.Items) {
				change = model.Changed
			}
		}
		if e.TTL != keyspace.NoTTL {
			l.set, e.TTL = e.TTL.Truncate(time.Microsecond)+Grace, 0
		}
		if t.lives = append(t.lives, l); change != 0 {
			t.Changes = append(t.Changes, Change{change, e.Key, e.TTL == 0})
		}
	}
	for _, e := range k.Entries {
		if _, found := slices.BinarySearchFunc(state.Entries, e, byKey); !found {
			t.Changes = append(t.Changes, Change{Kind: model.Deleted, Key: e.Key})
		}
	}
	t.to = s.intern(state)
	return t
}

func byKey(a, b keyspace.Entry) int { return cmp.Compare(a.Key, b.Key) }

func (s *Store) run(state keyspace.State, req *Request, now time.Duration, exact bool) *keyspace.Result {
	key := Digest(state)
	timed := key.Word(uint64(now))
	if res := req.results[key]; res != nil && (!exact || !res.ReadsClock) && !s.Uncached {
		return res
	}
	if res := req.results[timed]; res != nil && !s.Uncached {
		return res
	}
	request := req.Request
	request.Now = model.Epoch.Add(now)
	res := new(s.machine.Exec(state, request))
	if req.results[key] = res; res.ReadsClock {
		req.results[timed] = res
	}
	if s.Vet != nil {
		s.Vet(state, request, *res)
	}
	return res
}
