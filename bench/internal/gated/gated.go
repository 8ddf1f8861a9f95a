// Package gated is the test that one would write by hand for the lost-lock race: goroutines stop
// before each Redis command and source call, and rapid chooses which goes on. It is the baseline
// for random search.
package gated

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
	"pgregory.net/rapid"

	"github.com/cachecheck/cachecheck/strategies"
)

// ErrStale is a violation of no-stale-after-write.
var ErrStale = errors.New("a read returned a row older than a write that had returned")

// Bounds are the sizes of a schedule. Each caller has an instance of its own.
type Bounds struct{ Readers, Writers, LostLocks int }

// Rig keeps one server, and a connection for each caller, across schedules.
type Rig struct {
	factory strategies.Factory
	bounds  Bounds
	server  *miniredis.Miniredis
	callers []*caller
	// Only one goroutine runs at a time, so these need no lock.
	source source
	acked  int // the newest version whose write has returned
}

// Start starts miniredis on a loopback port, and connects to it.
func Start(ctx context.Context, factory strategies.Factory, bounds Bounds) (*Rig, error) {
	r := &Rig{factory: factory, bounds: bounds, server: miniredis.NewMiniRedis()}
	if err := r.server.StartAddr("127.0.0.1:0"); err != nil {
		return nil, err
	}
	for i := range bounds.Readers + bounds.Writers {
		c := newCaller(redis.NewClient(&redis.Options{Addr: r.server.Addr(), PoolSize: 1}), &r.source)
		c.reads = i < bounds.Readers
		r.callers = append(r.callers, c)
		// The handshake comes first, so that it is no step of a schedule.
		if err := c.client.Ping(ctx).Err(); err != nil {
			r.Close()
			return nil, err
		}
		c.client.AddHook(c)
	}
	return r, nil
}

// Close stops the server and its clients.
func (r *Rig) Close() {
	for _, c := range r.callers {
		_ = c.client.Close() // the server is going too
	}
	r.server.Close()
}

// Run draws one schedule from the seed, and runs it to its end on an empty cache.
func (r *Rig) Run(ctx context.Context, seed int) error {
	return rapid.Custom(func(t *rapid.T) error { return r.run(ctx, t) }).Example(seed)
}

func (r *Rig) run(ctx context.Context, t *rapid.T) error {
	r.server.FlushAll()
	r.source.values, r.acked = append(r.source.values[:0], "initial"), 0
	errs := make([]error, len(r.callers))
	var waiting []*caller
	for i, c := range r.callers {
		if c.start(func() { errs[i] = r.call(ctx, c, i) }) {
			waiting = append(waiting, c)
		}
	}
	for losable := r.bounds.LostLocks; len(waiting) > 0; {
		var locks []string
		if losable > 0 {
			locks = slices.DeleteFunc(r.server.Keys(), func(key string) bool { return !strings.Contains(key, "lock") })
		}
		i := rapid.IntRange(0, len(waiting)+len(locks)-1).Draw(t, "step")
		if i >= len(waiting) {
			r.server.Del(locks[i-len(waiting)])
			losable--
		} else if !waiting[i].step() {
			waiting = slices.Delete(waiting, i, i+1)
		}
	}
	return errors.Join(errs...)
}

func (r *Rig) call(ctx context.Context, c *caller, number int) error {
	strategy := r.factory(strategies.Env{Redis: c.client, Source: c})
	if !c.reads {
		value := strconv.Itoa(number)
		err := strategy.Put(ctx, "k", value)
		r.acked = max(r.acked, r.source.version(value))
		return err
	}
	// A read starts with its first command, which saves a step and is the hardest case.
	var floor int
	c.onFirstStep = func() { floor = r.acked }
	value, err := strategy.Get(ctx, "k")
	switch version := r.source.version(value); {
	case errors.Is(err, strategies.ErrBusy):
		return nil
	case err == nil && version < floor:
		return fmt.Errorf("%w: version %d after %d", ErrStale, version, floor)
	}
	return err
}
