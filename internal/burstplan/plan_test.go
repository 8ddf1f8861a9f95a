package burstplan_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cachecheck/cachecheck/internal/burstplan"
	"github.com/cachecheck/cachecheck/internal/pgsource"
	"github.com/cachecheck/cachecheck/internal/pgsource/pgserver"
	"github.com/cachecheck/cachecheck/internal/redisserver/redistest"
	"github.com/cachecheck/cachecheck/strategies"
)

func plan(edit func(*burstplan.Plan)) burstplan.Plan {
	p := burstplan.Plan{Strategies: []string{"naive"}, Instances: []int{2}, Callers: 30, Keys: 1}
	edit(&p)
	return p
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v, want an error with %q and no password", err, want)
	}
}

func TestBadPlansAreRefusedBeforeAnyServerStarts(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for want, edit := range map[string]func(*burstplan.Plan){
		"needs a strategy":    func(p *burstplan.Plan) { p.Strategies = nil },
		"single-flight":       func(p *burstplan.Plan) { p.Strategies = []string{"naive", "nope"} },
		"naive is given":      func(p *burstplan.Plan) { p.Strategies = []string{"naive", "naive"} },
		"2 is given":          func(p *burstplan.Plan) { p.Instances = []int{2, 2} },
		"at least 1":          func(p *burstplan.Plan) { p.Instances = []int{1, 0} },
		"to 10000 callers":    func(p *burstplan.Plan) { p.Callers = 1 << 30 },
		"to 10000 keys":       func(p *burstplan.Plan) { p.Keys = 1 << 30 },
		"to 64 instances":     func(p *burstplan.Plan) { p.Instances = []int{65} },
		"31 instances need":   func(p *burstplan.Plan) { p.Instances = []int{31} },
		"31 keys need":        func(p *burstplan.Plan) { p.Keys = 31 },
		"outage, slow-load":   func(p *burstplan.Plan) { p.Inject = "fire" },
		"at least 2 instance": func(p *burstplan.Plan) { p.Inject, p.Instances = "crash", []int{1} },
	} {
		_, err := plan(edit).Execute(t.Context())
		wantError(t, err, want)
	}
}

func TestTextFitsATerminalAndEscapesErrors(t *testing.T) {
	report := burstplan.Report{Callers: 10000, Keys: 10000, Expired: true, Inject: "slow-load", Source: "stand-in", Runs: []burstplan.Run{{
		Strategy: "source-versioned", Instances: 64, Loads: 10000, Commands: 9_999_999, Errors: 10000, FirstError: "\x1b[2J",
		P50: 15000, P95: 15000, P99: 15000, RedisPoolWait: 1e8, SourcePoolWait: 2e7,
	}}}
	var text strings.Builder
	if err := report.WriteText(&text); err != nil || !strings.Contains(text.String(), "9999999   12000") {
		t.Errorf("got %v and\n%s", err, &text)
	}
	for line := range strings.Lines(text.String()) {
		if len(line) > 81 || strings.Contains(line, "\x1b") {
			t.Errorf("unfit for a terminal: %q", line)
		}
	}
}

func TestPostgreSQL(t *testing.T) {
	redis := redistest.Start(t)
	postgres, err := pgserver.Start(t.Context())
	redistest.Require(t, err)
	defer postgres.Stop()
	onPostgres := plan(func(p *burstplan.Plan) { p.RedisURL, p.PostgresURL = "unix://"+redis.Socket, postgres.URL })
	observer, err := pgx.Connect(t.Context(), postgres.URL)
	if err != nil {
		t.Fatal(err)
	}
	count := func(rows string) (n int) {
		if err := observer.QueryRow(t.Context(), "SELECT count(*) FROM "+rows).Scan(&n); err != nil {
			t.Error(err)
		}
		return n
	}
	wantNoTable := func(t *testing.T) {
		if n := count("pg_tables WHERE schemaname = 'public'"); n != 0 {
			t.Errorf("%d tables are left", n)
		}
	}
	// duringLoad runs a long burst, and calls event once a load is under way.
	duringLoad := func(ctx context.Context, event func()) error {
		long := onPostgres
		long.Callers = 1000
		failed := make(chan error, 1)
		go func() { _, err := long.Execute(ctx); failed <- err }()
		for len(failed) == 0 && count("pg_stat_activity WHERE wait_event = 'PgSleep'") == 0 {
			time.Sleep(5 * time.Millisecond)
		}
		event()
		return <-failed
	}

	t.Run("rows", func(t *testing.T) {
		source, err := pgsource.Open(t.Context(), postgres.URL, []string{"a'"}, 0)
		if err != nil {
			t.Fatal(err)
		}
		_, absent := source.Load(t.Context(), "b")
		stored, _ := source.Store(t.Context(), "a'", "new")
		loaded, err := source.Load(t.Context(), "a'")
		if want := (strategies.Row{Value: "new", Version: 2}); stored != want || loaded != want || !errors.Is(absent, strategies.ErrNotFound) {
			t.Errorf("stored %v, loaded %v (%v), and an absent row gave %v", stored, loaded, err, absent)
		}
		if err := source.Close(); err != nil {
			t.Error(err)
		}
	})
	t.Run("a stampede queues for the pool", func(t *testing.T) {
		report, err := onPostgres.Execute(t.Context())
		if err != nil || report.Loads != 30 || report.Errors != 0 || report.SourcePoolWait == 0 || report.P99 < 150 {
			t.Errorf("got %+v, %v; want 30 loads in three rounds", report.Runs, err)
		}
		wantNoTable(t)
	})
	t.Run("bad URLs", func(t *testing.T) {
		socket := postgres.URL[strings.Index(postgres.URL, "?"):]
		for url, want := range map[string]string{
			"postgres://nobody:secret@/postgres" + socket:      "cannot connect",
			"postgres://nobody:1/secret@/postgres" + socket:    "not of the form",
			postgres.URL + "&password=secret&pool_max_conns=x": "not of the form",
		} {
			_, err := pgsource.Open(t.Context(), url, nil, 0)
			wantError(t, err, want)
		}
	})
	t.Run("an interrupt", func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		wantError(t, duringLoad(ctx, interrupt), "interrupted")
		wantNoTable(t)
	})
	t.Run("its death", func(t *testing.T) {
		err := duringLoad(t.Context(), postgres.Stop)
		wantError(t, err, "the source failed: PostgreSQL")
		wantError(t, err, "may be left")
	})
}
