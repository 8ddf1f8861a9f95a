package acceptance

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

// Each subject here has a flaw that a careless reduction would hide.

var twoKeys = schedule.Scenario{Instances: 1, Readers: 2, Keys: 2, Untimed: true}

// fill loads a key and caches it, for a TTL that is asked for afterwards.
func (a aside) fill(ctx context.Context, key string, ttl func() time.Duration) (string, error) {
	row, err := a.db.Load(ctx, key)
	return row.Value, errors.Join(err, a.rdb.Set(ctx, key, row.Value, ttl()).Err())
}

// ageing keeps a copy in memory for 60 ms.
type ageing struct {
	aside
	now   func() time.Time
	value string
	at    time.Time
}

func (a *ageing) Get(ctx context.Context, key string) (string, error) {
	if a.rdb.Ping(ctx); a.value != "" && a.now().Sub(a.at) < 60*time.Millisecond {
		return a.value, nil
	}
	row, err := a.db.Load(ctx, key)
	a.value, a.at = row.Value, a.now()
	return row.Value, err
}

func TestSubtleAgeOfMemory(t *testing.T) {
	t.Parallel()
	late := breaks(schedule.Scenario{Readers: 1, Warm: true, NoProbe: true}, properties.BoundedLoads(0))
	expect(t, func(env strategies.Env) strategies.Strategy { return &ageing{aside: asideOf(env), now: time.Now} }, late)
	expect(t, func(env strategies.Env) strategies.Strategy { return &ageing{aside: asideOf(env), now: env.Clock.Now} }, late)
}

// keepsSlowLoads gives no TTL to a row that was slow to load.
type keepsSlowLoads struct {
	aside
	now func() time.Time
}

func (k keepsSlowLoads) Get(ctx context.Context, key string) (string, error) {
	began := k.now()
	return k.fill(ctx, key, func() time.Duration {
		if k.now().Sub(began) > 30*time.Millisecond {
			return 0
		}
		return time.Minute
	})
}

//go:noinline
func withClock(now func() time.Time) strategies.Factory {
	return func(env strategies.Env) strategies.Strategy { return keepsSlowLoads{asideOf(env), now} }
}

func TestSubtleInjectedClock(t *testing.T) {
	t.Parallel()
	expect(t, withClock(time.Now), breaks(alone, properties.KeysExpire()))
}

// wholeSeconds sets a TTL of 0, and so none, if its load crosses a second.
type wholeSeconds struct{ aside }

func (w wholeSeconds) Get(ctx context.Context, key string) (string, error) {
	expires := time.Now().Unix() + 1
	return w.fill(ctx, key, func() time.Duration { return time.Duration(expires-time.Now().Unix()) * time.Second })
}

// dividedSeconds does so with the division written out.
type dividedSeconds struct{ aside }

func (d dividedSeconds) Get(ctx context.Context, key string) (string, error) {
	seconds := func() time.Duration { return time.Duration(time.Now().UnixNano()) / time.Second }
	expires := seconds() + 1
	return d.fill(ctx, key, func() time.Duration { return (expires - seconds()) * time.Second })
}

func TestSubtleFractionOfASecond(t *testing.T) {
	t.Parallel()
	crosses := breaks(schedule.Scenario{Readers: 1, Window: 990 * time.Millisecond}, properties.KeysExpire())
	expect(t, func(env strategies.Env) strategies.Strategy { return wholeSeconds{asideOf(env)} }, crosses)
	expect(t, func(env strategies.Env) strategies.Strategy { return dividedSeconds{asideOf(env)} }, crosses)
}

// loserPins keeps a key for ten years if another reader has filled it first.
type loserPins struct{ aside }

func (l loserPins) Get(ctx context.Context, key string) (string, error) {
	if value, err := l.rdb.Get(ctx, key).Result(); !errors.Is(err, redis.Nil) {
		return value, err
	}
	row, err := l.db.Load(ctx, key)
	if !l.rdb.SetNX(ctx, key, row.Value, time.Hour).Val() {
		l.rdb.Expire(ctx, key, 10*365*24*time.Hour)
	}
	return row.Value, err
}

func TestSubtleLongTTL(t *testing.T) {
	t.Parallel()
	expect(t, func(env strategies.Env) strategies.Strategy { return loserPins{asideOf(env)} },
		breaks(schedule.Scenario{Readers: 2}, properties.KeysExpire()))
}

// appends shares the spare capacity of a slice among its calls.
type appends struct {
	aside
	prefix []string
}

func (a appends) Get(ctx context.Context, key string) (string, error) {
	parts := append(a.prefix, key)
	a.rdb.Ping(ctx)
	return a.aside.Get(ctx, parts[1])
}

// pools uses a buffer after putting it back.
type pools struct {
	aside
	pool *sync.Pool
}

func (p pools) Get(ctx context.Context, key string) (string, error) {
	buffer, ok := p.pool.Get().(*bytes.Buffer)
	if !ok {
		buffer = new(bytes.Buffer)
	}
	buffer.Reset()
	buffer.WriteString(key)
	p.pool.Put(buffer)
	p.rdb.Ping(ctx)
	return p.aside.Get(ctx, buffer.String())
}

func TestSubtleSharedBuffers(t *testing.T) {
	t.Parallel()
	leaks := breaks(twoKeys, properties.Isolation())
	expect(t, func(env strategies.Env) strategies.Strategy { return appends{asideOf(env), make([]string, 1, 4)} }, leaks)
	expect(t, func(env strategies.Env) strategies.Strategy { return pools{asideOf(env), new(sync.Pool)} }, leaks)
}

// breaker never closes again.
type breaker struct{ cause error }

func (b *breaker) Allow() error { return b.cause }

func (b *breaker) ReportResult(err error) {
	if _, replied := errors.AsType[redis.Error](err); err != nil && !replied {
		b.cause = errors.New("the breaker is open")
	}
}

// watching needs a second connection while it holds one.
type watching struct{ aside }

func (w watching) Get(ctx context.Context, key string) (value string, err error) {
	err = w.rdb.Watch(ctx, func(*redis.Tx) error { value, err = w.aside.Get(ctx, key); return err }, "guard")
	return value, err
}

func connect(env strategies.Env, options redis.Options) aside {
	options.Addr, options.Dialer, options.Protocol, options.MaxRetries = "127.0.0.1:6379", env.Dialer, 2, -1
	return aside{redis.NewClient(&options), env.Source}
}

func TestSubtleStateInOwnClient(t *testing.T) {
	t.Parallel()
	expect(t, func(env strategies.Env) strategies.Strategy {
		return connect(env, redis.Options{Limiter: new(breaker)})
	},
		breaks(schedule.Scenario{Readers: 1, Untimed: true, Faults: schedule.Faults{LostReply: 1}}, properties.Recovers()))
	expect(t, func(env strategies.Env) strategies.Strategy {
		return watching{connect(env, redis.Options{PoolSize: 2})}
	},
		breaks(together, properties.BoundedWait(time.Second)))
}

// persistsLater drops a key's TTL when the call's context ends.
type persistsLater struct{ aside }

func (p persistsLater) Get(ctx context.Context, key string) (string, error) {
	context.AfterFunc(ctx, func() { p.rdb.Persist(context.Background(), key) })
	return p.aside.Get(ctx, key)
}

func TestSubtleWorkAfterTheContextEnds(t *testing.T) {
	t.Parallel()
	expect(t, func(env strategies.Env) strategies.Strategy { return persistsLater{asideOf(env)} },
		breaks(schedule.Scenario{Readers: 1, CallDeadline: time.Second}, properties.KeysExpire()))
}

// greatestWins takes the text of a value for its version.
type greatestWins struct{ aside }

func (g greatestWins) Put(ctx context.Context, key, value string) error {
	_, err := g.db.Store(ctx, key, value)
	const script = `if (redis.call('GET', KEYS[1]) or '') < ARGV[1] then redis.call('SET', KEYS[1], ARGV[1], 'EX', 60) end return 0`
	return errors.Join(err, g.rdb.Eval(ctx, script, []string{key}, value).Err())
}

func TestSubtleOrderOfValues(t *testing.T) {
	t.Parallel()
	expect(t, func(env strategies.Env) strategies.Strategy { return greatestWins{asideOf(env)} },
		breaks(schedule.Scenario{Writers: 3}, properties.Converges()))
}

// generation loads again if a write has replaced its marker meanwhile, with an equal one.
type generation struct {
	aside
	current func() *int
	replace func()
}

func (g generation) Get(ctx context.Context, key string) (string, error) {
	for {
		began := g.current()
		if row, err := g.db.Load(ctx, key); began == g.current() {
			return row.Value, err
		}
	}
}

func (g generation) Put(ctx context.Context, key, value string) error {
	defer g.replace()
	return g.aside.Put(ctx, key, value)
}

// broadcast tells loads of a write by closing a channel and making another.
type broadcast struct {
	aside
	written chan struct{}
}

func (b *broadcast) Get(ctx context.Context, key string) (string, error) {
	for {
		written := b.written
		row, err := b.db.Load(ctx, key)
		select {
		case <-written:
		default:
			return row.Value, err
		}
	}
}

func (b *broadcast) Put(ctx context.Context, key, value string) error {
	err := b.aside.Put(ctx, key, value)
	close(b.written)
	b.written = make(chan struct{})
	return err
}

func TestSubtleReplacementByAnEqual(t *testing.T) {
	t.Parallel()
	reloads := breaks(schedule.Scenario{Instances: 1, Readers: 1, Writers: 1}, properties.BoundedLoads(1))
	expect(t, func(env strategies.Env) strategies.Strategy { return &broadcast{asideOf(env), make(chan struct{})} }, reloads)
	expect(t, func(env strategies.Env) strategies.Strategy {
		marker := &new([4]int)[0]
		return generation{asideOf(env), func() *int { return marker }, func() { marker = &new([4]int)[0] }}
	}, reloads)
}

// forgetful drops its map on a write, and cannot answer without one.
type forgetful struct {
	aside
	local map[string]string
}

func (f *forgetful) Get(ctx context.Context, key string) (string, error) {
	if f.local == nil {
		return "", errors.New("not ready")
	}
	return f.aside.Get(ctx, key)
}

func (f *forgetful) Put(ctx context.Context, key, value string) error {
	f.local = nil
	return f.aside.Put(ctx, key, value)
}

func TestSubtleNilMap(t *testing.T) {
	t.Parallel()
	expect(t, func(env strategies.Env) strategies.Strategy { return &forgetful{asideOf(env), map[string]string{}} },
		breaks(cold, properties.Recovers()))
}

// closesOnError closes its client after a failure, and never makes another.
type closesOnError struct{ aside }

func (c closesOnError) Get(ctx context.Context, key string) (string, error) {
	value, err := c.aside.Get(ctx, key)
	if err != nil {
		err = errors.Join(err, c.rdb.Close())
	}
	return value, err
}

func TestSubtleClosedClient(t *testing.T) {
	t.Parallel()
	expect(t, func(env strategies.Env) strategies.Strategy { return closesOnError{asideOf(env)} },
		breaks(schedule.Scenario{Readers: 1, Untimed: true, Faults: schedule.Faults{Outage: 1}}, properties.Recovers()))
}

// pinsWhenLow reads a long TTL only once it has become short.
type pinsWhenLow struct{ aside }

func (p pinsWhenLow) Get(ctx context.Context, key string) (string, error) {
	leads := p.rdb.SetNX(ctx, "lease", 1, 35*time.Second).Val()
	row, err := p.db.Load(ctx, key)
	if ctx := context.WithoutCancel(ctx); leads {
		go func() {
			if time.Sleep(6 * time.Second); p.rdb.PTTL(ctx, "lease").Val() < 29*time.Second {
				p.rdb.Persist(ctx, "lease")
			}
		}()
	}
	return row.Value, err
}

func TestSubtleTTLThatIsReadLate(t *testing.T) {
	t.Parallel()
	expect(t, func(env strategies.Env) strategies.Strategy { return pinsWhenLow{asideOf(env)} }, breaks(alone, properties.KeysExpire()))
}

// retrying tries a failed command once more, and tells its call so.
type retrying struct{}

type degraded struct{}

func (retrying) DialHook(next redis.DialHook) redis.DialHook { return next }

func (retrying) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (retrying) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		err := next(ctx, cmd)
		if _, answered := errors.AsType[redis.Error](err); err == nil || answered {
			return err
		}
		if ttl, ok := ctx.Value(degraded{}).(*time.Duration); ok && cmd.Name() == "get" {
			*ttl = 0
		}
		cmd.SetErr(nil)
		return next(ctx, cmd)
	}
}

// degrading keeps a row for ever if Redis has seemed unwell.
type degrading struct{ aside }

func (d degrading) Get(ctx context.Context, key string) (string, error) {
	ttl := time.Minute
	ctx = context.WithValue(ctx, degraded{}, &ttl)
	if value, err := d.rdb.Get(ctx, key).Result(); !errors.Is(err, redis.Nil) {
		return value, err
	}
	return d.fill(ctx, key, func() time.Duration { return ttl })
}

func TestSubtleRetryInAHook(t *testing.T) {
	t.Parallel()
	expect(t, func(env strategies.Env) strategies.Strategy {
		env.Redis.AddHook(retrying{})
		return degrading{asideOf(env)}
	}, breaks(schedule.Scenario{Readers: 1, FaultLimit: 200 * time.Millisecond, Faults: schedule.Faults{Outage: 1}}, properties.KeysExpire()))
}
