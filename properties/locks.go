package properties

import (
	"fmt"
	"testing"

	"github.com/cachecheck/cachecheck/internal/locks"
	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

// For checking a plain distributed lock.
type (
	// Locker takes a lock by name. Any error means that the caller does not hold it.
	Locker = locks.Locker
	// Lock is a lock that was taken. If it also has Extend(context.Context) error, that is called too.
	Lock = locks.Lock
)

// CheckLock is [Check] for a plain distributed lock. With no properties given, it checks
// [MutualExclusion], [LockOwnership] and [Recovers], whatever the scenario's own are.
func CheckLock(t testing.TB, factory func(strategies.Env) Locker, scenario schedule.Scenario, properties ...schedule.Property) {
	t.Helper()
	scenario.Properties = []schedule.Property{MutualExclusion(), LockOwnership(), Recovers()}
	Check(t, UnderLock(factory), scenario, properties...)
}

// UnderLock makes a strategy of a lock, for [ExpectViolation] and replay. Each Get takes the lock,
// loads as its critical section, extends the lock and loads again if it can, and releases it.
func UnderLock(factory func(strategies.Env) Locker) strategies.Factory {
	return func(env strategies.Env) strategies.Strategy {
		return locks.Strategy{Locker: factory(env), Source: env.Source}
	}
}

// MutualExclusion holds when no two loads of a key overlap. Under [CheckLock], that is when no
// two calls are inside the critical section.
func MutualExclusion() schedule.Property {
	return schedule.Property{
		Name: "mutual-exclusion",
		Advice: "Usually a holder outlasts its lease, in a pause or a slow section, or Redis loses the lock. No lock with a TTL " +
			"rules that out: have the resource check a fencing token, as fenced's fill does.",
		Observe: func(e schedule.Event, m *schedule.Memory) error {
			switch e.Kind {
			case schedule.Loading:
				m.Exercised = true
				if m.Shared[e.Key]++; m.Shared[e.Key] > 1 {
					return fmt.Errorf("two calls are inside the critical section of %s at once", e.Key)
				}
			case schedule.Loaded:
				m.Shared[e.Key]--
			}
			return nil
		},
	}
}

// LockOwnership holds when no call that acquired a lock deletes, extends or overwrites it once
// another has acquired it. A call that never acquired it, such as a writer, may revoke it.
func LockOwnership() schedule.Property {
	return schedule.Property{
		Name: "lock-ownership", Monotone: true,
		Advice: "Usually a holder outlasts its lock's TTL, and then releases with a plain DEL. A random token, " +
			"compared and deleted in one Lua script, avoids it: see token-lock, lease and fenced.",
		Observe: func(e schedule.Event, m *schedule.Memory) error {
			if !e.Lock {
				return nil
			}
			// Acquisitions of a key are numbered, and each call remembers its own.
			usurped := m.Call[e.Key] != 0 && m.Call[e.Key] != m.Shared[e.Key]
			switch {
			case e.Kind == schedule.Changed && usurped: // an extension by SET, say
				return fmt.Errorf("a %s overwrote the lock %q, which another call had acquired since it did", e.Role, e.Key)
			case e.Kind == schedule.Created, e.Kind == schedule.Changed:
				m.Exercised = true
				if m.Call[e.Key] == 0 || e.Kind == schedule.Created {
					m.Shared[e.Key]++
				}
				m.Call[e.Key] = m.Shared[e.Key]
			case e.Kind == schedule.Deleted && usurped:
				return fmt.Errorf("a %s deleted the lock %q, which another call had acquired since it did", e.Role, e.Key)
			case e.Kind == schedule.Extended && usurped:
				return fmt.Errorf("a %s extended the lock %q, which another call had acquired since it did", e.Role, e.Key)
			}
			return nil
		},
	}
}
