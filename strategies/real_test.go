package strategies_test

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/internal/redisserver/redistest"
	"github.com/cachecheck/cachecheck/strategies"
)

// realRedis starts a private server on a unix socket.
func realRedis(tb testing.TB) *redis.Client {
	client := redis.NewClient(&redis.Options{Network: "unix", Addr: redistest.Start(tb).Socket})
	tb.Cleanup(func() { client.Close() })
	return client
}

func TestScriptsOnRealRedis(t *testing.T) {
	client := realRedis(t)
	for _, name := range []string{"versioned-lease", "source-versioned", "fenced"} {
		factory, err := strategies.New(name, strategies.WithNamespace(name), strategies.WithWriteWait(0), strategies.WithAnnouncementTTL(time.Hour))
		if err != nil {
			t.Fatal(err)
		}
		source := newSource()
		s := factory(strategies.Env{Redis: client, Source: source})
		read := func(want string) {
			if got, err := s.Get(t.Context(), "k"); got != want || err != nil {
				t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
			}
		}
		read("v0")
		read("v0")
		if loads := source.loads.Load(); loads != 1 {
			t.Errorf("%s: %d loads", name, loads)
		}
		for _, failure := range []error{nil, errSource, nil} { // the failure leaves an announcement to age
			source.fail(failure)
			if err := s.Put(t.Context(), "k", "v1"); !errors.Is(err, failure) {
				t.Errorf("%s: Put returned %v", name, err)
			}
		}
		read("v1")
	}
}

type hitter struct {
	name string
	hit  func(context.Context) error
}

func hitters(tb testing.TB) []hitter {
	client := realRedis(tb)
	s := strategies.Fenced(strategies.WithTTL(time.Hour))(strategies.Env{Redis: client, Source: newSource()})
	key := strings.Clone("k") // a constant would spare the bare GET an allocation
	if _, err := s.Get(tb.Context(), key); err != nil {
		tb.Fatal(err)
	}
	return []hitter{
		{"bare", func(ctx context.Context) error { return client.Get(ctx, key).Err() }},
		{"fenced", func(ctx context.Context) error { _, err := s.Get(ctx, key); return err }},
	}
}

func TestFencedHitAllocatesNoMoreThanABareGet(t *testing.T) {
	var allocations []float64
	for _, h := range hitters(t) {
		allocations = append(allocations, testing.AllocsPerRun(200, func() {
			if err := h.hit(t.Context()); err != nil {
				t.Fatal(err)
			}
		}))
	}
	if allocations[1] > allocations[0] {
		t.Errorf("a bare GET and a hit allocate %v times", allocations)
	}
}

// BenchmarkHit takes turns between the two, so that a busy machine slows them alike.
func BenchmarkHit(b *testing.B) {
	both := hitters(b)
	var took [2][]time.Duration
	for b.Loop() {
		for i, h := range both {
			start := time.Now()
			if err := h.hit(b.Context()); err != nil {
				b.Fatal(err)
			}
			took[i] = append(took[i], time.Since(start))
		}
	}
	for i, h := range both {
		slices.Sort(took[i])
		b.ReportMetric(float64(took[i][len(took[i])/2]), h.name+"-p50-ns")
	}
}

func TestLinksNoTestMachinery(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(out), "go-redis") {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	for _, pkg := range strings.Fields(string(out)) {
		if pkg == "testing" || strings.Contains(pkg, "miniredis") || strings.Contains(pkg, "rapid") || strings.Contains(pkg, "cachecheck/internal") {
			t.Errorf("strategies links %s", pkg)
		}
	}
}
