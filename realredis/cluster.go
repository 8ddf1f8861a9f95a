package realredis

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
	"golang.org/x/sync/errgroup"

	"github.com/cachecheck/cachecheck/clock"
	"github.com/cachecheck/cachecheck/internal/confine"
	"github.com/cachecheck/cachecheck/strategies"
)

var errCrashed = errors.New("the instance crashed")

// cluster is a set of application instances that run in wall-clock time on one server.
type cluster struct {
	server  *Server
	factory strategies.Factory
	guard   *confine.Guard
	ctx     context.Context
	fail    context.CancelCauseFunc // ends the run with an error

	instances []*instance
	down      atomic.Bool  // an outage is on
	commands  atomic.Int64 // sent
	loading   atomic.Int64 // loads under way
}

// instance is one strategy with its own connections.
type instance struct {
	cluster  *cluster
	ctx      context.Context
	cancel   context.CancelFunc
	client   *redis.Client
	strategy strategies.Strategy
	crashed  atomic.Bool
	stop     func()
}

// withCluster calls run between two clean-ups, and returns the root cause of any failure.
func (s *Server) withCluster(ctx context.Context, factory strategies.Factory, run func(*cluster) error) error {
	if factory == nil {
		return errors.New("the strategy's factory is nil")
	}
	if err := s.Reset(); err != nil {
		return err
	}
	// A private server has no data to protect, so its scripts are spared the sandbox's cost.
	c := &cluster{server: s, factory: factory, guard: &confine.Guard{Prefix: s.prefix, TrustScripts: s.private != nil}}
	c.ctx, c.fail = context.WithCancelCause(ctx)
	defer c.fail(nil)
	err := run(c)
	for _, in := range c.instances {
		in.stop()
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("the burst was interrupted: %w", ctx.Err())
	} else if c.ctx.Err() != nil {
		err = context.Cause(c.ctx)
	}
	resetErr := s.Reset()
	if err != nil && s.private != nil {
		return err // its keys go with it
	}
	return errors.Join(err, resetErr)
}

func (c *cluster) newInstance(poolSize int) *instance {
	in := &instance{cluster: c}
	in.ctx, in.cancel = context.WithCancel(c.ctx)
	in.client = redis.NewClient(&redis.Options{
		Addr: "127.0.0.1:0", Dialer: in.dial, // Addr is never dialled, but a host name would be looked up
		PoolSize: poolSize, PoolTimeout: callDeadline, DisableIdentity: true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	})
	in.stop = sync.OnceFunc(func() {
		if closer, ok := in.strategy.(io.Closer); ok {
			_ = closer.Close()
		}
		in.cancel()
		_ = in.client.Close()
		in.crashed.Store(true) // cuts off any client that the strategy made itself
	})
	c.instances = append(c.instances, in)
	return in
}

// start opens the whole pool, so that no caller waits for a handshake, and builds the strategy.
func (in *instance) start(source strategies.Source) error {
	for range in.client.Options().PoolSize {
		conn := in.client.Conn()
		defer conn.Close()
		if err := conn.Ping(in.ctx).Err(); err != nil {
			return fmt.Errorf("open a connection to Redis: %w", err)
		}
	}
	in.strategy = in.cluster.factory(strategies.Env{
		Redis: in.client, Source: source, Clock: clock.Wall(), Rand: rand.New(sharedRandom{}), Dialer: in.dial,
	})
	if in.strategy == nil {
		return errors.New("the factory returned a nil strategy")
	}
	return nil
}

func (in *instance) crash() {
	in.crashed.Store(true)
	in.cancel()
}

// fill has an instance of its own read every key, so that the strategy caches them.
func (c *cluster) fill(source strategies.Source, keys []string) error {
	const atOnce = 16
	in := c.newInstance(atOnce)
	defer in.stop()
	if err := in.start(source); err != nil {
		return err
	}
	reads, ctx := errgroup.WithContext(in.ctx)
	reads.SetLimit(atOnce)
	for _, key := range keys {
		reads.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, callDeadline)
			defer cancel()
			return read(ctx, in.strategy, key)
		})
	}
	if err := reads.Wait(); err != nil {
		return fmt.Errorf("fill the cache: %w", err)
	}
	return nil
}

// sharedRandom is a source of random numbers that is safe for concurrent use.
type sharedRandom struct{}

func (sharedRandom) Uint64() uint64 { return rand.Uint64() }
