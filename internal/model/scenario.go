// Package model holds the types that every layer shares: scenarios, properties, events, traces
// and results. Package schedule exports them.
package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Scenario sets the bounds of a check: who calls, where, when, and what may go wrong.
// A duration left at zero takes its default.
type Scenario struct {
	Name string `json:"name,omitempty"`

	// Instances is the number of application processes. 0 gives each caller its own.
	Instances int `json:"instances"`
	// Readers, Writers and Deleters each make one Get, Put or Delete, or never arrive.
	Readers  int `json:"readers"`
	Writers  int `json:"writers"`
	Deleters int `json:"deleters,omitempty"`
	// Keys, Tenants and Identities multiply to the number of rows. Callers take rows in turn.
	Keys       int `json:"keys"`
	Tenants    int `json:"tenants,omitempty"`
	Identities int `json:"identities,omitempty"`

	// Absent starts the source without the rows.
	Absent bool `json:"absent,omitempty"`
	// Warm reads each row once, uncounted, before the callers arrive.
	Warm bool `json:"warm,omitempty"`
	// NearExpiry warms the cache and then moves time to just before the value expires.
	NearExpiry bool `json:"nearExpiry,omitempty"`
	// Untimed leaves out the arrival window and the load time: all callers arrive at once.
	Untimed bool `json:"untimed,omitempty"`
	// NoProbe leaves out the settle time and the reads that follow the calls.
	NoProbe bool `json:"noProbe,omitempty"`
	// WithholdLoad lets loads of the first row last as long as the call deadline.
	WithholdLoad bool `json:"withholdLoad,omitempty"`

	Faults Faults `json:"faults"`
	// RaceFaults are the budgets that came with the race. A kind of fault that is in Faults but not
	// here was asked for, so the verdict is incomplete if it never applies.
	RaceFaults Faults `json:"-"`

	LoadTime     time.Duration   `json:"loadTime"`           // the longest load; 50 ms
	Window       time.Duration   `json:"window"`             // calls start within it; 100 ms
	FaultLimit   time.Duration   `json:"faultLimit"`         // the longest pause or outage; 6 s
	CallDeadline time.Duration   `json:"callDeadline"`       // ends a call's context; 15 s
	Settle       time.Duration   `json:"settle"`             // before the late probes; 10 s
	Skew         time.Duration   `json:"skew"`               // of a skewed clock, either way; 2 s
	Instants     []time.Duration `json:"instants,omitempty"` // more times to stop at, from the window's start

	// LockPattern is the Redis glob that matches lock keys; "*lock*".
	LockPattern string `json:"lockPattern"`
	// MaxmemoryPolicy decides what the evict fault does; "allkeys-lru".
	MaxmemoryPolicy string `json:"maxmemoryPolicy"`
	// Seed fixes the random draws of the code under test and of a random search.
	Seed uint64 `json:"seed"`

	// Properties are checked when the caller names none.
	Properties []Property `json:"-"`
	Search     Search     `json:"-"`
}

// Search says how the schedules of a [Scenario] are covered. The zero value covers them all.
type Search struct {
	// Random samples schedules instead. Its best verdict is Sampled.
	Random bool
	// Runs is the number of schedules to sample; 10,000.
	Runs int
	// Sampler is how they are drawn.
	Sampler Sampler
	// Budget is the time allowed; 30 s.
	Budget time.Duration
	// Memory is the number of bytes that the search may use; 2 GiB.
	Memory int64
	// NoSymmetry tells interchangeable callers apart. It only makes the search slower.
	NoSymmetry bool
}

// Sampler is a way to draw random schedules. The zero value is the default one.
type Sampler string

// The samplers.
const (
	Uniform Sampler = "uniform" // any enabled step is as likely as any other
	PCT     Sampler = "pct"     // callers run by priority, which changes at a few random steps
)

// DefaultSampler is the one that finds the known bugs sooner.
const DefaultSampler = PCT

// The other defaults of a [Search].
const (
	DefaultRuns   = 10_000
	DefaultBudget = 30 * time.Second
	DefaultMemory = 2 << 30
)

// Limits on a scenario, far above what a search can cover.
const (
	MaxCallers  = 10_000
	maxRows     = 1_000
	MaxFaults   = 100
	MaxDuration = 24 * time.Hour
)

var maxmemoryPolicies = []string{
	"allkeys-lru", "allkeys-lfu", "allkeys-random",
	"volatile-lru", "volatile-lfu", "volatile-random", "volatile-ttl", "noeviction",
}

// Callers is the number of readers, writers and deleters.
func (s Scenario) Callers() int { return s.Readers + s.Writers + s.Deleters }

// Complete returns the scenario with its defaults filled in, or what is wrong with it.
func Complete(s Scenario) (Scenario, error) {
	s.Instances = cmp.Or(s.Instances, s.Callers())
	s.Keys = cmp.Or(s.Keys, 1)
	s.Warm = s.Warm || s.NearExpiry
	s.LoadTime = cmp.Or(s.LoadTime, 50*time.Millisecond)
	s.Window = cmp.Or(s.Window, 100*time.Millisecond)
	if s.Untimed {
		s.LoadTime, s.Window = 0, 0
	}
	s.FaultLimit = cmp.Or(s.FaultLimit, 6*time.Second)
	s.CallDeadline = cmp.Or(s.CallDeadline, 15*time.Second)
	s.Settle = cmp.Or(s.Settle, 10*time.Second)
	s.Skew = cmp.Or(s.Skew, 2*time.Second)
	s.LockPattern = cmp.Or(s.LockPattern, "*lock*")
	s.MaxmemoryPolicy = cmp.Or(s.MaxmemoryPolicy, maxmemoryPolicies[0])
	s.Search.Runs = cmp.Or(s.Search.Runs, DefaultRuns)
	s.Search.Sampler = cmp.Or(s.Search.Sampler, DefaultSampler)
	s.Search.Budget = cmp.Or(s.Search.Budget, DefaultBudget)
	s.Search.Memory = cmp.Or(s.Search.Memory, DefaultMemory)
	return s, validate(s)
}

func validate(s Scenario) error {
	problems := []error{
		within("readers", s.Readers, 0, MaxCallers),
		within("writers", s.Writers, 0, MaxCallers),
		within("deleters", s.Deleters, 0, MaxCallers),
		within("the number of callers", s.Callers(), 1, MaxCallers),
		within("instances", s.Instances, 1, MaxCallers),
		within("keys", s.Keys, 1, maxRows),
		within("tenants", s.Tenants, 0, maxRows),
		within("identities", s.Identities, 0, maxRows),
		within("keys x tenants x identities", s.Keys*max(s.Tenants, 1)*max(s.Identities, 1), 1, maxRows),
		within("the load time", s.LoadTime, 0, MaxDuration),
		within("the arrival window", s.Window, 0, MaxDuration),
		within("the fault limit", s.FaultLimit, 0, MaxDuration),
		within("the call deadline", s.CallDeadline, 0, MaxDuration),
		within("the settle time", s.Settle, 0, MaxDuration),
		within("the skew", s.Skew, -MaxDuration, MaxDuration),
		within("runs", s.Search.Runs, 1, 1_000_000_000),
		within("the budget", s.Search.Budget, time.Millisecond, 30*MaxDuration),
		within("the memory limit in bytes", s.Search.Memory, 1<<20, 1<<50),
	}
	for _, at := range s.Instants {
		problems = append(problems, within("an instant", at, 0, MaxDuration))
	}
	for f := range NumFaults {
		problems = append(problems, within("the budget of "+f.String(), *Budget(&s.Faults, f), 0, MaxFaults))
	}
	if !slices.Contains(maxmemoryPolicies, s.MaxmemoryPolicy) {
		problems = append(problems, Unknown("maxmemory-policy", s.MaxmemoryPolicy, maxmemoryPolicies))
	}
	if s.Search.Sampler != Uniform && s.Search.Sampler != PCT {
		problems = append(problems, Unknown("sampler", string(s.Search.Sampler), []string{string(Uniform), string(PCT)}))
	}
	return cmp.Or(problems...)
}

// ErrInvalid marks an error in what the user asked for.
var ErrInvalid = errors.New("invalid scenario")

func within[T int | int64 | time.Duration](name string, v, lo, hi T) error {
	if v < lo || v > hi {
		return fmt.Errorf("%w: %s is %v, but must be from %v to %v", ErrInvalid, name, v, lo, hi)
	}
	return nil
}
