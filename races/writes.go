package races

import (
	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/schedule"
)

// write is a race of two readers and a writer on two instances.
func write(name string, s schedule.Scenario, checked ...schedule.Property) schedule.Scenario {
	s.Instances, s.Readers, s.Writers = 2, 2, 1
	return race(name, s, checked...)
}

// UpdateThenDelete has two readers and a writer, on two instances, meet on a cold key.
func UpdateThenDelete() schedule.Scenario {
	return write("update-then-delete", schedule.Scenario{}, properties.NoStaleAfterWrite(), properties.Converges())
}

// InsertAfterMiss is [UpdateThenDelete] on a row that does not exist yet.
func InsertAfterMiss() schedule.Scenario {
	return write("insert-after-miss", schedule.Scenario{Absent: true}, properties.NoStaleAfterWrite(), properties.Converges())
}

// RefreshRace is [UpdateThenDelete] on a warm key that nears its soft or hard expiry.
func RefreshRace() schedule.Scenario {
	return write("refresh-race", schedule.Scenario{NearExpiry: true}, properties.Converges())
}

// WriterCrash is [UpdateThenDelete] on a warm key, with a crash.
func WriterCrash() schedule.Scenario {
	return write("writer-crash", schedule.Scenario{Warm: true, Faults: schedule.Faults{Crash: 1}}, properties.Converges())
}

// Eviction is [UpdateThenDelete] on a Redis that may drop any one key.
func Eviction() schedule.Scenario {
	s := schedule.Scenario{MaxmemoryPolicy: "allkeys-lru", Faults: schedule.Faults{Evict: 1}}
	return write("eviction", s, properties.NoStaleAfterWrite(), properties.Converges())
}

// LostReply is [UpdateThenDelete] with a command that runs twice.
func LostReply() schedule.Scenario {
	s := schedule.Scenario{Faults: schedule.Faults{LostReply: 1}}
	return write("lost-reply", s, properties.NoStaleAfterWrite(), properties.Converges(), properties.LockOwnership())
}

// LateCommand is [UpdateThenDelete] with a command that runs after its caller has timed out.
func LateCommand() schedule.Scenario {
	s := schedule.Scenario{Faults: schedule.Faults{LateCommand: 1}}
	return write("late-command", s, properties.NoStaleAfterWrite(), properties.Converges(), properties.LockOwnership())
}

// Failover is [UpdateThenDelete] on a warm key, with a Redis that forgets its latest writes.
func Failover() schedule.Scenario {
	s := schedule.Scenario{Warm: true, Faults: schedule.Faults{Failover: 1}}
	return write("failover", s, properties.NoStaleAfterWrite(), properties.Converges())
}

// SourceError is [UpdateThenDelete] on a warm key, with a load or a store that fails.
func SourceError() schedule.Scenario {
	s := schedule.Scenario{Warm: true, Faults: schedule.Faults{SourceError: 1}}
	return write("source-error", s, properties.Converges(), properties.Recovers())
}

// ReplicaLag is [UpdateThenDelete] with a load that returns the previous row.
func ReplicaLag() schedule.Scenario {
	return write("replica-lag", schedule.Scenario{Faults: schedule.Faults{ReplicaLag: 1}}, properties.Converges())
}

// Skew is [UpdateThenDelete] on a warm key, with one instance's clock off by 2 s.
func Skew() schedule.Scenario {
	s := schedule.Scenario{Warm: true, Faults: schedule.Faults{Skew: 1}}
	return write("skew", s, properties.NoStaleAfterWrite(), properties.Converges())
}

// LostMessage is [UpdateThenDelete] on a warm key, with a pub/sub message that is not delivered.
func LostMessage() schedule.Scenario {
	return write("lost-message", schedule.Scenario{Warm: true, Faults: schedule.Faults{LostMessage: 1}}, properties.Converges())
}
