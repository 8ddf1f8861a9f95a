package races

import (
	"time"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/schedule"
)

// LeaderPause pauses one of two readers and a writer, for longer than a lease.
func LeaderPause() schedule.Scenario {
	s := schedule.Scenario{Instances: 3, Readers: 2, Writers: 1, Window: longWindow, Faults: schedule.Faults{Pause: 1}}
	return race("leader-pause", s, properties.MonotonicReads(), properties.LockOwnership(), properties.NoStaleAfterWrite())
}

// LeaderCrash crashes one of three readers. The others may arrive after its lease ends.
func LeaderCrash() schedule.Scenario {
	s := schedule.Scenario{Instances: 3, Readers: 3, Window: longWindow, Faults: schedule.Faults{Crash: 1}}
	return race("leader-crash", s, properties.Recovers(), properties.BoundedLoads(2))
}

// LostLock makes a lock vanish among three readers and a writer. It is the benchmark: each caller
// has its own instance, and there is no arrival window, load time or probe.
func LostLock() schedule.Scenario {
	s := schedule.Scenario{Readers: 3, Writers: 1, Untimed: true, NoProbe: true, Faults: schedule.Faults{LoseLock: 1}}
	return race("lost-lock", s, properties.NoStaleAfterWrite())
}

// SlowLoad lets the loads of three readers take up to 6 s, beside a writer.
func SlowLoad() schedule.Scenario {
	s := schedule.Scenario{Instances: 3, Readers: 3, Writers: 1, Window: longWindow, LoadTime: 6 * time.Second}
	return race("slow-load", s, properties.LockOwnership(), properties.Converges())
}
