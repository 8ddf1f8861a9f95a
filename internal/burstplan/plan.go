// Package burstplan runs a set of bursts side by side, for the command line and the benchmarks.
package burstplan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/pgsource"
	"github.com/cachecheck/cachecheck/realredis"
	"github.com/cachecheck/cachecheck/strategies"
)

// The expiry spread is that of SpreadKeys keys, with no jitter and with SpreadJitter.
const (
	SpreadKeys   = 1000
	SpreadJitter = 0.1
)

// Plan is a burst for each strategy on each number of instances.
type Plan struct {
	Strategies    []string
	Instances     []int
	Callers, Keys int
	Expired       bool
	Inject        realredis.Injection
	// An empty RedisURL is a private server, and an empty PostgresURL the stand-in source.
	RedisURL, PostgresURL string
	// Spread asks for Report.Spread as well.
	Spread bool
}

// Report is the outcome of a [Plan]. It holds no URL.
type Report struct {
	Callers int    `json:"callers"`
	Keys    int    `json:"keys"`
	Expired bool   `json:"expired"`
	Inject  string `json:"inject,omitempty"`
	Source  string `json:"source"` // "stand-in" or "PostgreSQL"
	// Run repeats the only run, if there is just one.
	*Run
	Runs   []Run   `json:"runs"`
	Spread *Spread `json:"expiry_spread,omitempty"`
}

// Run is one burst, as in [realredis.BurstResult].
type Run struct {
	Strategy       string `json:"strategy"`
	Instances      int    `json:"instances"`
	Loads          int    `json:"loads"`
	Commands       int    `json:"redis_commands"`
	Errors         int    `json:"errors"`
	FirstError     string `json:"first_error,omitempty"`
	Crashed        int    `json:"crashed"`
	P50            Millis `json:"p50_ms"`
	P95            Millis `json:"p95_ms"`
	P99            Millis `json:"p99_ms"`
	Elapsed        Millis `json:"elapsed_ms"`
	RedisPoolWait  Millis `json:"redis_pool_wait_ms"`
	SourcePoolWait Millis `json:"source_pool_wait_ms"`
}

// Spread counts the keys that expire in each second, from the first expiry on.
type Spread struct {
	Plain    []int `json:"plain"`
	Jittered []int `json:"jittered"`
}

// Millis is a time in milliseconds.
type Millis float64

// inMillis converts a duration, to the microsecond.
func inMillis(d time.Duration) Millis { return Millis(d.Microseconds()) / 1000 }

// String gives a tenth of a millisecond only where it matters.
func (m Millis) String() string {
	if m == 0 || m >= 100 {
		return fmt.Sprintf("%.0f", float64(m))
	}
	return fmt.Sprintf("%.1f", float64(m))
}

// Execute checks the whole plan, opens its servers, runs it, and leaves them as they were.
func (p Plan) Execute(ctx context.Context) (report Report, err error) {
	if err := p.validate(); err != nil {
		return report, err
	}
	server, err := realredis.Open(ctx, p.RedisURL)
	if err != nil {
		return report, err
	}
	defer func() {
		// A burst that failed has already said what it left behind.
		if closeErr := server.Close(); err == nil {
			err = closeErr
		}
	}()
	report = Report{Callers: p.Callers, Keys: p.Keys, Expired: p.Expired, Inject: string(p.Inject), Source: "stand-in"}
	var source strategies.Source
	if p.PostgresURL != "" {
		table, openErr := pgsource.Open(ctx, p.PostgresURL, realredis.Keys(p.Keys), realredis.DefaultLoadTime)
		if openErr != nil {
			return report, openErr
		}
		defer func() { err = errors.Join(err, table.Close()) }()
		source, report.Source = table, "PostgreSQL"
	}
	for _, name := range p.Strategies {
		for _, instances := range p.Instances {
			run, err := p.run(ctx, server, source, name, instances)
			if err != nil {
				return report, err
			}
			report.Runs = append(report.Runs, run)
		}
	}
	if len(report.Runs) == 1 {
		report.Run = &report.Runs[0]
	}
	if p.Spread {
		report.Spread, err = measureSpread(ctx, server)
	}
	return report, err
}

func (p Plan) validate() error {
	switch {
	case len(p.Strategies) == 0 || len(p.Instances) == 0:
		return errors.New("a burst needs a strategy and a number of instances")
	case min(p.Callers, p.Keys, slices.Min(p.Instances)) < 1:
		return errors.New("callers, instances and keys must each be at least 1")
	case p.Keys > model.MaxCallers:
		return fmt.Errorf("a burst has 1 to %d keys, not %d", model.MaxCallers, p.Keys)
	}
	for i, name := range p.Strategies {
		if _, err := strategies.New(name); err != nil {
			return err
		}
		if slices.Contains(p.Strategies[:i], name) {
			return fmt.Errorf("the strategy %s is given twice", name)
		}
	}
	for i, instances := range p.Instances {
		if err := p.config(instances, nil).Validate(); err != nil {
			return err
		}
		if slices.Contains(p.Instances[:i], instances) {
			return fmt.Errorf("the number of instances %d is given twice", instances)
		}
	}
	return nil
}

func (p Plan) config(instances int, source strategies.Source) realredis.BurstConfig {
	return realredis.BurstConfig{
		Callers: p.Callers, Instances: instances, Keys: realredis.Keys(p.Keys), Expired: p.Expired, Inject: p.Inject, Source: source,
	}
}

func (p Plan) run(ctx context.Context, server *realredis.Server, source strategies.Source, name string, instances int) (Run, error) {
	factory, err := strategies.New(name)
	if err != nil {
		return Run{}, err
	}
	r, err := realredis.Burst(ctx, server, factory, p.config(instances, source))
	run := Run{
		Strategy: name, Instances: instances, Loads: r.Loads, Commands: r.Commands, Errors: r.Errors, Crashed: r.Crashed,
		P50: inMillis(r.P50), P95: inMillis(r.P95), P99: inMillis(r.P99), Elapsed: inMillis(r.Elapsed),
		RedisPoolWait: inMillis(r.RedisPoolWait), SourcePoolWait: inMillis(r.SourcePoolWait),
	}
	if r.FirstError != nil {
		run.FirstError = r.FirstError.Error()
	}
	return run, err
}

func measureSpread(ctx context.Context, server *realredis.Server) (*Spread, error) {
	plain, err := realredis.ExpirySpread(ctx, server, strategies.Naive(), SpreadKeys)
	if err != nil {
		return nil, err
	}
	jittered, err := realredis.ExpirySpread(ctx, server, strategies.Naive(strategies.WithJitter(SpreadJitter)), SpreadKeys)
	return &Spread{plain, jittered}, err
}
