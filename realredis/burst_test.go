package realredis_test

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"go.uber.org/goleak"

	"github.com/cachecheck/cachecheck/realredis"
	"github.com/cachecheck/cachecheck/strategies"
)

type config = realredis.BurstConfig

func burst(t *testing.T, server *realredis.Server, factory strategies.Factory, c config) realredis.BurstResult {
	t.Helper()
	result, err := realredis.Burst(t.Context(), server, factory, c)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// loadFunc is a source that can only load.
type loadFunc func(ctx context.Context) error

func (f loadFunc) Load(ctx context.Context, _ string) (strategies.Row, error) {
	return strategies.Row{Value: "v", Version: 1}, f(ctx)
}

func (loadFunc) Store(context.Context, string, string) (strategies.Row, error) {
	return strategies.Row{}, errors.ErrUnsupported
}

// getFunc is a strategy that can only get.
type getFunc func(ctx context.Context) error

func (f getFunc) Get(ctx context.Context, _ string) (string, error) { return "", f(ctx) }
func (getFunc) Put(context.Context, string, string) error           { return errors.ErrUnsupported }

func TestBurstCounts(t *testing.T) {
	server := open(t, "")
	type counts struct{ loads, errors, crashed int }
	briefLock := strategies.RedisLock(strategies.WithLockTTL(100*ms), strategies.WithPolling(20*ms, 100*ms))
	for name, c := range map[string]struct {
		factory strategies.Factory
		config  config
		want    counts
	}{
		"naive":         {strategies.Naive(), config{Instances: 2}, counts{loads: 100}},
		"single-flight": {strategies.SingleFlight(), config{Instances: 2}, counts{loads: 2}},
		"redis-lock":    {strategies.RedisLock(), config{Instances: 2}, counts{loads: 1}},
		"crash":         {strategies.Lease(), config{Callers: 10, Instances: 2, Inject: realredis.Crash}, counts{1, 5, 5}},
		"slow load":     {briefLock, config{Callers: 2, Inject: realredis.SlowLoad, SlowLoadTime: 1000 * ms}, counts{loads: 2}},
		"outage":        {strategies.Naive(), config{Callers: 5, Inject: realredis.Outage}, counts{errors: 5}},
	} {
		r := burst(t, server, c.factory, c.config)
		if got := (counts{r.Loads, r.Errors, r.Crashed}); got != c.want {
			t.Errorf("%s: got %+v (%v), want %+v", name, got, r.FirstError, c.want)
		}
	}
}

func TestExpiredKeysWereCachedFirst(t *testing.T) {
	user := startUsersServer(t)
	r := burst(t, open(t, user.url), strategies.SingleFlight(), config{Instances: 2, Keys: realredis.Keys(4), Expired: true})
	if expired := user.expiredKeys(t); r.Loads != 8 || expired != "4" {
		t.Errorf("got %d loads and %s expired keys, want 8 and 4", r.Loads, expired)
	}
}

func TestBurstMeasures(t *testing.T) {
	r := burst(t, open(t, ""), strategies.Naive(), config{PoolSize: 1})
	if r.Commands != 200 || r.RedisPoolWait == 0 || r.P50 < realredis.DefaultLoadTime || r.P50 > r.P95 || r.P95 > r.P99 || r.P99 > r.Elapsed {
		t.Errorf("got %+v, want 200 commands, some pool wait, and rising percentiles of at least a load", r)
	}
}

func TestBurstKeepsToItsOwnKeys(t *testing.T) {
	user := startUsersServer(t)
	server := open(t, user.url)
	user.other.Set(t.Context(), "row-1", "theirs", 0)
	burst(t, server, strategies.Fenced(), config{Callers: 4, Expired: true})
	burst(t, server, func(env strategies.Env) strategies.Strategy {
		return getFunc(func(ctx context.Context) error {
			own := redis.NewClient(&redis.Options{Addr: "127.0.0.1:0", Dialer: env.Dialer})
			defer own.Close()
			err := own.Eval(ctx, "return redis.call('MSET', 'row-1', 'x', 'undeclared', ARGV[1])", nil, strings.Repeat("x", 1<<17)).Err()
			if err != nil {
				t.Error(err)
			}
			return err
		})
	}, config{Callers: 1})
	_, err := realredis.Burst(t.Context(), server, func(env strategies.Env) strategies.Strategy {
		return getFunc(func(ctx context.Context) error { return env.Redis.FlushAll(ctx).Err() })
	}, config{Callers: 1})
	wantFailure(t, err, `refused to send "FLUSHALL"`)
	user.wantKeys(t, "row-1")
	if value := user.other.Get(t.Context(), "row-1").Val(); value != "theirs" {
		t.Errorf("their key now holds %q", value)
	}
}

func TestBurstThatIsCutShort(t *testing.T) {
	user := startUsersServer(t)
	server := open(t, user.url)
	// during runs a burst in which the event happens while the lock is held.
	during := func(ctx context.Context, event func() error) error {
		defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
		_, err := realredis.Burst(ctx, server, strategies.CacheLock(), config{Callers: 8, Source: loadFunc(func(context.Context) error { return event() })})
		return err
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	wantFailure(t, during(ctx, func() error { interrupt(); return nil }), "interrupted")
	user.wantKeys(t, "")
	wantFailure(t, during(t.Context(), func() error { return errors.New("disk on fire") }), "the source failed: disk on fire")
	user.wantKeys(t, "")
	wantFailure(t, during(t.Context(), func() error { user.Stop(); return nil }), "Redis at "+user.Socket)
}

func TestExpirySpread(t *testing.T) {
	perSecond, err := realredis.ExpirySpread(t.Context(), open(t, ""), strategies.Naive(strategies.WithJitter(0.1)), 300)
	total := 0
	for _, keys := range perSecond {
		total += keys
	}
	if err != nil || total != 300 || len(perSecond) < 11 || slices.Max(perSecond) > 75 {
		t.Errorf("got %v, %v; want 300 keys spread over about 12 seconds", perSecond, err)
	}
}

func TestLibraryUsersDoNotLinkPgx(t *testing.T) {
	imports, err := exec.Command("go", "list", "-deps", ".", "../strategies").Output()
	if err != nil || !strings.Contains(string(imports), "go-redis") || strings.Contains(string(imports), "jackc") {
		t.Errorf("go list: %v\n%s", err, imports)
	}
}
