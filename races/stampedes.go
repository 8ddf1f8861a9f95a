package races

import (
	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/schedule"
)

// ColdStampede has four readers on two instances miss one cold key.
func ColdStampede() schedule.Scenario {
	return race("cold-stampede", schedule.Scenario{Instances: 2, Readers: 4}, properties.BoundedLoads(1))
}

// ExpiryStampede is [ColdStampede] on a key that the strategy filled and whose TTL is ending.
func ExpiryStampede() schedule.Scenario {
	return race("expiry-stampede", schedule.Scenario{Instances: 2, Readers: 4, NearExpiry: true}, properties.BoundedLoads(1))
}

// RedisOutage takes Redis away from four readers of a warm key.
func RedisOutage() schedule.Scenario {
	s := schedule.Scenario{Instances: 2, Readers: 4, Warm: true, Window: longWindow, Faults: schedule.Faults{Outage: 1}}
	return race("redis-outage", s, properties.BoundedLoads(3), properties.Recovers())
}

// Cancel ends the context of one of three readers of a cold key.
func Cancel() schedule.Scenario {
	s := schedule.Scenario{Instances: 2, Readers: 3, Faults: schedule.Faults{Cancel: 1}}
	return race("cancel", s, properties.ContainedErrors(), properties.Recovers())
}
