package keyspace

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var epoch = time.Date(2030, 1, 2, 3, 4, 5, 678_901_234, time.UTC)

var oddTTLs = []time.Duration{0, 1, time.Millisecond, 1500 * time.Millisecond, 1500*time.Millisecond - 7, 100 * time.Second, time.Hour + 1}

func drawRequest(t *rapid.T, g generator) Request {
	r := g.request(t)
	r.Commands, r.Now = withTimes(r.Commands, epoch), epoch
	return r
}

// drawState draws a reachable state, with TTLs that need not be whole milliseconds.
func drawState(t *rapid.T, m *Machine, g generator) State {
	var s State
	for range 12 {
		if result := m.Exec(s, drawRequest(t, g)); result.Unsupported == "" {
			s = result.State
		}
	}
	s.Entries = slices.Clone(s.Entries)
	for i := range s.Entries {
		if oneIn(t, 2) {
			s.Entries[i].TTL = pick(t, oddTTLs)
		}
	}
	return s
}

func forCases(t *testing.T, check func(t *rapid.T, m *Machine, s State, r Request)) {
	m := newMachine(t)
	rapid.Check(t, func(t *rapid.T) {
		g := newGenerator(t)
		s := drawState(t, m, g)
		for range 20 {
			check(t, m, s, drawRequest(t, g))
		}
	})
}

func requireSame(t *rapid.T, r Request, got, want Result) {
	t.Helper()
	if want.Unsupported != "" && got.Unsupported == want.Unsupported {
		return
	}
	if g, w := fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want); g != w {
		t.Fatalf("%q\n got %q\nwant %q", r.Commands, g, w)
	}
}

func TestExecIsPure(t *testing.T) {
	forCases(t, func(t *rapid.T, m *Machine, s State, r Request) {
		arguments := fmt.Sprint(s, r)
		fresh := NewMachine()
		defer fresh.Close()
		requireSame(t, r, m.Exec(s, r), fresh.Exec(s, r))
		if after := fmt.Sprint(s, r); after != arguments {
			t.Fatalf("arguments changed from %q to %q", arguments, after)
		}
	})
}

func TestResultHoldsForAnyTTLsUnlessReadsTTL(t *testing.T) {
	forCases(t, func(t *rapid.T, m *Machine, s State, r Request) {
		masked, actual, sentinels := s, map[string]time.Duration{}, map[string]time.Duration{}
		masked.Entries = slices.Clone(s.Entries)
		for i, e := range s.Entries {
			if e.TTL != NoTTL {
				masked.Entries[i].TTL = 100*365*24*time.Hour + time.Duration(i+1)
				actual[e.Key], sentinels[e.Key] = e.TTL, masked.Entries[i].TTL
			}
		}
		reused := m.Exec(masked, r)
		if reused.ReadsTTL {
			return
		}
		for i, e := range reused.State.Entries {
			if sentinel, ok := sentinels[e.Key]; ok && e.TTL == sentinel {
				reused.State.Entries[i].TTL = actual[e.Key]
			}
		}
		requireSame(t, r, reused, m.Exec(s, r))
	})
}

func TestResultHoldsAtAnyTimeUnlessReadsClock(t *testing.T) {
	forCases(t, func(t *rapid.T, m *Machine, s State, r Request) {
		other := r
		other.Now = pick(t, []time.Time{{}, epoch.Add(-time.Hour), epoch.Add(3 * time.Millisecond), epoch.AddDate(1, 0, 0)})
		if reused := m.Exec(s, other); !reused.ReadsClock {
			requireSame(t, r, reused, m.Exec(s, r))
		}
	})
}

func TestResultHoldsForAnyUntouchedKeysUnlessScanned(t *testing.T) {
	forCases(t, func(t *rapid.T, m *Machine, s State, r Request) {
		reused := m.Exec(s, r)
		if reused.Scanned {
			return
		}
		// scramble changes every key outside Touched: it is dropped, created or given another type.
		replacement := pick(t, [][]string{{"EXISTS"}, {"LPUSH", "other"}, {"SET", "other"}})
		scramble := func(s State) State {
			watches := s.Watches
			for _, key := range slices.Concat(vocabulary["key"], mistakes, []string{"m", "unseen"}) {
				if !slices.Contains(reused.Touched, key) {
					s = m.Exec(Drop(s, key), Request{Commands: [][]string{slices.Insert(slices.Clone(replacement), 1, key)}}).State
				}
			}
			s.Watches = watches
			return s
		}
		want := m.Exec(scramble(s), r)
		reused.State = scramble(reused.State)
		requireSame(t, r, reused, want)
	})
}

func TestUntouchedKeysStayAsTheyAre(t *testing.T) {
	forCases(t, func(t *rapid.T, m *Machine, s State, r Request) {
		result := m.Exec(s, r)
		untouched := func(s State) string {
			return fmt.Sprint(slices.DeleteFunc(slices.Clone(s.Entries), func(e Entry) bool { return slices.Contains(result.Touched, e.Key) }))
		}
		if untouched(result.State) != untouched(s) {
			t.Fatalf("%q turned %q into %q, having touched %q", r.Commands, s.Entries, result.State.Entries, result.Touched)
		}
	})
}
