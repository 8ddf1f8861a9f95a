package strategies_test

import (
	"io"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/strategies"
)

// forEachRefresher warms a key, changes its row behind the cache, and moves time to 1 ms before a
// hit would start a background reload of 50 ms.
func forEachRefresher(t *testing.T, test func(t *testing.T, w *world, s strategies.Strategy, seen *metrics)) {
	due := map[string]time.Duration{"refresh-ahead": 55*time.Second + ms, "logical-expiry": 10 * time.Minute}
	forEach(t, []string{"refresh-ahead", "logical-expiry"}, func(t *testing.T, w *world, name string) {
		seen := &metrics{}
		s := w.named(name, strategies.WithObserver(seen))
		w.wantGet(s, "v0")
		w.source.set("k", "v1")
		w.source.slowLoads(50 * ms)
		w.pass(due[name] - ms)
		w.wantGet(s, "v0")
		w.wantLoads(1)
		w.pass(ms)
		test(t, w, s, seen)
	})
}

func TestRefreshRunsOnceInTheBackground(t *testing.T) {
	forEachRefresher(t, func(t *testing.T, w *world, s strategies.Strategy, seen *metrics) {
		for range 50 {
			c := w.beginGet(s)
			c.want("v0", nil).after(0)
			c.cancel()
		}
		w.pass(50 * ms)
		w.wantGet(s, "v1")
		w.wantLoads(2)
		w.wantKeys("k")
		seen.want(t, strategies.RefreshDone, 0)
	})
}

func TestFailedRefreshKeepsTheValueAndIsTriedAgain(t *testing.T) {
	forEachRefresher(t, func(t *testing.T, w *world, s strategies.Strategy, seen *metrics) {
		for _, err := range []error{errSource, nil} {
			w.source.fail(err)
			w.wantGet(s, "v0")
			w.pass(50 * ms)
		}
		w.wantGet(s, "v1")
		seen.want(t, strategies.RefreshFailed, 0)
	})
}

func TestRefreshDropsADeletedRow(t *testing.T) {
	forEachRefresher(t, func(t *testing.T, w *world, s strategies.Strategy, _ *metrics) {
		_, err := w.source.Delete(t.Context(), "k")
		w.must(err)
		w.wantGet(s, "v0")
		w.pass(50 * ms)
		w.wantErr(s, strategies.ErrNotFound)
	})
}

func TestCloseStopsRefreshes(t *testing.T) {
	forEachRefresher(t, func(_ *testing.T, w *world, s strategies.Strategy, _ *metrics) {
		w.wantGet(s, "v0")
		w.must(s.(io.Closer).Close())
		w.pass(50 * ms)
		w.wantGet(s, "v0")
		w.wantLoads(2)
		w.wantKeys("k")
	})
}

func TestEarlyRefreshFollowsItsFormula(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		s := w.named("early-refresh", strategies.WithBeta(2))
		for range 300 {
			// The time left is loadTime * beta, so a reader reloads with probability 1/e.
			w.must(w.redis.Set("k", "~load=50000|v0"))
			w.redis.SetTTL("k", 100*ms)
			w.wantGet(s, "v0")
		}
		if loads := w.source.loads.Load(); loads < 85 || loads > 135 {
			t.Errorf("%d of 300 readers reloaded, want about 110", loads)
		}
	})
}
