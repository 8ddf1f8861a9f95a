package realredis

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/strategies"
)

// maxInstances bounds the connections that a burst opens.
const maxInstances = 64

// DefaultLoadTime is how long the stand-in source takes over a load.
const DefaultLoadTime = 50 * time.Millisecond

// Injection is a fault in a burst. The zero value is none.
type Injection string

// The faults that a burst can have.
const (
	// Crash ends the instance that began the first load, during that load. Nothing more of it reaches Redis.
	Crash Injection = "crash"
	// Outage resets every connection from the moment that the callers are released.
	Outage Injection = "outage"
	// SlowLoad makes the first load take BurstConfig.SlowLoadTime.
	SlowLoad Injection = "slow-load"
)

// BurstConfig describes a burst. The zero value is 100 callers of one cold key on one instance.
type BurstConfig struct {
	// Callers each make one Get. They are spread evenly over the instances and the keys.
	Callers   int
	Instances int
	// Keys are the rows that are read; see [Keys].
	Keys []string
	// Expired has the strategy cache every key first, and Redis expire them just before the release.
	Expired bool
	Inject  Injection
	// SlowLoadTime is 6 s by default, which outlasts every lease of package strategies.
	SlowLoadTime time.Duration
	// Source is only ever read. By default it is a stand-in whose loads take [DefaultLoadTime].
	// If it has a method PoolWait() time.Duration, a running total, that gives SourcePoolWait.
	Source strategies.Source
	// PoolSize is the most connections to Redis that an instance has; 32 by default.
	PoolSize int
}

// BurstResult is what a burst measured.
type BurstResult struct {
	Loads    int // begun at the source, background loads included
	Commands int // sent to Redis, handshakes aside; a script is one
	// Errors counts the failed calls, and FirstError is that of the quickest.
	Errors     int
	FirstError error
	// Crashed counts the callers that died with their instance. No other figure has their calls.
	Crashed int
	// The times run from the release to a call's return, failed or not. Elapsed is the longest.
	P50, P95, P99, Elapsed time.Duration
	// The pool waits are totals over all callers.
	RedisPoolWait, SourcePoolWait time.Duration
}

// Keys returns the names of n rows.
func Keys(n int) []string {
	var keys []string
	for i := range n {
		keys = append(keys, "row-"+strconv.Itoa(i+1))
	}
	return keys
}

// Validate says what is wrong with the configuration, without running anything.
func (c BurstConfig) Validate() error {
	c = c.withDefaults()
	injections := []Injection{Crash, Outage, SlowLoad}
	switch {
	case c.Callers < 1 || c.Callers > model.MaxCallers:
		return fmt.Errorf("a burst has 1 to %d callers, not %d", model.MaxCallers, c.Callers)
	case c.Instances < 1 || c.Instances > maxInstances:
		return fmt.Errorf("a burst has 1 to %d instances, not %d", maxInstances, c.Instances)
	case c.Instances > c.Callers:
		return fmt.Errorf("%d instances need at least as many callers, not %d", c.Instances, c.Callers)
	case len(c.Keys) > c.Callers:
		return fmt.Errorf("%d keys need at least as many callers, not %d", len(c.Keys), c.Callers)
	case c.Inject != "" && !slices.Contains(injections, c.Inject):
		return model.Unknown("injection", string(c.Inject), model.Convert[string](injections))
	case c.Inject == Crash && c.Instances == 1:
		return errors.New("a crash needs at least 2 instances, so that some callers survive it")
	case c.PoolSize < 0 || c.SlowLoadTime < 0:
		return errors.New("the pool size and the slow load's time cannot be negative")
	}
	return nil
}

func (c BurstConfig) withDefaults() BurstConfig {
	c.Callers, c.Instances = cmp.Or(c.Callers, 100), cmp.Or(c.Instances, 1)
	c.SlowLoadTime, c.PoolSize = cmp.Or(c.SlowLoadTime, 6*time.Second), cmp.Or(c.PoolSize, 32)
	if len(c.Keys) == 0 {
		c.Keys = Keys(1)
	}
	if c.Source == nil {
		c.Source = standIn{DefaultLoadTime}
	}
	return c
}
