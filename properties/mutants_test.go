package properties_test

import (
	"testing"

	"github.com/cachecheck/cachecheck/strategies"
)

// Each check must hold for the strategy and fail for its mutant. So a mutation that no longer
// applies fails the test too.
func TestMutantsAreCaught(t *testing.T) {
	t.Parallel()
	var (
		oneRead      = scenario{Readers: 1}
		stampede     = scenario{Readers: 2}
		crashedRead  = scenario{Readers: 1, Faults: faults{Crash: 1}}
		coldWrite    = scenario{Readers: 1, Writers: 1}
		warmWrite    = scenario{Readers: 1, Writers: 1, Warm: true}
		twoReads     = scenario{Readers: 2, Writers: 1}
		crashedWrite = scenario{Readers: 1, Writers: 1, Faults: faults{Crash: 1}}
		evictedWrite = scenario{Readers: 1, Writers: 1, Faults: faults{Evict: 1}}
		lostLock     = scenario{Readers: 2, Faults: faults{LoseLock: 1}}
	)
	const (
		fresh       = "no-stale-after-write"
		ttl         = ", 'PX', ARGV[3]"
		deleteValue = "redis.call('DEL', value)"
		deleteLease = "redis.call('DEL', lease)"
	)
	never := func(script, condition string) mutation { return mutation{step: script, old: condition, new: "false"} }
	without := func(script, text string) mutation { return mutation{step: script, old: text} }
	blindRelease := never("release", "redis.call('GET', KEYS[1]) ~= ARGV[1]")

	for _, m := range []struct {
		strategy, lacks string
		mutation        mutation
		scenario        scenario
		property        string
	}{
		{"fenced", "the second read", never("claim", "redis.call('GET', value)"), stampede, "bounded-loads=1"},
		{"fenced", "respect for a lease", never("claim", "redis.call('EXISTS', lease) == 1"), stampede, "bounded-loads=1"},
		{"fenced", "respect for an announcement", never("claim", "redis.call('EXISTS', writers) == 1"), crashedWrite, "converges"},
		{"fenced", "the lease's TTL", without("claim", ", 'PX', ARGV[2]"), crashedRead, "recovers"},
		{"fenced", "the single try of a claim", mutation{step: "claim", retried: true}, scenario{Readers: 1, Writers: 1, Window: pastLeases, Faults: faults{LateCommand: 1}}, fresh},
		{"fenced", "the claim before the load", mutation{step: "load", first: true}, coldWrite, fresh},
		{"fenced", "unique tokens", mutation{sameTokens: true}, twoReads, fresh},
		{"fenced", "the fill guard", never("fill", "redis.call('GET', lease) ~= ARGV[1]"), coldWrite, fresh},
		{"fenced", "the fill's token comparison", mutation{step: "fill", old: "~= ARGV[1]", new: "== false"}, twoReads, fresh},
		{"fenced", "the value's TTL", without("fill", ttl), oneRead, "keys-expire"},
		{"fenced", "the fill's release", without("fill", deleteLease), scenario{Readers: 1, Faults: faults{Evict: 1}}, "bounded-wait=1s"},
		{"fenced", "the release's token comparison", blindRelease, scenario{Readers: 2, Writers: 1, Absent: true}, "lock-ownership"},
		{"fenced", "the announcement", mutation{step: "announce", skip: 1}, crashedWrite, "converges"},
		{"fenced", "the announcement's delete", without("announce", deleteValue), crashedWrite, "converges"},
		{"fenced", "the announcement's revocation", without("announce", deleteLease), crashedWrite, "converges"},
		{"fenced", "the announcement's TTL", without("announce", "redis.call('PEXPIRE', writers, ARGV[2])"), crashedWrite, "keys-expire"},
		{"fenced", "the second delete", without("finish", deleteValue), evictedWrite, fresh},
		{"fenced", "the second revocation", without("finish", deleteLease), evictedWrite, fresh},
		{"fenced", "an announcement per writer", mutation{step: "finish", old: "'HDEL', writers, ARGV[1]", new: "'DEL', writers"}, scenario{Readers: 1, Writers: 2, Faults: faults{Crash: 1}}, "converges"},
		{"fenced", "the store before the finish", mutation{step: "store", last: true}, coldWrite, fresh},

		{"lease", "the second read", mutation{step: "get", skip: 2}, stampede, "bounded-loads=1"},
		{"lease", "NX", mutation{step: "set", drop: "nx"}, stampede, "bounded-loads=1"},
		{"lease", "the lock's TTL", mutation{step: "set", dropTTL: true}, crashedRead, "recovers"},
		{"lease", "the token comparison", blindRelease, lostLock, "lock-ownership"},
		{"lease", "unique tokens", mutation{sameTokens: true}, lostLock, "lock-ownership"},
		{"lease", "the writer's delete", mutation{step: "del", skip: 1}, warmWrite, fresh},
		{"lease", "the store before the delete", mutation{step: "store", last: true}, warmWrite, fresh},

		{"versioned", "the fill guard", never("fill-if-unchanged", "(redis.call('GET', KEYS[2]) or '0') ~= ARGV[1]"), coldWrite, fresh},
		{"versioned", "the value's TTL", without("fill-if-unchanged", ttl), oneRead, "keys-expire"},
		{"versioned", "the counter before the load", mutation{step: "load", first: true}, coldWrite, fresh},
		{"versioned", "the increment", mutation{step: "incr", skip: 1}, coldWrite, fresh},
		{"versioned", "the writer's delete", mutation{step: "del", skip: 1}, coldWrite, fresh},
		{"versioned", "the increment before the delete", mutation{step: "incr", last: true}, coldWrite, fresh},
		{"versioned", "the store before the increment", mutation{step: "store", last: true}, coldWrite, fresh},
	} {
		original, err := strategies.New(m.strategy)
		must(t, err)
		c := check{original, m.scenario, m.property}
		c.holds(t, m.strategy+"/with "+m.lacks)
		c.of(mutate(original, m.mutation)).breaks(t, m.strategy+"/without "+m.lacks)
	}
}
