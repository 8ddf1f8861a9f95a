package strategies_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/strategies"
)

func TestBadSettingsAreRejected(t *testing.T) {
	for _, c := range []struct {
		strategy string
		option   strategies.Option
		cause    string
	}{
		{"naive", nil, "option is nil"},
		{"naive", strategies.WithTTL(time.Microsecond), "the TTL"},
		{"naive", strategies.WithTTL(math.MaxInt64), "the TTL"},
		{"naive", strategies.WithJitter(1), "jitter"},
		{"naive", strategies.WithJitter(math.NaN()), "jitter"},
		{"naive", strategies.WithJitterRange(-1, 0), "least jitter"},
		{"naive", strategies.WithJitterRange(2, 1), "most jitter"},
		{"naive", strategies.WithNegativeCaching(0), "negative TTL"},
		{"naive", strategies.WithNamespace(""), "namespace"},
		{"naive", strategies.WithSchemaVersion(0), "schema"},
		{"naive", strategies.WithKeyValidation(0), "longest key"},
		{"naive", strategies.WithKeyCheck(nil), "key check"},
		{"naive", strategies.WithLoadTimeout(0), "load timeout"},
		{"naive", strategies.WithFallbackLoads(0, time.Second), "fallback loads"},
		{"naive", strategies.WithFallbackLoads(1, 0), "cooldown"},
		{"naive", strategies.WithStaleCopy(0, time.Second), "stale copies"},
		{"naive", strategies.WithStaleCopy(1, 0), "age"},
		{"naive", strategies.WithLocalTier(0, time.Second), "local tier"},
		{"naive", strategies.WithLocalTier(1, 0), "local TTL"},
		{"naive", strategies.WithObserver(nil), "observer"},
		{"naive", strategies.WithObserver(strategies.ObserverFunc(nil)), "observer"},
		{"lease", strategies.WithLockTTL(0), "lock TTL"},
		{"lease", strategies.WithLoadTimeout(5 * time.Second), "below the lock TTL"},
		{"lease", strategies.WithPolling(0, time.Second), "polling interval"},
		{"lease", strategies.WithPolling(time.Second, ms), "polling total"},
		{"double-delete", strategies.WithSecondDelete(0), "second delete"},
		{"refresh-ahead", strategies.WithRefreshWindow(time.Minute), "refresh window"},
		{"logical-expiry", strategies.WithSoftTTL(time.Hour), "soft TTL"},
		{"early-refresh", strategies.WithBeta(0), "beta"},
		{"fenced", strategies.WithAnnouncementTTL(0), "announcement"},
		{"fenced", strategies.WithWriteWait(-1), "write wait"},
	} {
		if _, err := strategies.New(c.strategy, c.option); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s: want an error about %q, got %v", c.strategy, c.cause, err)
		}
	}
}

func TestMisusePanicsWithItsCause(t *testing.T) {
	for cause, misuse := range map[string]func(){
		"the TTL is -1s":    func() { strategies.Fenced(strategies.WithTTL(-time.Second)) },
		"Env.Source is nil": func() { strategies.Fenced()(strategies.Env{}) },
		"Env.Redis is nil":  func() { strategies.Fenced()(strategies.Env{Source: newSource()}) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, cause) {
					t.Errorf("want a panic with %q, got %s", cause, got)
				}
			}()
			misuse()
		}()
	}
}

func TestOptionsOfOtherStrategiesHaveNoEffect(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		w.wantGet(w.named("naive", strategies.WithSoftTTL(time.Hour), strategies.WithBeta(2), strategies.WithRefreshWindow(time.Hour),
			strategies.WithLockTTL(ms), strategies.WithLoadTimeout(time.Second)), "v0")
		w.wantCommands("get k", "set k v0 ex 60")
	})
}

func TestJitterSpreadsTTLsOverItsRange(t *testing.T) {
	for _, c := range []struct {
		strategy    string
		option      strategies.Option
		least, most time.Duration
	}{
		{"naive", strategies.WithJitter(0.1), 54 * time.Second, 66 * time.Second},
		{"fenced", strategies.WithJitterRange(time.Second, 9*time.Second), 61 * time.Second, 69 * time.Second},
		{"lease", strategies.WithTTL(time.Minute), 60 * time.Second, 75 * time.Second},
	} {
		forEach(t, []string{c.strategy}, func(t *testing.T, w *world, name string) {
			s := w.named(name, c.option)
			var ttls []time.Duration
			for range 100 {
				w.wantGet(s, "v0")
				ttls = append(ttls, w.redis.TTL("k"))
				w.redis.Del("k")
			}
			if least, most := slices.Min(ttls), slices.Max(ttls); least < c.least || most > c.most || most-least < (c.most-c.least)*8/10 {
				t.Errorf("TTLs run from %v to %v", least, most)
			}
		})
	}
}

func TestNegativeCaching(t *testing.T) {
	forEachStrategy(t, func(_ *testing.T, w *world, name string) {
		clear(w.source.rows)
		s := w.named(name, strategies.WithNegativeCaching(2*time.Second), strategies.WithJitter(0))
		for _, loads := range []int{1, 2} {
			w.pass(2 * time.Second)
			w.wantErr(s, strategies.ErrNotFound)
			w.wantErr(s, strategies.ErrNotFound)
			w.wantLoads(loads)
		}
		w.put(s, "v1")
		w.wantGet(s, "v1")
	}, "no-cache")
}

func TestUndecodableValue(t *testing.T) {
	isJSON := func(value string) error { return json.Unmarshal([]byte(value), new(int)) }
	forEachStrategy(t, func(_ *testing.T, w *world, name string) {
		w.source.set("k", "7")
		strict, lenient := w.named(name), w.named(name, strategies.WithUndecodableAsMiss(isJSON))
		for _, garbage := range []string{"~", "~v=99,what|1", "~v=x|1"} {
			w.must(w.redis.Set("k", garbage))
			w.wantErr(strict, strategies.ErrUndecodable)
			w.wantGet(lenient, "7")
			w.wantGet(strict, "7")
		}
		w.must(w.redis.Set("k", "{"))
		w.wantGet(lenient, "7")
		w.wantLoads(4)
	}, "no-cache")
}

func TestKeyNamespaces(t *testing.T) {
	all := []strategies.Option{
		strategies.WithNamespace("prod"), strategies.WithSchemaVersion(2), strategies.WithTenantKeys(true), strategies.WithIdentityKeys(true),
	}
	for _, c := range []struct {
		strategy string
		opts     []strategies.Option
		key      string
	}{
		{"naive", nil, "k"},
		{"naive", all, "ns=prod|v=2|t=a%7Cb|u=admin|k"},
		{"fenced", nil, "t=a%7Cb|u=admin|k"},
		{"fenced", []strategies.Option{strategies.WithIdentityKeys(false)}, "t=a%7Cb|k"},
	} {
		forEach(t, []string{c.strategy}, func(t *testing.T, w *world, name string) {
			s := w.named(name, c.opts...)
			ctx := strategies.WithIdentity(strategies.WithTenant(t.Context(), "a|b"), "admin")
			w.begin(func(context.Context) (string, error) { return s.Get(ctx, "k") }).want("v0", nil)
			w.wantKeys(c.key)
			w.must(s.Put(ctx, "k", "v1"))
			w.wantKeys()
		})
	}
}

func TestKeyValidation(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		numeric := func(key string) error { _, err := strconv.Atoi(key); return err }
		plain, custom := w.named("fenced", strategies.WithKeyValidation(4)), w.named("fenced", strategies.WithKeyCheck(numeric))
		for _, s := range []strategies.Strategy{plain, custom} {
			for _, key := range []string{"", "a b", "a\n", "\xff", "large"} {
				_, err := s.Get(t.Context(), key)
				if !errors.Is(err, strategies.ErrInvalidKey) || !errors.Is(s.Put(t.Context(), key, "v"), strategies.ErrInvalidKey) {
					t.Errorf("key %q was accepted", key)
				}
			}
			w.wantCommands()
		}
		w.must(plain.Put(t.Context(), "é:1", "v"))
		w.must(custom.Put(t.Context(), "12345", "v"))
	})
}

func TestLoadTimeout(t *testing.T) {
	forEachStrategy(t, func(_ *testing.T, w *world, name string) {
		s := w.named(name, strategies.WithLoadTimeout(time.Second))
		w.source.slowLoads(time.Hour)
		w.beginGet(s).want("", strategies.ErrLoadTimeout).after(time.Second)
		w.wantKeys()
	})
}

type metrics struct {
	mu   sync.Mutex
	seen map[strategies.Metric][]time.Duration
}

func (m *metrics) Observe(metric strategies.Metric, d time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.seen == nil {
		m.seen = map[strategies.Metric][]time.Duration{}
	}
	m.seen[metric] = append(m.seen[metric], d)
}

// want checks the duration of each report of a metric.
func (m *metrics) want(t *testing.T, metric strategies.Metric, want ...time.Duration) {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	if !slices.Equal(m.seen[metric], want) {
		t.Errorf("%v was reported as %v, want %v", metric, m.seen[metric], want)
	}
}

func TestObserver(t *testing.T) {
	forEach(t, []string{"cache-lock", "lease", "fenced"}, func(t *testing.T, w *world, name string) {
		seen := &metrics{}
		s := w.named(name, strategies.WithObserver(seen), strategies.WithPolling(10*ms, 100*ms))
		w.source.slowLoads(time.Second)
		leader := w.beginGet(s)
		w.wantErr(s, strategies.ErrBusy)
		leader.want("v0", nil)
		w.pass(7 * time.Second)
		w.wantGet(s, "v0")
		seen.want(t, strategies.Miss, 0, 0)
		for _, once := range []strategies.Metric{strategies.Hit, strategies.LeaseWon, strategies.LeaseContended, strategies.FollowerTimeout} {
			seen.want(t, once, 0)
		}
		seen.want(t, strategies.LoadTime, time.Second)
		seen.want(t, strategies.ValueAge, 7*time.Second)
	})
}
