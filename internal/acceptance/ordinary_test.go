package acceptance

import (
	"context"
	cryptorand "crypto/rand"
	"encoding/json"
	"errors"
	mathrand "math/rand"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/singleflight"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

// expectAside checks the two verdicts of any cache-aside.
func expectAside(t *testing.T, factory strategies.Factory) {
	t.Helper()
	expect(t, factory, holds(warm, properties.Converges()), breaks(cold, properties.Converges()))
}

// expectOneLoadPerInstance checks code that shares a load within an instance.
func expectOneLoadPerInstance(t *testing.T, factory strategies.Factory) {
	t.Helper()
	expect(t, factory, holds(together, properties.BoundedLoads(1)), breaks(apart, properties.BoundedLoads(1)))
}

func TestOrdinaryTimeAndContext(t *testing.T) {
	t.Parallel()
	slow := alone
	slow.LoadTime = 5 * time.Second
	expect(t, withGet(func(a aside) getter {
		return func(ctx context.Context, key string) (string, error) {
			time.Sleep(time.Second)
			ctx, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			return a.Get(ctx, key)
		}
	}), holds(slow, properties.BoundedWait(2*time.Second)), breaks(slow, properties.BoundedWait(1999*time.Millisecond)))
}

// batched deletes the written keys every three seconds.
type batched struct {
	aside
	dirty chan string
	stop  context.CancelFunc
}

func newBatched(env strategies.Env) strategies.Strategy {
	ctx, stop := context.WithCancel(context.Background())
	b := batched{asideOf(env), make(chan string, 8), stop}
	go func() {
		ticker := time.NewTicker(3 * time.Second)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				for range len(b.dirty) {
					b.rdb.Del(ctx, <-b.dirty)
				}
			}
		}
	}()
	return b
}

func (b batched) Close() error { b.stop(); return nil }

func (b batched) Put(ctx context.Context, key, value string) error {
	_, err := b.db.Store(ctx, key, value)
	go func() { b.dirty <- key }()
	return err
}

func TestOrdinaryGoroutinesAndTickers(t *testing.T) {
	t.Parallel()
	expect(t, newBatched,
		holds(cold, properties.Converges()), breaks(warm, properties.NoStaleAfterWrite()), holds(alone, properties.NoLeaks()))
}

var errNotText = errors.New("the value is not text")

// flight is ordinary stateless code.
type flight struct {
	aside
	group singleflight.Group
}

func newFlight(env strategies.Env) strategies.Strategy { return &flight{aside: asideOf(env)} }

func (f *flight) Get(ctx context.Context, key string) (string, error) {
	value, err, _ := f.group.Do(key, func() (any, error) { return f.aside.Get(ctx, key) })
	if text, ok := value.(string); ok {
		return text, err
	}
	return "", errNotText
}

func TestOrdinarySingleflight(t *testing.T) {
	t.Parallel()
	expectOneLoadPerInstance(t, newFlight)
}

type serial struct {
	aside
	mu sync.Mutex
}

func newSerial(env strategies.Env) strategies.Strategy { return &serial{aside: asideOf(env)} }

func (s *serial) Get(ctx context.Context, key string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.aside.Get(ctx, key)
}

func TestOrdinaryMutexAcrossLoad(t *testing.T) {
	t.Parallel()
	expectOneLoadPerInstance(t, newSerial)
}

var unlock = redis.NewScript(unlockScript)

func lockingWith(newToken func() string) strategies.Factory {
	return withGet(func(a aside) getter {
		return func(ctx context.Context, key string) (string, error) {
			token := newToken()
			if a.rdb.SetNX(ctx, "lock:"+key, token, time.Second).Val() {
				defer unlock.Run(ctx, a.rdb, []string{"lock:" + key}, token)
			}
			return a.Get(ctx, key)
		}
	})
}

func TestOrdinaryTokens(t *testing.T) {
	t.Parallel()
	expect(t, lockingWith(cryptorand.Text), holds(losingLock, properties.LockOwnership()))
	expect(t, lockingWith(func() string { return time.Now().String() }), breaks(losingLock, properties.LockOwnership()))
}

func jitteredBy(draw func(int) int) strategies.Factory {
	return withGet(func(a aside) getter {
		return func(ctx context.Context, key string) (string, error) {
			return a.get(ctx, key, time.Minute+time.Duration(draw(10_000))*time.Millisecond)
		}
	})
}

func TestOrdinaryJitter(t *testing.T) {
	t.Parallel()
	expectAside(t, jitteredBy(mathrand.Intn))
}

func TestOrdinaryJitterV2(t *testing.T) {
	t.Parallel()
	expectAside(t, jitteredBy(rand.IntN))
}

func TestOrdinaryJSON(t *testing.T) {
	t.Parallel()
	expectAside(t, newUsers)
}

func TestOrdinaryOwnClient(t *testing.T) {
	t.Parallel()
	expectAside(t, func(env strategies.Env) strategies.Strategy {
		return aside{redis.NewClient(&redis.Options{Addr: "127.0.0.1:1", Dialer: env.Dialer}), env.Source}
	})
}

func TestOrdinarySelectOrder(t *testing.T) {
	t.Parallel()
	expectAside(t, withGet(func(a aside) getter {
		return func(ctx context.Context, key string) (string, error) {
			ready, counted := make(chan struct{}), ""
			close(ready)
			for range 8 {
				select {
				case <-ready:
					counted += "a"
				case <-ready:
					counted += "b"
				}
			}
			a.rdb.Exists(ctx, counted)
			return a.Get(ctx, key)
		}
	}))
}

func TestOrdinaryMapOrder(t *testing.T) {
	t.Parallel()
	expectAside(t, withGet(func(a aside) getter {
		return func(ctx context.Context, key string) (string, error) {
			a.rdb.HSet(ctx, "seen", map[string]string{"a": key, "b": key, "c": key, "d": key})
			return a.Get(ctx, key)
		}
	}))
}

// stamped keeps the time in its values, and reloads those that are five seconds old.
type stamped struct{ aside }

func (s stamped) Get(ctx context.Context, key string) (string, error) {
	var entry struct {
		Value string
		At    time.Time
	}
	if json.Unmarshal([]byte(s.rdb.Get(ctx, key).Val()), &entry) == nil && time.Since(entry.At) < 5*time.Second {
		return entry.Value, nil
	}
	row, err := s.db.Load(ctx, key)
	if err != nil {
		return "", err
	}
	entry.Value, entry.At = row.Value, time.Now()
	data, _ := json.Marshal(entry)
	return row.Value, s.rdb.Set(ctx, key, data, time.Hour).Err()
}

func TestOrdinaryTimestamps(t *testing.T) {
	t.Parallel()
	hasty := cold
	hasty.Settle = 4 * time.Second
	expect(t, func(env strategies.Env) strategies.Strategy { return stamped{asideOf(env)} },
		holds(cold, properties.Converges()), breaks(hasty, properties.Converges()))
}

// embedding is the shortest adapter. Env.Dialer is a closure.
type embedding struct{ strategies.Env }

func (e embedding) Get(ctx context.Context, key string) (string, error) {
	return asideOf(e.Env).Get(ctx, key)
}
func (e embedding) Put(ctx context.Context, key, value string) error {
	return asideOf(e.Env).Put(ctx, key, value)
}

// Code whose memory is all in sight runs a few dozen times here, and other code thousands of times.
func TestStatelessCodeIsTransparent(t *testing.T) {
	t.Parallel()
	for i, factory := range []strategies.Factory{
		newAside, newFlight, newUsers, newMemoAdapter, lockingWith(func() string { return "token" }),
		func(env strategies.Env) strategies.Strategy { return embedding{env} },
	} {
		got := schedule.Explore(t, factory, schedule.Scenario{Instances: 1, Readers: 2, Writers: 1}, properties.Recovers())
		if t.Log(i, got.Executions); got.Verdict != schedule.Holds || got.Executions > 500 {
			t.Errorf("factory %d: %s", i, schedule.Report(got))
		}
	}
}
