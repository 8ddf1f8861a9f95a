package verdicts

import (
	"github.com/cachecheck/cachecheck/races"
	"github.com/cachecheck/cachecheck/schedule"
)

// LocalStampede is cold-stampede inside one instance, which is as far as single-flight reaches.
func LocalStampede() schedule.Scenario {
	s := races.ColdStampede()
	s.Name, s.Instances = "local-stampede", 1
	return s
}

// FailedDelete has a lone writer of a warm key meet an outage. With no reader to race it, only a
// delete that fails can leave the old row.
func FailedDelete() schedule.Scenario {
	return schedule.Scenario{Name: "failed-delete", Instances: 1, Writers: 1, Warm: true, Faults: schedule.Faults{Outage: 1}}
}

// Readers keeps the race's faults and times, for n readers on an instance each and no writer.
func Readers(n int, race schedule.Scenario) schedule.Scenario {
	race.Instances, race.Readers, race.Writers = n, n, 0
	return race
}

// Contenders is [Readers] with no probes, for properties of the callers that compete for a lock.
func Contenders(n int, race schedule.Scenario) schedule.Scenario {
	race.NoProbe = true
	return Readers(n, race)
}
