package properties_test

import (
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/strategies"
)

func TestEachFaultBreaksWhatHoldsWithoutIt(t *testing.T) {
	t.Parallel()
	coldWrite, warmWrite := scenario{Readers: 1, Writers: 1}, scenario{Writers: 1, Warm: true}
	checks := [model.NumFaults]check{
		model.Pause:       {strategies.DoubleDelete(), coldWrite, "converges"},
		model.Crash:       {strategies.CacheLock(), scenario{Readers: 1}, "recovers"},
		model.Outage:      {strategies.FailOpen(), scenario{Readers: 1, Warm: true}, "bounded-loads=0"},
		model.LostReply:   {strategies.Mutex(), scenario{Readers: 2}, "lock-ownership"},
		model.LateCommand: {strategies.DoubleDelete(), coldWrite, "converges"},
		model.Evict:       {strategies.Versioned(), coldWrite, "converges"},
		model.LoseLock:    {strategies.Lease(), scenario{Readers: 2}, "bounded-loads=1"},
		model.Failover:    {strategies.Fenced(), warmWrite, "converges"},
		model.Cancel:      {strategies.SingleFlight(), scenario{Instances: 1, Readers: 2}, "contained-errors"},
		model.SourceError: {strategies.Versioned(), warmWrite, "converges"},
		model.ReplicaLag:  {strategies.Fenced(), coldWrite, "converges"},
		model.Skew:        {strategies.LogicalExpiry(strategies.WithSoftTTL(time.Second)), scenario{Readers: 1, Warm: true}, "bounded-loads=0"},
		model.LostMessage: {strategies.Fenced(strategies.WithLocalTier(8, time.Minute)), scenario{Instances: 2, Writers: 1, Warm: true}, "converges"},
	}
	for fault := range model.NumFaults {
		checks[fault].holds(t, "without "+fault.String())
		checks[fault].under(oneOf(fault)).breaks(t, "with "+fault.String())
	}
}

// oneOf returns a budget of one for each mention of a fault.
func oneOf(kinds ...model.Fault) (budgets faults) {
	for _, fault := range kinds {
		*model.Budget(&budgets, fault)++
	}
	return budgets
}

func TestEvictionFollowsThePolicy(t *testing.T) {
	t.Parallel()
	evicting := func(policy string, s scenario) scenario {
		s.MaxmemoryPolicy, s.Faults = policy, faults{Evict: 1}
		return s
	}
	coldWrite, warmWrite := scenario{Readers: 1, Writers: 1}, scenario{Writers: 1, Warm: true}
	warmRead := scenario{Readers: 1, Warm: true}
	versioned := strategies.Versioned()

	check{versioned, evicting("allkeys-lfu", coldWrite), "converges"}.breaks(t, "allkeys drops a key with no TTL")
	check{versioned, evicting("volatile-lru", coldWrite), "converges"}.holds(t, "volatile keeps a key with no TTL")
	check{versioned, evicting("volatile-ttl", warmRead), "bounded-loads=0"}.breaks(t, "volatile drops a key with a TTL")
	check{versioned, evicting("allkeys-lru", warmWrite), "converges"}.holds(t, "allkeys refuses no write")
	check{versioned, evicting("noeviction", warmWrite), "converges"}.breaks(t, "noeviction refuses INCR")
	check{strategies.Naive(), evicting("noeviction", warmRead), "bounded-loads=0"}.incomplete(t, "noeviction drops nothing", "evict was never exercised")
	check{strategies.Naive(), evicting("noeviction", scenario{Readers: 1, Writers: 1, Warm: true}), "converges"}.holds(t, "noeviction allows DEL")
}
