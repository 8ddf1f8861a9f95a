package acceptance

import (
	"context"
	"maps"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

// Closures of one function, which a worker can tell apart only by their order.
var (
	alike    = map[string]strategies.Factory{"naive": strategies.Naive(), "versioned": strategies.Versioned()}
	verdicts = map[string]schedule.Verdict{"naive": schedule.Violated, "versioned": schedule.Holds}
)

func expectVerdictOf(t testing.TB, name string, factory strategies.Factory) {
	t.Helper()
	if got := schedule.Explore(t, factory, cold, properties.Converges()); got.Verdict != verdicts[name] {
		t.Errorf("%s: %s", name, schedule.Report(got))
	}
}

func TestLoopOverSlice(t *testing.T) {
	t.Parallel()
	for _, name := range slices.Sorted(maps.Keys(alike)) {
		expectVerdictOf(t, name, alike[name])
	}
}

func TestLoopOverMapWithSubtests(t *testing.T) {
	t.Parallel()
	for name, factory := range alike {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			expectVerdictOf(t, name, factory)
		})
	}
}

func TestLoopOverMapIsRefused(t *testing.T) {
	t.Parallel()
	refused := func(t *testing.T, f func(testing.TB)) {
		t.Helper()
		mentions(t, record(t, f).said, "loop over a map", "put each check in a subtest")
	}
	for name, factory := range alike {
		refused(t, func(tb testing.TB) { expectVerdictOf(tb, name, factory) })
		t.Run("", func(t *testing.T) {
			refused(t, func(tb testing.TB) { expectVerdictOf(tb, name, factory) })
		})
	}
	refused(t, func(tb testing.TB) {
		for name := range maps.Keys(alike) {
			expectVerdictOf(tb, name, alike[name])
		}
	})
}

func TestEachCheckKeepsItsOwnFailure(t *testing.T) {
	t.Chdir(t.TempDir())
	for i, factory := range []strategies.Factory{newAside, strategies.Versioned(), newUsers} {
		got := record(t, func(tb testing.TB) { properties.Check(tb, factory, cold, properties.Converges()) })
		if got.failed != (i != 1) {
			t.Errorf("check %d said: %s", i, got.said)
		}
	}
	if saved, _ := filepath.Glob("testdata/cachecheck/*/*.json"); len(saved) != 2 {
		t.Errorf("saved %v", saved)
	}
}

func TestFailureWithNoStepsIsNotKept(t *testing.T) {
	t.Chdir(t.TempDir())
	got := record(t, func(tb testing.TB) {
		properties.Check(tb, func(strategies.Env) strategies.Strategy { panic("no config") }, cold, properties.Converges())
	})
	if saved, _ := filepath.Glob("testdata/cachecheck/*/*.json"); !got.failed || saved != nil {
		t.Errorf("saved %v, and said: %s", saved, got.said)
	}
}

// calls counts what a breakpoint in Get would see.
var calls int

func TestReplayRunsEachStepOnce(t *testing.T) {
	factory := withGet(func(a aside) getter {
		return func(ctx context.Context, key string) (string, error) { calls++; return a.Get(ctx, key) }
	})
	// Three instances do the same, so a cache of their behaviour would run only one.
	trace := properties.ExpectViolation(t, factory, schedule.Scenario{Readers: 3, NoProbe: true}, properties.BoundedLoads(2))
	calls = 0
	if replayed := schedule.Replay(t, factory, trace, nil, properties.BoundedLoads(2)); !replayed.Reproduced || calls != 3 {
		t.Errorf("Get ran %d times here; the replay gave %+v", calls, replayed)
	}
}

func TestReplayOfACrashSparesTheTest(t *testing.T) {
	t.Parallel()
	factory := onMiss(func(context.Context, aside) { go panic("out of stock") })
	trace := schedule.Explore(t, factory, alone, properties.Converges()).Trace
	if replayed := schedule.Replay(t, factory, trace, nil); !replayed.Reproduced {
		t.Errorf("the replay gave %+v", replayed)
	}
}

func TestReplayKeepsPackageStateApart(t *testing.T) {
	trace := properties.ExpectViolation(t, newArticles, apart, properties.BoundedLoads(1))
	if replayed := schedule.Replay(t, newArticles, trace, nil, properties.BoundedLoads(1)); !replayed.Reproduced {
		t.Errorf("the replay gave %+v", replayed)
	}
}

// The subjects aim at this test's own listener, in case they get through.
func TestNetworkIsOutOfBounds(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	t.Setenv("LISTENER", listener.Addr().String())
	subjects := []func(context.Context, aside){func(ctx context.Context, _ aside) {
		_, _ = net.DefaultResolver.Dial(ctx, "tcp", os.Getenv("LISTENER")) // as a look-up would
	}}
	if runtime.GOOS == "linux" {
		subjects = append(subjects, func(ctx context.Context, _ aside) {
			redis.NewClient(&redis.Options{Addr: os.Getenv("LISTENER")}).Get(ctx, "k")
		})
	}
	for _, subject := range subjects {
		result := schedule.Explore(t, onMiss(subject), alone, properties.Converges())
		mentions(t, schedule.Report(result), "incomplete:", "opens a socket or resolves a name", "Env.Dialer")
	}
}
