package acceptance

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/internal/redisserver/redistest"
	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/realredis"
	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

var readScript = redis.NewScript(`return redis.call('GET', KEYS[1])`)

// scripted reads its key with a script.
type scripted struct {
	aside
	run  func(ctx context.Context, s *scripted, keys []string) *redis.Cmd
	sent bool
}

func (s *scripted) Get(ctx context.Context, key string) (string, error) {
	value, err := s.run(ctx, s, []string{key}).Text()
	if s.sent = s.sent || errors.Is(err, redis.Nil); !errors.Is(err, redis.Nil) {
		return value, err
	}
	return s.fill(ctx, key, func() time.Duration { return time.Minute })
}

func scripting(run func(context.Context, *scripted, []string) *redis.Cmd) strategies.Factory {
	return func(env strategies.Env) strategies.Strategy { return &scripted{aside: asideOf(env), run: run} }
}

var (
	warmRead   = schedule.Scenario{Readers: 1, Warm: true, Untimed: true}
	restarting = with(warmRead, schedule.Faults{Outage: 1})
)

func TestScriptThatAnotherInstanceLoaded(t *testing.T) {
	t.Parallel()
	expect(t, scripting(func(ctx context.Context, s *scripted, keys []string) *redis.Cmd {
		if !readScript.Exists(ctx, s.rdb).Val()[0] {
			readScript.Load(ctx, s.rdb)
		}
		return readScript.EvalSha(ctx, s.rdb, keys)
	}), holds(schedule.Scenario{Instances: 2, Readers: 1}, properties.Recovers()))
}

func TestScriptLostInARestart(t *testing.T) {
	t.Parallel()
	once := scripting(func(ctx context.Context, s *scripted, keys []string) *redis.Cmd {
		if s.sent {
			return readScript.EvalSha(ctx, s.rdb, keys)
		}
		return readScript.Eval(ctx, s.rdb, keys)
	})
	expect(t, once, holds(warmRead, properties.Recovers()))
	got := schedule.Explore(t, once, restarting, properties.Recovers())
	if got.Verdict != schedule.Violated {
		t.Fatal(schedule.Report(got))
	}
	_, err := exec.LookPath("redis-server")
	redistest.Require(t, err)
	path := filepath.Join(t.TempDir(), "trace.json")
	if err := schedule.WriteTrace(path, got.Trace); err != nil {
		t.Fatal(err)
	}
	if said := record(t, func(t testing.TB) { realredis.Replay(t, once, path) }); !said.failed || !strings.Contains(said.said, "NOSCRIPT") {
		t.Errorf("the saved trace did not reproduce on Redis:\n%s", said.said)
	}
}

func TestScriptThatOnlyItsFirstUseSendsAgain(t *testing.T) {
	t.Parallel()
	for _, later := range []func(context.Context, *redis.Client, []string) *redis.Cmd{
		func(ctx context.Context, rdb *redis.Client, keys []string) *redis.Cmd {
			return readScript.EvalSha(ctx, rdb, keys)
		},
		func(ctx context.Context, rdb *redis.Client, keys []string) *redis.Cmd {
			pipe := rdb.TxPipeline()
			cmd := readScript.Run(ctx, pipe, keys)
			_, _ = pipe.Exec(ctx) // cmd has the error
			return cmd
		},
	} {
		expect(t, scripting(func(ctx context.Context, s *scripted, keys []string) *redis.Cmd {
			if s.sent {
				return later(ctx, s.rdb, keys)
			}
			return readScript.Run(ctx, s.rdb, keys)
		}), holds(warmRead, properties.Recovers()), breaks(restarting, properties.Recovers()))
	}
}

func TestScriptThatIsSentAgainSurvivesARestart(t *testing.T) {
	t.Parallel()
	expect(t, scripting(func(ctx context.Context, s *scripted, keys []string) *redis.Cmd {
		return readScript.Run(ctx, s.rdb, keys)
	}),
		holds(restarting, properties.Recovers()))
}

// clearsPages deletes many derived entries, in one pipeline and one by one.
type clearsPages struct{ aside }

func (c clearsPages) Put(ctx context.Context, key, value string) error {
	_, err := c.rdb.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for page := range 200 {
			pipe.HDel(ctx, "pages", fmt.Sprint(page))
		}
		return nil
	})
	for page := range 200 {
		c.rdb.Del(ctx, fmt.Sprint("page:", page))
	}
	return errors.Join(err, c.aside.Put(ctx, key, value))
}

func TestLongPipelineIsNoRetryLoop(t *testing.T) {
	t.Parallel()
	expect(t, func(env strategies.Env) strategies.Strategy { return clearsPages{asideOf(env)} },
		holds(schedule.Scenario{Writers: 1}, properties.Converges()))
}
