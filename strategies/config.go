package strategies

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

// Option changes a setting. One that a strategy has no use for, such as [WithLockTTL] on [Naive],
// has no effect. Of two that set the same thing, the later wins.
type Option func(*config) error

// config holds the settings. It does not change once the factory exists.
type config struct {
	ttl         time.Duration
	jitter      jitter
	negativeTTL time.Duration
	loadTimeout time.Duration

	lockTTL time.Duration
	polling polling

	secondDelete time.Duration
	refreshBelow time.Duration
	softTTL      time.Duration
	beta         float64
	keepsVersion bool
	announceTTL  time.Duration
	writeWait    time.Duration

	namespace, schema    string
	prefix               string // made from the two above
	byTenant, byIdentity bool
	checkKey             func(string) error

	undecodableIsMiss bool
	checkValue        func(string) error

	outage    outagePolicy
	localSize int
	localTTL  time.Duration
	observer  Observer
}

// with returns the protocol's settings after the options, or what is wrong with them.
func (p protocol) with(opts []Option) (config, error) {
	c := p.config
	for _, opt := range opts {
		if opt == nil {
			return c, errors.New("an option is nil")
		}
		if err := opt(&c); err != nil {
			return c, err
		}
	}
	// These two change what is stored, so they stay off where the protocol lacks them.
	if p.softTTL == 0 {
		c.softTTL = 0
	}
	if p.beta == 0 {
		c.beta = 0
	}
	c.prefix = segment("ns", c.namespace) + segment("v", c.schema)

	_, locks := p.miss.(wholeCacheLock) // the one lock with no TTL by default
	switch {
	case (locks || p.lockTTL > 0) && c.lockTTL > 0 && c.loadTimeout >= c.lockTTL:
		return c, fmt.Errorf("the load timeout (%v) must be below the lock TTL (%v)", c.loadTimeout, c.lockTTL)
	case c.softTTL >= c.ttl:
		return c, fmt.Errorf("the soft TTL (%v) must be below the TTL (%v)", c.softTTL, c.ttl)
	case p.refreshBelow > 0 && c.refreshBelow >= c.ttl:
		return c, fmt.Errorf("the refresh window (%v) must be below the TTL (%v)", c.refreshBelow, c.ttl)
	}
	return c, nil
}

// jitter moves a TTL by a fraction of itself either way, or adds a range to it.
type jitter struct {
	fraction    float64
	least, most time.Duration
}

func (j jitter) apply(ttl time.Duration, r *rand.Rand) time.Duration {
	spread := time.Duration(j.fraction * float64(ttl))
	shortest, longest := (ttl - spread + j.least).Milliseconds(), (ttl + spread + j.most).Milliseconds()
	if longest > shortest {
		shortest += r.Int64N(longest - shortest + 1)
	}
	// To Redis, a TTL of 0 is none or an error.
	return time.Duration(max(shortest, 1)) * time.Millisecond
}
