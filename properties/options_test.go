package properties_test

import (
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

func TestOptionsChangeVerdictsAsPromised(t *testing.T) {
	t.Parallel()
	var (
		coldWrite = scenario{Readers: 1, Writers: 1}
		slowLoad  = scenario{Readers: 2, Window: pastLeases, LoadTime: 6 * time.Second}
		peers     = scenario{Instances: 2, Writers: 1, Warm: true}
		local     = strategies.WithLocalTier(8, time.Minute)
		shortTTL  = strategies.WithTTL(9 * time.Second)
	)
	for name, o := range map[string]struct {
		broken   check
		repaired strategies.Factory
	}{
		"negative caching": {
			check{strategies.Fenced(), scenario{Readers: 2, Absent: true}, "bounded-loads=1"},
			strategies.Fenced(strategies.WithNegativeCaching(time.Minute)),
		},
		"negative caching behind a fence": {
			check{strategies.Naive(strategies.WithNegativeCaching(time.Minute)), scenario{Readers: 1, Writers: 1, Absent: true}, "converges"},
			strategies.Fenced(strategies.WithNegativeCaching(time.Minute)),
		},
		"tenant keys": {
			check{strategies.SingleFlight(), scenario{Instances: 1, Readers: 2, Tenants: 2}, "isolation"},
			strategies.SingleFlight(strategies.WithTenantKeys(true)),
		},
		"identity keys": {
			check{strategies.Naive(strategies.WithTenantKeys(true)), scenario{Readers: 2, Identities: 2}, "isolation"},
			strategies.Naive(strategies.WithIdentityKeys(true)),
		},
		"TTL": {check{strategies.Naive(), coldWrite, "converges"}, strategies.Naive(shortTTL)},
		"jitter": {
			check{strategies.Naive(shortTTL, strategies.WithJitterRange(2*time.Second, 3*time.Second)), coldWrite, "converges"},
			strategies.Naive(shortTTL, strategies.WithJitter(0.1)),
		},
		"lock TTL": {
			check{strategies.CacheLock(), scenario{Readers: 1, Faults: faults{Crash: 1}}, "recovers"},
			strategies.CacheLock(strategies.WithLockTTL(time.Second)),
		},
		"load timeout": {
			check{strategies.Mutex(), slowLoad, "lock-ownership"}, strategies.Mutex(strategies.WithLoadTimeout(4321 * time.Millisecond)),
		},
		"second delete": {
			check{strategies.DoubleDelete(), scenario{Readers: 1, Writers: 1, LoadTime: time.Second}, "converges"},
			strategies.DoubleDelete(strategies.WithSecondDelete(2 * time.Second)),
		},
		"a local tier gives up freshness": {check{strategies.Fenced(local), peers, "no-stale-after-write"}, strategies.Fenced()},
		"a short local TTL outlasts a lost message": {
			check{strategies.Fenced(local), peers, "converges"}.under(faults{LostMessage: 1}),
			strategies.Fenced(strategies.WithLocalTier(8, 5*time.Second)),
		},
	} {
		o.broken.breaks(t, name+"/broken")
		o.broken.of(o.repaired).holds(t, name+"/repaired")
	}

	check{strategies.Fenced(local), scenario{Instances: 2, Readers: 1, Writers: 1}, "converges no-leaks"}.holds(t, "a local tier converges and closes")
	check{strategies.Fenced(strategies.WithNamespace("prod"), strategies.WithSchemaVersion(2), strategies.WithKeyValidation(64), strategies.WithUndecodableAsMiss(nil)),
		coldWrite, fencedGuarantee}.holds(t, "key options keep the guarantee")
}

func TestOutagePolicies(t *testing.T) {
	t.Parallel()
	outage := scenario{Instances: 1, Readers: 4, Warm: true, Faults: faults{Outage: 1}, Search: schedule.Search{Random: true, Runs: 300}}

	// The bound is one fallback load, and one by the lease's winner if Redis comes back empty.
	loads := check{strategies.FailOpen(), outage, "bounded-loads=2"}
	loads.breaks(t, "fail-open")
	loads.of(strategies.Fenced(strategies.WithFallbackLoads(1, time.Minute))).holds(t, "fallback loads")

	outage.Instances, outage.Readers, outage.Writers, outage.Search = 2, 1, 1, schedule.Search{}
	fresh := check{strategies.Fenced(strategies.WithStaleCopy(8, time.Minute)), outage, "no-stale-after-write"}
	fresh.breaks(t, "a stale copy gives up freshness")
	fresh.of(strategies.Fenced(strategies.WithFallbackLoads(1, time.Second))).holds(t, "fallback loads keep freshness")

	outage.Readers, outage.Search = 0, schedule.Search{Random: true, Runs: 300}
	check{strategies.Fenced(strategies.WithLocalTier(8, time.Minute)), outage, "converges"}.holds(t, "a local tier converges")
}
