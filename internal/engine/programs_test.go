package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/singleflight"
	"pgregory.net/rapid"

	"github.com/cachecheck/cachecheck/clock"
	"github.com/cachecheck/cachecheck/strategies"
)

// program is a generated strategy: the steps of its Get and of its Put, most of them senseless.
type program struct{ Get, Put []string }

func programs() *rapid.Generator[*program] {
	either := []string{
		"lock", "unlock", "release", "fill", "fill briefly", "fill if held", "sleep", "count", "detach", "limit", "limit",
		"linger", "try to delete", "replace marker", "stamp",
	}
	reads := slices.Concat(either, []string{
		"hit", "hit", "hit", "lock", "load", "load", "fill", "poll", "poll", "spin", "give up",
		"check ttl", "jitter", "remember", "recall", "fly", "check clock", "check marker", "check stamp",
	})
	writes := slices.Concat(either, []string{"store", "store", "store", "delete", "delete", "delete", "forget"})
	return rapid.Custom(func(t *rapid.T) *program {
		p := &program{
			rapid.SliceOfN(rapid.SampledFrom(reads), 1, 5).Draw(t, "get"),
			rapid.SliceOfN(rapid.SampledFrom(writes), 1, 3).Draw(t, "put"),
		}
		if rapid.Bool().Draw(t, "aside") {
			p.Get = slices.Concat([]string{"hit"}, p.Get[1:], []string{"load", "fill"})
		}
		return p
	})
}

func (p *program) factory() strategies.Factory {
	// The engine looks at a factory's source, so the code that reads the clock has a factory of its own.
	if slices.Contains(p.Get, "check clock") {
		return func(env strategies.Env) strategies.Strategy { return newInterpreter(p, env, stopwatch{}) }
	}
	return func(env strategies.Env) strategies.Strategy { return newInterpreter(p, env, nil) }
}

type watch interface{ start() func() time.Duration }

type stopwatch struct{}

func (stopwatch) start() func() time.Duration {
	began := time.Now()
	return func() time.Duration { return time.Since(began) }
}

type interpreter struct {
	*program
	redis  *redis.Client
	source strategies.Source
	clock  clock.Clock
	rand   *rand.Rand
	watch  watch

	flights singleflight.Group
	mu      sync.Mutex
	memo    string
	marker  *[4]int
	stamp   time.Time
}

func newInterpreter(p *program, env strategies.Env, w watch) *interpreter {
	return &interpreter{program: p, redis: env.Redis, source: env.Source, clock: env.Clock, rand: env.Rand, watch: w, marker: new([4]int)}
}

// call is the local variables of one Get or Put.
type call struct {
	*interpreter
	key, toStore  string
	value, token  string
	held, skips   bool
	ttl           time.Duration
	elapsed       func() time.Duration
	markerAtStart *[4]int
}

func (in *interpreter) Get(ctx context.Context, key string) (string, error) {
	c := call{interpreter: in, key: key, ttl: 40 * time.Second, markerAtStart: in.marker}
	if in.watch != nil {
		c.elapsed = in.watch.start()
	}
	return c.run(ctx, in.program.Get)
}

func (in *interpreter) Put(ctx context.Context, key, value string) error {
	_, err := call{interpreter: in, key: key, toStore: value, ttl: 40 * time.Second}.run(ctx, in.program.Put)
	return err
}

var errDone, errGaveUp = errors.New("done"), errors.New("gave up")

func (c call) run(ctx context.Context, steps []string) (string, error) {
	for i, step := range steps {
		if c.skips {
			c.skips = false
			continue
		}
		switch rest := steps[i+1:]; step {
		case "limit":
			limited, cancel := context.WithTimeout(ctx, 35*time.Millisecond)
			defer cancel()
			return c.run(limited, rest)
		case "fly":
			value, err, _ := c.flights.Do(fmt.Sprint(c.key, i), func() (any, error) { return c.run(ctx, rest) })
			return value.(string), err
		case "detach", "linger":
			value, err := c.run(ctx, nil)
			if step == "detach" {
				ctx = context.WithoutCancel(ctx)
			}
			if c.value = value; err == nil {
				go c.run(ctx, rest) //nolint:errcheck // nobody waits for it
			}
			return value, err
		}
		if err := c.step(ctx, step); errors.Is(err, errDone) {
			return c.value, nil
		} else if err != nil {
			return "", err
		}
	}
	switch {
	case c.value != "":
		return c.value, nil
	case c.toStore != "":
		return c.toStore, c.step(ctx, "store")
	}
	err := c.step(ctx, "load")
	return c.value, err
}

func (c *call) step(ctx context.Context, step string) (err error) {
	lock := c.key + ":lock"
	switch step {
	case "hit":
		if value, err := c.redis.Get(ctx, c.key).Result(); err == nil {
			c.value = value
			return errDone
		} else if !errors.Is(err, redis.Nil) {
			return err
		}
	case "load":
		row, err := c.source.Load(ctx, c.key)
		c.value = row.Value
		return err
	case "store":
		if c.value == "" {
			c.value = c.toStore
			_, err = c.source.Store(ctx, c.key, c.toStore)
		}
	case "lock":
		c.token = fmt.Sprintf("t%016x", c.rand.Uint64())
		c.held, err = c.redis.SetNX(ctx, lock, c.token, 70*time.Millisecond).Result()
	case "poll":
		for n := 0; n < 3 && !c.held && err == nil; n++ {
			if err = c.step(ctx, "sleep"); err == nil {
				err = c.step(ctx, "hit")
			}
		}
	case "spin":
		for n := 0; n < 3 && !c.held && err == nil; n++ {
			if err = errors.Join(c.step(ctx, "hit"), c.step(ctx, "lock")); err == nil && !c.held {
				err = c.step(ctx, "sleep")
			}
		}
	case "give up":
		if c.token != "" && !c.held {
			return errGaveUp
		}
	case "unlock":
		return c.redis.Del(ctx, lock).Err()
	case "release":
		return c.ifHeld(ctx, `redis.call('DEL', KEYS[1])`)
	case "delete":
		return c.redis.Del(ctx, c.key).Err()
	case "try to delete":
		c.redis.Del(ctx, c.key)
	case "replace marker":
		c.marker = new([4]int)
	case "check marker":
		c.skips = c.marker != c.markerAtStart
	case "stamp":
		c.stamp = c.clock.Now()
	case "check stamp":
		c.skips = c.clock.Now().Sub(c.stamp) < 40*time.Millisecond
	case "sleep":
		return c.clock.Sleep(ctx, 30*time.Millisecond)
	case "count":
		n, err := c.redis.Incr(ctx, "n").Result()
		c.skips = n%2 == 0
		return err
	case "check ttl":
		left, err := c.redis.PTTL(ctx, c.key).Result()
		c.skips = left > c.ttl-20*time.Millisecond
		return err
	case "check clock":
		c.skips = c.elapsed() > 20*time.Millisecond
	case "jitter":
		c.ttl += time.Duration(1+c.rand.IntN(1000)) * time.Minute
	default:
		return c.useValue(ctx, step)
	}
	return err
}

func (c *call) useValue(ctx context.Context, step string) error {
	switch {
	case step == "remember", step == "recall", step == "forget":
		c.mu.Lock()
		defer c.mu.Unlock()
		if step == "recall" && c.memo != "" {
			c.value = c.memo
			return errDone
		} else if c.memo = ""; step == "remember" {
			c.memo = c.value
		}
	case c.value == "":
	case step == "fill":
		return c.redis.Set(ctx, c.key, c.value, c.ttl).Err()
	case step == "fill briefly":
		return c.redis.Set(ctx, c.key, c.value, 45*time.Millisecond).Err()
	case step == "fill if held":
		return c.ifHeld(ctx, `redis.call('SET', KEYS[2], ARGV[2], 'EX', 31)`)
	}
	return nil
}

func (c *call) ifHeld(ctx context.Context, action string) error {
	script := `if redis.call('GET', KEYS[1]) == ARGV[1] then ` + action + ` end return 0`
	return c.redis.Eval(ctx, script, []string{c.key + ":lock", c.key}, c.token, c.value).Err()
}
