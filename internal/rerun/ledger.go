package rerun

import (
	"maps"
	"strings"
	"sync"
	"testing"
)

// answers holds what each job returned, as gob, so that a worker's test takes the same path.
type answers map[string][]byte

// ledger is what one run of one test has done so far.
type ledger struct {
	counts, running map[string]int
	answers         answers
}

var (
	mu      sync.Mutex
	ledgers = map[string]*ledger{} // by test
)

// ledgerOf needs mu.
func ledgerOf(t testing.TB) *ledger {
	name := t.Name()
	if ledgers[name] == nil {
		ledgers[name] = &ledger{map[string]int{}, map[string]int{}, answers{}}
		t.Cleanup(func() { // -count runs the test again
			mu.Lock()
			defer mu.Unlock()
			delete(ledgers, name)
		})
	}
	return ledgers[name]
}

// Count returns how often this run of the test has counted the name, this time included.
func Count(t testing.TB, name string) int {
	mu.Lock()
	defer mu.Unlock()
	l := ledgerOf(t)
	l.counts[name]++
	return l.counts[name]
}

// enter counts a job among those with its description, and reports whether another is running.
func enter(t testing.TB, description string) (ordinal int, overlaps bool) {
	ordinal = Count(t, description)
	mu.Lock()
	defer mu.Unlock()
	l := ledgerOf(t)
	l.running[description]++
	return ordinal, l.running[description] > 1
}

func leave(t testing.TB, description, id string, answer []byte) {
	mu.Lock()
	defer mu.Unlock()
	l := ledgerOf(t)
	l.running[description]--
	l.answers[id] = answer
}

// earlier returns the answers so far of the test and its parents.
func earlier(t testing.TB) answers {
	mu.Lock()
	defer mu.Unlock()
	all := answers{}
	for name, theirs := range ledgers {
		if strings.HasPrefix(t.Name()+"/", name+"/") {
			maps.Copy(all, theirs.answers)
		}
	}
	return all
}
