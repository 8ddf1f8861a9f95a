package strategies_test

import (
	"context"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/strategies"
)

func TestFailClosedOverridesFailOpen(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		w.redis.goDown()
		w.wantErr(w.named("fail-open", strategies.WithFailClosed()), strategies.ErrUnavailable)
	})
}

func TestFallbackLoads(t *testing.T) {
	forEachStrategy(t, func(_ *testing.T, w *world, name string) {
		s := w.named(name, strategies.WithFallbackLoads(2, time.Minute))
		w.redis.goDown()
		for _, loads := range []int{2, 4} {
			w.pass(time.Minute)
			for _, c := range []*call{w.beginGet(s), w.beginGet(s)} {
				c.want("v0", nil)
			}
			w.beginGet(s).want("", strategies.ErrUnavailable).after(0)
			w.wantLoads(loads)
		}
		w.redis.heal()
		w.wantErr(s, strategies.ErrUnavailable)
		w.wantCommands()
		w.pass(time.Minute)
		w.wantGet(s, "v0")
		w.wantKeys("k")
	}, "no-cache")
}

func TestFailedFillFailsOnlyAReadThatFailsClosed(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		w.redis.strike(refused, "set", 100)
		w.wantErr(w.named("naive"), strategies.ErrUnavailable)
		w.wantGet(w.named("naive", strategies.WithFallbackLoads(1, time.Second)), "v0")
		w.wantLoads(2)
	})
}

func TestStaleCopy(t *testing.T) {
	forEachStrategy(t, func(_ *testing.T, w *world, name string) {
		s := w.named(name, strategies.WithStaleCopy(1, time.Minute))
		w.wantGet(s, "v0")
		w.source.set("k", "v1")
		w.redis.goDown()
		w.begin(func(ctx context.Context) (string, error) { return s.Get(ctx, "other") }).want("", strategies.ErrUnavailable)
		w.pass(50 * time.Second)
		w.wantGet(s, "v0")
		w.pass(10 * time.Second)
		w.wantErr(s, strategies.ErrUnavailable)
		w.wantLoads(1)
	}, "no-cache")
}

func TestWriteDropsTheStaleCopy(t *testing.T) {
	inFenced(t, func(w *world, s strategies.Strategy) {
		w.wantGet(s, "v0")
		w.put(s, "v1")
		w.redis.goDown()
		w.wantErr(s, strategies.ErrUnavailable)
	}, strategies.WithStaleCopy(1, time.Minute))
}

func TestLocalTierIsInvalidatedOnEveryInstance(t *testing.T) {
	forEachStrategy(t, func(_ *testing.T, w *world, name string) {
		tier := strategies.WithLocalTier(10, time.Minute)
		a, b := w.named(name, tier), w.named(name, tier)
		w.wantGet(a, "v0")
		w.wantGet(b, "v0")
		w.redis.takeLog()
		w.wantGet(b, "v0")
		w.wantCommands()
		w.put(a, "v1")
		w.wantGet(a, "v1")
		w.wantGet(b, "v1")
	})
}

func TestLocalTierLimits(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		w.source.set("other", "o")
		s := w.named("no-cache", strategies.WithLocalTier(1, time.Second))
		for i := range 2 {
			w.pass(time.Second)
			w.wantGet(s, "v0")
			w.wantGet(s, "v0")
			w.wantLoads(i + 1)
		}
		w.begin(func(ctx context.Context) (string, error) { return s.Get(ctx, "other") }).want("o", nil)
		w.wantGet(s, "v0")
		w.wantLoads(4)
	})
}

func TestLocalTierDropsARowInvalidatedOnItsWay(t *testing.T) {
	tier := strategies.WithLocalTier(10, time.Minute)
	inFenced(t, func(w *world, s strategies.Strategy) {
		w.source.slowLoads(50 * ms)
		reader := w.beginGet(s)
		w.put(w.named("fenced", tier), "v1")
		reader.want("v0", nil)
		w.wantGet(s, "v1")
	}, tier)
}

func TestLocalTierIsNotTrustedAcrossADisconnection(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		s := w.named("no-cache", strategies.WithLocalTier(10, time.Minute))
		w.wantGet(s, "v0")
		w.redis.goDown()
		w.redis.hangUp()
		w.source.set("k", "v1")
		w.pass(2 * time.Second)
		w.wantGet(s, "v1")
		w.redis.heal()
		w.pass(2 * time.Second)
		w.wantGet(s, "v1")
		w.wantGet(s, "v1")
		w.wantLoads(3)
	})
}
