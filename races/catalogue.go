// Package races holds named scenarios, each with its default properties. A race is a plain
// struct: change its sizes, faults or times as you need.
package races

import (
	"strings"
	"time"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/schedule"
)

// Info describes a race.
type Info struct {
	Scenario schedule.Scenario
	Summary  string
}

// Catalogue lists the races.
func Catalogue() []Info {
	return []Info{
		{ColdStampede(), "many readers miss a cold key together"},
		{UpdateThenDelete(), "a write lands while a read is loading"},
		{LeaderPause(), "an instance is paused past its lease"},
		{LeaderCrash(), "an instance dies holding the lock"},
		{RedisOutage(), "Redis goes away, and may come back empty"},
		{LostLock(), "a lock vanishes early; the benchmark"},
		{ExpiryStampede(), "many readers meet a key as it expires"},
		{RefreshRace(), "a write lands while a key nears its expiry"},
		{InsertAfterMiss(), "a row is created while a read finds none"},
		{WriterCrash(), "a writer dies between the store and the cache"},
		{Eviction(), "Redis drops any one key"},
		{SlowLoad(), "a load outlasts the lease"},
		{ManyKeys(), "one key's load hangs while others are read"},
		{TwoTenants(), "tenants and identities use the same key"},
		{LostReply(), "a command runs twice, since its reply is lost"},
		{LateCommand(), "a command runs after its caller has timed out"},
		{Failover(), "Redis forgets its latest writes"},
		{Cancel(), "one reader gives up"},
		{SourceError(), "a load or a store fails"},
		{ReplicaLag(), "a load returns the previous row"},
		{Skew(), "one instance's clock is off"},
		{LostMessage(), "an invalidation message is not delivered"},
	}
}

// Named returns a race by its name on the command line.
func Named(name string) (schedule.Scenario, error) {
	var names []string
	for _, info := range Catalogue() {
		if strings.EqualFold(info.Scenario.Name, strings.TrimSpace(name)) {
			return info.Scenario, nil
		}
		names = append(names, info.Scenario.Name)
	}
	return schedule.Scenario{}, model.Unknown("race", name, names)
}

// longWindow lets a caller arrive after any pause, outage or lease of the catalogue.
const longWindow = 7 * time.Second

func race(name string, s schedule.Scenario, properties ...schedule.Property) schedule.Scenario {
	s.Name, s.Keys, s.RaceFaults, s.Properties = name, max(s.Keys, 1), s.Faults, properties
	return s
}
