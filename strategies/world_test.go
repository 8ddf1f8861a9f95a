package strategies_test

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"go.uber.org/goleak"

	"github.com/cachecheck/cachecheck/clock"
	"github.com/cachecheck/cachecheck/strategies"
)

func TestMain(m *testing.M) {
	redis.SetLogger(quiet{})
	goleak.VerifyTestMain(m)
}

type quiet struct{}

func (quiet) Printf(context.Context, string, ...any) {}

// world is a Redis and a source that holds k = v0, in virtual time.
type world struct {
	t      *testing.T
	redis  *server
	source *source
}

func inWorld(t *testing.T, test func(t *testing.T, w *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, redis: newServer(t), source: newSource()}
		test(t, w)
	})
}

func forEach(t *testing.T, names []string, test func(t *testing.T, w *world, name string)) {
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) { test(t, w, name) })
		})
	}
}

// forEachStrategy runs the test on the whole catalogue, but for the exceptions.
func forEachStrategy(t *testing.T, test func(t *testing.T, w *world, name string), except ...string) {
	var names []string
	for _, info := range strategies.Catalogue() {
		if !slices.Contains(except, info.Name) {
			names = append(names, info.Name)
		}
	}
	forEach(t, names, test)
}

func (w *world) client() *redis.Client {
	client := redis.NewClient(&redis.Options{
		Addr: "127.0.0.1:1", Dialer: w.redis.dial, PoolSize: 200, Protocol: 2, DisableIdentity: true,
		ReadBufferSize: 512, WriteBufferSize: 2048,
	})
	w.t.Cleanup(func() { client.Close() })
	return client
}

type lockedRandom struct {
	mu sync.Mutex
	rand.Source
}

func (r *lockedRandom) Uint64() uint64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.Source.Uint64()
}

// instance starts one more application instance.
func (w *world) instance(factory strategies.Factory) strategies.Strategy {
	w.redis.instances++
	random := rand.New(&lockedRandom{Source: rand.NewPCG(w.redis.instances, 1)})
	s := factory(strategies.Env{Redis: w.client(), Source: w.source, Clock: clock.Wall(), Rand: random})
	w.t.Cleanup(func() { w.must(s.(io.Closer).Close()) })
	synctest.Wait()
	return s
}

func (w *world) named(name string, opts ...strategies.Option) strategies.Strategy {
	w.t.Helper()
	factory, err := strategies.New(name, opts...)
	w.must(err)
	return w.instance(factory)
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
	w.redis.catchUp()
}

func (w *world) put(s strategies.Strategy, value string) {
	w.t.Helper()
	w.must(s.Put(w.t.Context(), "k", value))
}

// call is a call in progress.
type call struct {
	w      *world
	cancel context.CancelFunc
	done   chan struct{}
	value  string
	err    error
	took   time.Duration
}

// begin starts f, and returns once it has ended or is waiting.
func (w *world) begin(f func(context.Context) (string, error)) *call {
	ctx, cancel := context.WithCancel(w.t.Context())
	c := &call{w: w, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		start := time.Now()
		c.value, c.err = f(ctx)
		c.took = time.Since(start)
	}()
	synctest.Wait()
	return c
}

func (w *world) beginGet(s strategies.Strategy) *call {
	return w.begin(func(ctx context.Context) (string, error) { return s.Get(ctx, "k") })
}

func (w *world) beginPut(s strategies.Strategy, value string) *call {
	return w.begin(func(ctx context.Context) (string, error) { return "", s.Put(ctx, "k", value) })
}

func (c *call) want(value string, err error) *call {
	c.w.t.Helper()
	<-c.done
	if c.value != value || !errors.Is(c.err, err) {
		c.w.t.Errorf("got %q, %v; want %q, %v", c.value, c.err, value, err)
	}
	return c
}

func (c *call) after(d time.Duration) {
	c.w.t.Helper()
	if c.took != d {
		c.w.t.Errorf("the call took %v of virtual time, want %v", c.took, d)
	}
}

func (w *world) wantGet(s strategies.Strategy, value string) {
	w.t.Helper()
	w.beginGet(s).want(value, nil)
}

func (w *world) wantErr(s strategies.Strategy, err error) {
	w.t.Helper()
	w.beginGet(s).want("", err)
}

func (w *world) wantLoads(n int) {
	w.t.Helper()
	if loads := int(w.source.loads.Load()); loads != n {
		w.t.Errorf("%d loads, want %d", loads, n)
	}
}

// wantCommands checks the commands that ran since it was last called.
func (w *world) wantCommands(want ...string) {
	w.t.Helper()
	if got := w.redis.takeLog(); !slices.Equal(got, want) {
		w.t.Errorf("Redis ran\n\t%s\nwant\n\t%s", strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
}

func (w *world) wantKeys(want ...string) {
	w.t.Helper()
	w.redis.catchUp()
	if got := w.redis.Keys(); !slices.Equal(got, want) {
		w.t.Errorf("Redis holds %q, want %q", got, want)
	}
}
