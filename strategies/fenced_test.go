package strategies_test

import (
	"context"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/strategies"
)

func inFenced(t *testing.T, test func(w *world, s strategies.Strategy), opts ...strategies.Option) {
	inWorld(t, func(_ *testing.T, w *world) { test(w, w.instance(strategies.Fenced(opts...))) })
}

// crashingWrite commits value, and never reaches Redis again.
func (w *world) crashingWrite(value string) {
	client := w.client()
	w.source.slowStores(ms)
	writer := w.beginPut(strategies.Fenced()(strategies.Env{Redis: client, Source: w.source}), value)
	w.must(client.Close())
	writer.want("", strategies.ErrUnavailable)
}

func TestFencedFollowerReplacesADeadLeader(t *testing.T) {
	for _, ttl := range []time.Duration{3 * time.Second, 20 * time.Second} {
		inFenced(t, func(w *world, s strategies.Strategy) {
			w.must(w.redis.Set("{k}:lock", "dead"))
			w.redis.SetTTL("{k}:lock", ttl)
			w.source.slowLoads(50 * ms)
			for _, c := range []*call{w.beginGet(s), w.beginGet(s), w.beginGet(s)} {
				c.want("v0", nil)
			}
			w.wantLoads(1)
		}, strategies.WithLockTTL(ttl))
	}
}

func TestFencedWriterCrashOnAWarmKey(t *testing.T) {
	inFenced(t, func(w *world, s strategies.Strategy) {
		w.wantGet(s, "v0")
		w.crashingWrite("v1")
		w.beginGet(s).want("v1", nil).after(50 * ms)
		w.wantKeys("{k}:writers")
		w.pass(10 * time.Second)
		w.wantGet(s, "v1")
		w.wantKeys("k")
	})
}

func TestFencedWriterCrashDuringALoad(t *testing.T) {
	inFenced(t, func(w *world, s strategies.Strategy) {
		w.source.slowLoads(50 * ms)
		reader := w.beginGet(s)
		w.crashingWrite("v1")
		reader.want("v0", nil)
		w.wantGet(s, "v1")
	})
}

func TestFencedCrashedWritersAnnouncementEndsDespiteOtherWrites(t *testing.T) {
	inFenced(t, func(w *world, s strategies.Strategy) {
		w.crashingWrite("v1")
		for range 3 {
			w.pass(3 * time.Second)
			w.put(s, "v2")
			w.wantKeys("{k}:writers")
		}
		w.pass(time.Second)
		w.put(s, "v3")
		w.wantKeys()
	})
}

func TestFencedWriteThatLostItsAnnouncement(t *testing.T) {
	for _, loadTime := range []time.Duration{0, 2 * time.Second} { // fills before the commit, or after
		for _, cancelled := range []bool{false, true} {
			inFenced(t, func(w *world, s strategies.Strategy) {
				w.source.slowStores(time.Second)
				w.source.slowLoads(loadTime)
				writer := w.beginPut(s, "v1")
				w.redis.FlushAll()
				reader := w.beginGet(s)
				if cancelled {
					writer.cancel()
					writer.want("", context.Canceled)
				} else {
					writer.want("", nil)
				}
				reader.want("v0", nil)
				w.wantGet(s, "v1")
			})
		}
	}
}

func TestFencedKeepsTheAnnouncementOfAFailedStore(t *testing.T) {
	inFenced(t, func(w *world, s strategies.Strategy) {
		w.source.fail(errSource)
		w.beginPut(s, "v1").want("", errSource)
		w.source.fail(nil)
		w.beginGet(s).want("v0", nil).after(0)
		w.source.set("k", "v1") // the store commits after all
		w.wantGet(s, "v1")
		w.pass(time.Second)
		w.wantKeys()
	}, strategies.WithWriteWait(0), strategies.WithAnnouncementTTL(time.Second))
}

func TestFencedReadersShareOneLoadAfterAShortWrite(t *testing.T) {
	inFenced(t, func(w *world, s strategies.Strategy) {
		w.source.slowStores(10 * ms)
		w.source.slowLoads(10 * ms)
		writer := w.beginPut(s, "v1")
		for _, c := range []*call{w.beginGet(s), w.beginGet(s), w.beginGet(s)} {
			c.want("v1", nil)
		}
		writer.want("", nil)
		w.wantLoads(1)
	})
}

func TestFencedInvalidationOutlastsAnOutage(t *testing.T) {
	for outage, err := range map[time.Duration]error{6 * time.Second: nil, time.Minute: strategies.ErrUnavailable} {
		inFenced(t, func(w *world, s strategies.Strategy) {
			w.source.slowStores(ms)
			writer := w.beginPut(s, "v1")
			w.redis.goDown()
			w.pass(outage)
			w.redis.heal()
			writer.want("", err)
			w.wantKeys()
		})
	}
}

func TestFencedSurvivesALostReplyOrALateCopyOfEachCommand(t *testing.T) {
	for _, fault := range []fate{replyLost, held} {
		forEach(t, []string{"get", "claim", "fill", "announce", "finish"}, func(_ *testing.T, w *world, command string) {
			s := w.named("fenced")
			w.wantGet(s, "v0") // Redis learns the scripts
			w.put(s, "v1")
			w.redis.strike(fault, command, 1)
			w.wantGet(s, "v1")
			w.put(s, "v2")
			w.wantKeys()
			if fault == held {
				w.must(w.redis.landHeld())
			}
			w.wantGet(s, "v2")
		})
	}
}

func TestFencedDoesNotWaitOnItsOwnLease(t *testing.T) {
	inFenced(t, func(w *world, s strategies.Strategy) {
		w.redis.strike(replyLost, "claim", 1)
		w.beginGet(s).want("v0", nil).after(50 * ms)
		w.wantKeys("k")
	})
}

func TestFencedLateClaimCannotReviveADestroyedLease(t *testing.T) {
	inFenced(t, func(w *world, s strategies.Strategy) {
		w.source.slowLoads(time.Second)
		w.redis.strike(held, "claim", 1)
		reader := w.beginGet(s)
		w.pass(5500 * ms) // the claim times out, a second wins, and v0 is on its way
		w.put(s, "v1")
		w.must(w.redis.landHeld())
		reader.want("v0", nil)
		w.wantGet(s, "v1")
	})
}

func TestFencedReturnsTheRowThatItCannotCache(t *testing.T) {
	inFenced(t, func(w *world, s strategies.Strategy) {
		w.redis.strike(refused, "fill", 4)
		w.wantGet(s, "v0")
		w.wantKeys()
	})
}

func TestFencedReportsClaimsThatKeepFailing(t *testing.T) {
	inFenced(t, func(w *world, s strategies.Strategy) {
		w.redis.strike(refused, "claim", 100)
		w.wantErr(s, strategies.ErrUnavailable)
		w.wantLoads(0)
	})
}

func TestFencedFollowerMeetsItsDeadlineWhenRedisHangs(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.must(w.redis.Set("{k}:lock", "stuck"))
		reader := w.beginGet(w.named("fenced"))
		w.pass(3 * time.Second)
		w.redis.strike(held, "", 100)
		w.pass(6 * time.Second)
		w.redis.heal()
		if took := reader.want("", strategies.ErrBusy).took; took >= 15*time.Second {
			t.Errorf("the read took %v of virtual time", took)
		}
	})
}
