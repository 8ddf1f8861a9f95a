package strategies

import (
	"context"
	"errors"
	"sync"
)

// SingleFlight loads a key once per instance: the leader reads Redis again and loads, and waiters
// share its result or error. So they fail when the leader is cancelled, and a read that joins after
// a write gets the row from before it. It fills as [Naive] does.
func SingleFlight(opts ...Option) Factory { return must(singleFlight, opts) }

func singleFlight() protocol { return inFlights(naive()) }

// FlightLock is [SingleFlight] in front of [RedisLock], so one caller per instance contends for the
// lock. It has the flaws of both.
func FlightLock(opts ...Option) Factory { return must(flightLock, opts) }

func flightLock() protocol { return inFlights(redisLock()) }

func inFlights(p protocol) protocol {
	p.miss = &flights{lead: lookAgain{p.miss}}
	return p
}

// lookAgain reads Redis once more, since another caller may have filled it since the miss.
type lookAgain struct{ otherwise missPath }

func (l lookAgain) onMiss(ctx context.Context, c *cache, k key) (entry, error) {
	if e, found, err := c.cachedRow(ctx, k, c.redis.Get(ctx, k.cached)); found || err != nil {
		return e, err
	}
	return l.otherwise.onMiss(ctx, c, k)
}

// flights lets one caller per key take the lead path, while the rest wait for its outcome.
type flights struct {
	lead missPath

	mu     sync.Mutex
	flying map[string]*flight
}

type flight struct {
	done chan struct{} // closed once the fields below are final
	row  entry
	err  error
}

var errLeaderPanicked = errors.New("the caller that was loading the key panicked")

func (fs *flights) onMiss(ctx context.Context, c *cache, k key) (entry, error) {
	f, leads := fs.join(k)
	if !leads {
		return f.wait(ctx)
	}
	defer fs.land(k, f)
	f.row, f.err = fs.lead.onMiss(ctx, c, k)
	return f.row, f.err
}

func (fs *flights) join(k key) (f *flight, leads bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if f := fs.flying[k.cached]; f != nil {
		return f, false
	}
	f = &flight{done: make(chan struct{}), err: errLeaderPanicked}
	insert(&fs.flying, k.cached, f)
	return f, true
}

func (fs *flights) land(k key, f *flight) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	discard(&fs.flying, k.cached)
	close(f.done)
}

func (f *flight) wait(ctx context.Context) (entry, error) {
	select {
	case <-f.done:
	case <-ctx.Done():
	}
	// Prefer the context when both are ready, so that the outcome is repeatable.
	if err := ctx.Err(); err != nil {
		return entry{}, err
	}
	return f.row, f.err
}
