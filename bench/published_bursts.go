package main

import (
	"fmt"
	"slices"

	"github.com/cachecheck/cachecheck/internal/burstplan"
	"github.com/cachecheck/cachecheck/internal/pgsource"
	"github.com/cachecheck/cachecheck/internal/pgsource/pgserver"
	"github.com/cachecheck/cachecheck/realredis"
)

func (b published) stampedes() error {
	names := []string{"naive", "single-flight", "cache-lock", "redis-lock"}
	for _, published := range []struct {
		work      string
		instances int
		loads     []int
	}{
		{"100 callers, 1 instance", 1, []int{100, 1, 1, 1}},
		{"100 callers, 2 instances", 2, []int{100, 2, 1, 1}},
	} {
		plan := burstplan.Plan{Strategies: names, Instances: []int{published.instances}, Callers: 100, Keys: 1}
		cold, err := plan.Execute(b.ctx)
		if err != nil {
			return err
		}
		plan.Expired = true
		expired, err := plan.Execute(b.ctx)
		if err != nil {
			return err
		}
		for i, name := range names {
			b.row(published.work, code(name)+" loads", published.loads[i],
				fmt.Sprintf("%d cold, %d just expired", cold.Runs[i].Loads, expired.Runs[i].Loads))
		}
	}
	return nil
}

func (b published) manyKeys() error {
	names := []string{"naive", "single-flight", "redis-lock", "cache-lock"}
	published := []string{"56 to 60", "56 to 60", "56 to 60", "1,444"}
	report, err := burstplan.Plan{Strategies: names, Instances: []int{1}, Callers: 20, Keys: 20}.Execute(b.ctx)
	for i, run := range report.Runs {
		b.row("20 callers, 20 cold keys", code(run.Strategy)+" loads, and time in all", "20, "+published[i]+" ms",
			fmt.Sprintf("%d, %v ms", run.Loads, run.Elapsed))
	}
	return err
}

func (b published) expirySpread() error {
	report, err := burstplan.Plan{Strategies: []string{"naive"}, Instances: []int{1}, Callers: 1, Keys: 1, Spread: true}.Execute(b.ctx)
	if err != nil {
		return err
	}
	const work = "1,000 keys written together, 60 s TTL"
	b.row(work, "busiest expiry second", 1000, slices.Max(report.Spread.Plain))
	b.row(work, "the same with 10% jitter", "98, over 13 s", fmt.Sprintf("%d, over %d s", slices.Max(report.Spread.Jittered), len(report.Spread.Jittered)))
	return nil
}

func (b published) deadLeader() error {
	names := []string{"redis-lock", "fenced"}
	published := []string{"1", "not published"}
	report, err := burstplan.Plan{Strategies: names, Instances: []int{2}, Callers: 100, Keys: 1, Inject: realredis.Crash}.Execute(b.ctx)
	for i, run := range report.Runs {
		b.row("100 callers, 2 instances, the leader crashes", code(run.Strategy)+" extra loads", published[i],
			fmt.Sprintf("%d, for %d surviving callers", run.Loads-1, report.Callers-run.Crashed))
	}
	return err
}

func (b published) onPostgres() error {
	postgres, err := pgserver.Start(b.ctx)
	if err != nil {
		return err
	}
	defer postgres.Stop()
	report, err := burstplan.Plan{
		Strategies: []string{"naive", "single-flight", "redis-lock", "fenced"}, Instances: []int{1, 4, 12},
		Callers: 100, Keys: 1, PostgresURL: postgres.URL,
	}.Execute(b.ctx)
	b.table(fmt.Sprintf("100 callers of a cold key on PostgreSQL, through a pool of %d", pgsource.PoolSize),
		"Strategy", "Instances", "Loads", "p50 ms", "p95 ms", "p99 ms", "Mean pool wait ms", "Redis commands", "Errors")
	for _, run := range report.Runs {
		b.row(code(run.Strategy), run.Instances, run.Loads, run.P50, run.P95, run.P99, report.PoolWait(run), run.Commands, run.Errors)
	}
	return err
}
