package properties

import (
	"fmt"

	"github.com/cachecheck/cachecheck/schedule"
)

// KeysExpire holds when, after settling, every Redis key has a TTL, of a year at most.
func KeysExpire() schedule.Property {
	return schedule.Property{
		Name: "keys-expire", Monotone: true,
		Advice: "Usually a counter, or a lock whose EXPIRE is a second command, is left with no TTL. " +
			"Setting each key and its TTL in one command or script avoids it: see fenced.",
		Observe: func(e schedule.Event, m *schedule.Memory) error {
			if e.Kind != schedule.Settled {
				return nil
			}
			switch m.Exercised = true; {
			case e.Key != "" && !e.Expires:
				return fmt.Errorf("after settling, the key %q has no TTL", e.Key)
			case e.Lasting:
				return fmt.Errorf("after settling, the key %q has more than a year to live", e.Key)
			}
			return nil
		},
	}
}

// Isolation holds when a read returns only rows of its own key, tenant and identity.
func Isolation() schedule.Property {
	return schedule.Property{
		Name: "isolation", Monotone: true,
		Advice: "Usually the Redis key, or a single-flight key, leaves out the tenant or the identity. " +
			"Putting both in it avoids it: see WithTenantKeys, WithIdentityKeys and fenced.",
		Observe: func(e schedule.Event, m *schedule.Memory) error {
			if e.Kind != schedule.Returned || !e.Role.Reads() || e.Err != "" {
				return nil
			}
			m.Exercised = !e.First // one row alone has nothing to be confused with
			if e.Owner != "" && e.Owner != e.Key {
				return fmt.Errorf("a read of %s returned the row of %s", e.Key, e.Owner)
			}
			return nil
		},
	}
}

// NoLeaks holds when, after Close if the strategy has one, no goroutine of it remains.
func NoLeaks() schedule.Property {
	return schedule.Property{
		Name: "no-leaks", Monotone: true, Closes: true,
		Advice: "Usually a ticker, a subscription or a sender on an unread channel has no way to stop. " +
			"A Close method that ends them, and buffered result channels, avoid it.",
		Observe: func(e schedule.Event, m *schedule.Memory) error {
			if e.Kind != schedule.Closed {
				return nil
			}
			if m.Exercised = true; e.Err != "" {
				return fmt.Errorf("after Close, a goroutine remains %s", e.Err)
			}
			return nil
		},
	}
}
