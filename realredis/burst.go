package realredis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachecheck/cachecheck/internal/redisconn"
	"github.com/cachecheck/cachecheck/strategies"
)

const callDeadline = 15 * time.Second

// burst is one run.
type burst struct {
	BurstConfig
	*cluster
	arrivals arrivals
	loads    atomic.Int64
}

// call is the outcome of one caller's Get.
type call struct {
	took    time.Duration
	err     error
	crashed bool
}

// Burst releases callers together, in wall-clock time, and measures what they cost. It begins and
// ends with none of its keys in Redis. If the context ends, or Redis or the source fails, it cleans
// up and returns an error.
//
// On a machine too busy to start every caller within one load, the load waits for them.
func Burst(ctx context.Context, server *Server, factory strategies.Factory, config BurstConfig) (BurstResult, error) {
	if err := config.Validate(); err != nil {
		return BurstResult{}, err
	}
	var result BurstResult
	err := server.withCluster(ctx, factory, func(c *cluster) (err error) {
		result, err = (&burst{BurstConfig: config.withDefaults(), cluster: c}).run()
		return err
	})
	return result, err
}

func (b *burst) run() (BurstResult, error) {
	if b.Expired {
		if err := b.fillAndExpire(); err != nil {
			return BurstResult{}, err
		}
	}
	instances := make([]*instance, b.Instances)
	for i := range instances {
		in := b.newInstance(min(b.PoolSize, (b.Callers+b.Instances-1)/b.Instances))
		in.client.AddHook(&b.arrivals)
		if err := in.start(meteredSource{b.Source, b, in}); err != nil {
			return BurstResult{}, err
		}
		instances[i] = in
	}
	b.commands.Store(0)
	sourceWait := b.sourcePoolWait()
	result := summarize(b.release(instances))
	b.awaitBackgroundLoads()
	for _, in := range instances {
		result.RedisPoolWait += time.Duration(in.client.PoolStats().WaitDurationNs)
		in.stop()
	}
	result.Loads, result.Commands = int(b.loads.Load()), int(b.commands.Load())
	result.SourcePoolWait = b.sourcePoolWait() - sourceWait
	return result, nil
}

func (b *burst) fillAndExpire() error {
	source := b.Source
	if _, isStandIn := source.(standIn); isStandIn {
		source = standIn{}
	}
	if err := b.fill(source, b.Keys); err != nil {
		return err
	}
	return b.server.withConn(b.ctx, func(conn *redisconn.Conn) error {
		keys := ownKeys{conn, b.server.prefix}
		names, expires, err := keys.expiries()
		if err != nil {
			return err
		}
		var mortal []string
		for i, name := range names {
			if expires[i] != never {
				mortal = append(mortal, name)
			}
		}
		return keys.expire(mortal)
	})
}

func (b *burst) release(instances []*instance) []call {
	calls := make([]call, b.Callers)
	b.arrivals.expect(b.Callers)
	var ready, done sync.WaitGroup
	var released time.Time
	gate := make(chan struct{})
	for i := range calls {
		// Each key's callers are consecutive, so that they are on different instances.
		in, key := instances[i%len(instances)], b.Keys[i*len(b.Keys)/len(calls)]
		ready.Add(1)
		done.Go(func() {
			ctx, cancel := context.WithTimeout(asCaller(in.ctx), callDeadline)
			defer cancel()
			ready.Done()
			<-gate
			b.arrivals.arrive()
			err := read(ctx, in.strategy, key)
			calls[i] = call{time.Since(released), err, in.crashed.Load()}
		})
	}
	ready.Wait()
	b.down.Store(b.Inject == Outage)
	released = time.Now()
	close(gate)
	done.Wait()
	return calls
}

func (b *burst) sourcePoolWait() time.Duration {
	if pooled, ok := b.Source.(interface{ PoolWait() time.Duration }); ok {
		return pooled.PoolWait()
	}
	return 0
}

// read is a Get for which an absent row is a success.
func read(ctx context.Context, strategy strategies.Strategy, key string) error {
	if _, err := strategy.Get(ctx, key); !errors.Is(err, strategies.ErrNotFound) {
		return err
	}
	return nil
}

func summarize(calls []call) BurstResult {
	result := BurstResult{Crashed: len(calls)}
	calls = slices.DeleteFunc(calls, func(c call) bool { return c.crashed })
	result.Crashed -= len(calls)
	slices.SortFunc(calls, func(a, b call) int { return cmp.Compare(a.took, b.took) })
	for _, c := range calls {
		if c.err != nil {
			result.Errors++
			result.FirstError = cmp.Or(result.FirstError, c.err)
		}
	}
	// By nearest rank. A crash always leaves an instance, so there are calls.
	percentile := func(p int) time.Duration { return calls[(len(calls)*p+99)/100-1].took }
	result.P50, result.P95, result.P99, result.Elapsed = percentile(50), percentile(95), percentile(99), percentile(100)
	return result
}

// ExpirySpread has the strategy cache n keys at once, and returns how many of them Redis will expire
// in each second, from the first expiry to the last.
func ExpirySpread(ctx context.Context, server *Server, factory strategies.Factory, n int) ([]int, error) {
	var expires []int64
	err := server.withCluster(ctx, factory, func(c *cluster) error {
		if err := c.fill(standIn{}, Keys(n)); err != nil {
			return err
		}
		return server.withConn(ctx, func(conn *redisconn.Conn) (err error) {
			_, expires, err = ownKeys{conn, server.prefix}.expiries()
			return err
		})
	})
	expires = slices.DeleteFunc(expires, func(at int64) bool { return at < 0 })
	if err != nil || len(expires) == 0 {
		return nil, err
	}
	first := slices.Min(expires)
	span := (slices.Max(expires)-first)/1000 + 1
	if span > 24*60*60 {
		return nil, fmt.Errorf("the keys expire over %d seconds, too many to count one by one", span)
	}
	perSecond := make([]int, span)
	for _, at := range expires {
		perSecond[(at-first)/1000]++
	}
	return perSecond, nil
}
