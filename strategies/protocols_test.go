package strategies_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/strategies"
)

const ms = time.Millisecond

func TestCommandsOfAMissAHitAndAWrite(t *testing.T) {
	const (
		fill    = "set k v0 ex 60; "
		release = "release {k}:lock TOKEN; "
		guarded = "get {k}:ver; fill-if-unchanged k {k}:ver 0 v0 60000; "
		fenced  = " k {k}:lock {k}:writers TOKEN"
	)
	for name, c := range map[string]struct {
		factory func(...strategies.Option) strategies.Factory
		want    string
	}{
		"no-cache":         {strategies.NoCache, ""},
		"naive":            {strategies.Naive, "get k; " + fill + "get k; del k"},
		"fail-open":        {strategies.FailOpen, "get k; " + fill + "get k; del k"},
		"delete-first":     {strategies.DeleteFirst, "get k; " + fill + "get k; del k"},
		"write-through":    {strategies.WriteThrough, "get k; " + fill + "get k; set k v1 ex 60"},
		"double-delete":    {strategies.DoubleDelete, "get k; " + fill + "get k; del k; del k"},
		"single-flight":    {strategies.SingleFlight, "get k; get k; " + fill + "get k; del k"},
		"cache-lock":       {strategies.CacheLock, "get k; set {*}:lock 1 nx; get k; " + fill + "del {*}:lock; get k; del k"},
		"mutex":            {strategies.Mutex, "get k; set {k}:lock 1 ex 5 nx; " + fill + "del {k}:lock; get k; del k"},
		"token-lock":       {strategies.TokenLock, "get k; set {k}:lock TOKEN ex 5 nx; " + fill + release + "get k; del k"},
		"redis-lock":       {strategies.RedisLock, "get k; set {k}:lock TOKEN ex 2 nx; get k; " + fill + release + "get k; del k"},
		"lease":            {strategies.Lease, "get k; set {k}:lock TOKEN ex 5 nx; get k; " + fill + release + "get k; del k"},
		"refresh-ahead":    {strategies.RefreshAhead, "get k; get k; " + fill + "get k; pttl k; del k"},
		"logical-expiry":   {strategies.LogicalExpiry, "get k; set k ~soft=946685400000|v0 ex 900; get k; del k"},
		"early-refresh":    {strategies.EarlyRefresh, "get k; set k ~load=0|v0 ex 60; get k; pttl k; del k"},
		"versioned":        {strategies.Versioned, "get k; " + guarded + "get k; incr {k}:ver; del k"},
		"source-versioned": {strategies.SourceVersioned, "get k; set {k}:lock TOKEN ex 5 nx; get k; set-if-newer k 1 ~v=1|v0 60000; " + release + "get k; set-if-newer k 2 ~v=2|v1 60000"},
		"flight-lock":      {strategies.FlightLock, "get k; get k; set {k}:lock TOKEN ex 2 nx; get k; " + fill + release + "get k; del k"},
		"versioned-lease":  {strategies.VersionedLease, "get k; set {k}:lock TOKEN ex 5 nx; get k; " + guarded + release + "get k; incr {k}:ver; del k"},
		"fenced":           {strategies.Fenced, "get k; claim" + fenced + " 3000; fill k {k}:lock TOKEN v0 60000; get k; announce" + fenced + " 10000; finish" + fenced},
	} {
		for _, how := range []string{"by-name", "by-constructor"} {
			forEach(t, []string{name + "/" + how}, func(t *testing.T, w *world, _ string) {
				var opts []strategies.Option
				if name == "lease" || name == "source-versioned" {
					opts = append(opts, strategies.WithJitter(0))
				}
				s := w.named(name, opts...)
				if how == "by-constructor" {
					s = w.instance(c.factory(opts...))
				}
				w.wantGet(s, "v0")
				w.wantGet(s, "v0")
				w.put(s, "v1")
				w.pass(500 * ms)
				if got := strings.Join(w.redis.takeLog(), "; "); got != c.want {
					t.Errorf("Redis ran\n\t%s\nwant\n\t%s", got, c.want)
				}
			})
		}
	}
}

func TestLoadsInAStampedeOverTwoInstances(t *testing.T) {
	loads := map[string]int{
		"naive": 10, "versioned": 10, "single-flight": 2, "refresh-ahead": 2, "cache-lock": 1, "mutex": 1,
		"token-lock": 1, "redis-lock": 1, "lease": 1, "source-versioned": 1, "flight-lock": 1, "fenced": 1,
	}
	for name, want := range loads {
		forEach(t, []string{name}, func(_ *testing.T, w *world, name string) {
			w.source.slowLoads(50 * ms)
			instances := []strategies.Strategy{w.named(name), w.named(name)}
			var calls []*call
			for i := range 10 {
				calls = append(calls, w.beginGet(instances[i%2]))
			}
			for _, c := range calls {
				c.want("v0", nil)
			}
			w.wantLoads(want)
		})
	}
}

func TestFollowerOfAStuckLeader(t *testing.T) {
	for name, c := range map[string]struct {
		waits    time.Duration
		commands int
		value    string
		err      error
	}{
		"mutex":           {time.Second, 2 + 10, "v0", nil},
		"token-lock":      {500 * ms, 2 + 10, "v0", nil},
		"redis-lock":      {2 * time.Second, 2 + 200 + 1, "v0", nil},
		"lease":           {350 * ms, 2 + 18, "", strategies.ErrBusy},
		"versioned-lease": {0, 2 + 2, "", strategies.ErrBusy},
		"fenced":          {3950 * ms, 2 + 8, "", strategies.ErrBusy},
	} {
		forEach(t, []string{name}, func(t *testing.T, w *world, name string) {
			w.must(w.redis.Set("{k}:lock", "another"))
			w.beginGet(w.named(name)).want(c.value, c.err).after(c.waits)
			if log := w.redis.takeLog(); len(log) != c.commands {
				t.Errorf("%d commands, want %d: %q", len(log), c.commands, log)
			}
		})
	}
}

func TestWriteDuringALoad(t *testing.T) {
	guarded := map[string]bool{"no-cache": true, "versioned": true, "versioned-lease": true, "source-versioned": true, "fenced": true}
	forEachStrategy(t, func(_ *testing.T, w *world, name string) {
		s := w.named(name)
		w.source.slowLoads(50 * ms)
		reader := w.beginGet(s)
		w.put(s, "v1")
		reader.want("v0", nil)
		if guarded[name] {
			w.wantGet(s, "v1")
			return
		}
		w.wantGet(s, "v0")
		if name == "double-delete" {
			w.pass(450 * ms)
			w.wantGet(s, "v1")
		}
	})
}

func TestReadDuringAStore(t *testing.T) {
	for name, later := range map[string]string{"naive": "v1", "delete-first": "v0", "fenced": "v1"} {
		forEach(t, []string{name}, func(_ *testing.T, w *world, name string) {
			s := w.named(name)
			w.source.slowStores(time.Second)
			writer := w.beginPut(s, "v1")
			w.wantGet(s, "v0")
			writer.want("", nil)
			w.wantGet(s, later)
		})
	}
}

func TestSlowHolderAndTheNextOnesLock(t *testing.T) {
	for name, survives := range map[string]bool{"mutex": false, "token-lock": true, "redis-lock": true, "lease": true, "fenced": true} {
		forEach(t, []string{name}, func(t *testing.T, w *world, name string) {
			w.source.slowLoads(6 * time.Second)
			slow := w.beginGet(w.named(name))
			w.pass(5500 * ms)
			next := w.beginGet(w.named(name))
			slow.want("v0", nil)
			if w.redis.Exists("{k}:lock") != survives {
				t.Errorf("the second lock survives: %t", !survives)
			}
			next.want("v0", nil)
		})
	}
}

func TestCancellationEndsEveryWaitAndFreesTheLock(t *testing.T) {
	forEachStrategy(t, func(_ *testing.T, w *world, name string) {
		s := w.named(name)
		w.source.slowLoads(time.Hour)
		leader, follower := w.beginGet(s), w.beginGet(s)
		for _, c := range []*call{follower, leader} {
			c.cancel()
			c.want("", context.Canceled).after(0)
		}
		w.wantKeys()
	}, "versioned-lease") // its followers never wait
}

func TestCancelledLeader(t *testing.T) {
	forEach(t, []string{"single-flight", "flight-lock", "fenced"}, func(_ *testing.T, w *world, name string) {
		s := w.named(name)
		w.source.slowLoads(50 * ms)
		leader, follower := w.beginGet(s), w.beginGet(s)
		leader.cancel()
		if name == "fenced" {
			follower.want("v0", nil)
		} else {
			follower.want("", context.Canceled)
		}
	})
}

type panickingSource struct{ strategies.Source }

func (panickingSource) Load(context.Context, string) (strategies.Row, error) {
	time.Sleep(ms)
	panic("broken source")
}

func TestPanickingLeaderFreesItsWaitersAndLock(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		s := strategies.FlightLock()(strategies.Env{Redis: w.client(), Source: panickingSource{}})
		leader := w.begin(func(ctx context.Context) (recovered string, _ error) {
			defer func() { recovered, _ = recover().(string) }()
			return s.Get(ctx, "k")
		})
		if _, err := s.Get(t.Context(), "k"); err == nil || !strings.Contains(err.Error(), "panicked") {
			t.Errorf("the waiter got %v", err)
		}
		leader.want("broken source", nil)
		w.wantKeys()
	})
}

func TestOutageFailsTheCall(t *testing.T) {
	forEachStrategy(t, func(t *testing.T, w *world, name string) {
		s := w.named(name)
		w.redis.goDown()
		if name == "fail-open" {
			w.wantGet(s, "v0")
		} else {
			w.wantErr(s, strategies.ErrUnavailable)
			w.wantLoads(0)
		}
		if err := s.Put(t.Context(), "k", "v1"); !errors.Is(err, strategies.ErrUnavailable) {
			t.Errorf("Put returned %v", err)
		}
	}, "no-cache")
}

func TestCacheLockMakesKeysTakeTurns(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		s := w.named("cache-lock")
		w.source.slowLoads(time.Second - ms)
		first := w.begin(func(ctx context.Context) (string, error) { return s.Get(ctx, "other") })
		w.beginGet(w.named("cache-lock", strategies.WithPolling(ms, 5*ms))).want("", strategies.ErrBusy).after(5 * ms)
		w.beginGet(s).want("v0", nil).after(2*time.Second - ms)
		first.want("", strategies.ErrNotFound)
	})
}

func TestSourceVersionedComparesWholeVersions(t *testing.T) {
	for _, loaded := range []int64{9, 1 << 60} {
		inWorld(t, func(_ *testing.T, w *world) {
			s := w.named("source-versioned")
			w.source.rows["k"] = storedRow{Row: strategies.Row{Value: "v0", Version: loaded}}
			w.source.slowLoads(50 * ms)
			reader := w.beginGet(s)
			w.put(s, "v1")
			w.put(s, "v2")
			w.must(s.(strategies.Deleter).Delete(w.t.Context(), "k"))
			reader.want("v0", nil)
			w.wantErr(s, strategies.ErrNotFound)
			w.wantLoads(1)
		})
	}
}

func TestCloseStopsTheSecondDelete(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		s := w.named("double-delete", strategies.WithSecondDelete(time.Hour))
		w.put(s, "v1")
		w.pass(time.Hour - ms)
		w.begin(func(context.Context) (string, error) { return "", s.(io.Closer).Close() }).want("", nil).after(0)
		w.put(s, "v2")
		w.pass(2 * time.Hour)
		w.wantCommands("del k", "del k")
	})
}
