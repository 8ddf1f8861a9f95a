package strategies

import (
	"context"
	"math"
	"time"
)

// RefreshAhead treats a miss as [SingleFlight] does. A hit with under 5 s left starts one background
// reload per instance, so a busy key never expires. A reload that a write overtakes caches the old
// row for a whole TTL.
func RefreshAhead(opts ...Option) Factory { return must(refreshAhead, opts) }

func refreshAhead() protocol {
	p := singleFlight()
	p.hit, p.refreshBelow = &nearExpiry{}, 5*time.Second
	return p
}

// WithRefreshWindow sets how little time a value must have left for [RefreshAhead] to reload it.
func WithRefreshWindow(d time.Duration) Option {
	return func(c *config) error {
		c.refreshBelow = d
		return span("the refresh window", d)
	}
}

// LogicalExpiry keeps a soft expiry of 10 min inside a value that lives 15 min. Past it, readers get
// the old value while the winner of a [Mutex] lock reloads in the background. No reader of a warm key
// waits, but a cold key is [Naive], a write can overtake the reload, and it trusts instances' clocks.
func LogicalExpiry(opts ...Option) Factory { return must(logicalExpiry, opts) }

func logicalExpiry() protocol {
	p := naive()
	p.hit = pastSoftExpiry{}
	p.ttl, p.softTTL, p.lockTTL = 15*time.Minute, 10*time.Minute, 5*time.Second
	return p
}

// WithSoftTTL sets the age at which [LogicalExpiry] reloads a value. It must be below the TTL.
func WithSoftTTL(ttl time.Duration) Option {
	return func(c *config) error {
		c.softTTL = ttl
		return span("the soft TTL", ttl)
	}
}

// EarlyRefresh is XFetch: a reader reloads when -loadTime * beta * ln(rand) reaches the time that
// the value has left. That makes a stampede at expiry unlikely, not impossible; otherwise it is
// [Naive].
func EarlyRefresh(opts ...Option) Factory { return must(earlyRefresh, opts) }

func earlyRefresh() protocol {
	p := naive()
	p.hit, p.beta = xfetch{}, 1
	return p
}

// WithBeta sets how eagerly [EarlyRefresh] reloads. The default is 1, and more is earlier.
func WithBeta(beta float64) Option {
	return func(c *config) error {
		c.beta = beta
		return within("beta", beta, 1e-6, 1e6)
	}
}

// refresh reloads a row that is still cached.
type refresh struct{}

func (refresh) onMiss(ctx context.Context, c *cache, k key) (entry, error) {
	e, err := c.fill.reload(ctx, c, k)
	if err == nil && !c.cacheable(e) { // the row is gone, and nothing replaced the cached one
		err = c.unlessTolerated(fromRedis(ctx, c.redis.Del(ctx, k.cached).Err()))
	}
	if err != nil {
		c.observe(RefreshFailed, 0)
	} else {
		c.observe(RefreshDone, 0)
	}
	return e, err
}

type nearExpiry struct{ refreshes flights }

func (n *nearExpiry) onHit(ctx context.Context, c *cache, k key, cached entry) (entry, error) {
	if cached.absent && c.negativeTTL <= c.refreshBelow { // every hit would reload it
		return cached, nil
	}
	left, err := c.remaining(ctx, k)
	if err != nil || left >= c.refreshBelow {
		return cached, err
	}
	f, leads := n.refreshes.join(k)
	if leads && !c.jobs.start(ctx, func(ctx context.Context) {
		defer n.refreshes.land(k, f)
		_, _ = refresh{}.onMiss(ctx, c, k) // the observer hears of a failure
	}) {
		n.refreshes.land(k, f)
	}
	return cached, nil
}

type pastSoftExpiry struct{}

func (pastSoftExpiry) onHit(ctx context.Context, c *cache, k key, cached entry) (entry, error) {
	if c.clock.Now().UnixMilli() < cached.softExpiry {
		return cached, nil
	}
	l := lock{name: k.lock(), token: anyHolder}
	won, err := l.acquire(ctx, c)
	if err != nil {
		return cached, c.unlessTolerated(err)
	}
	c.observeLock(won)
	if won && !c.jobs.start(ctx, func(ctx context.Context) {
		_, _ = l.lead(ctx, c, k, refresh{}) // the observer hears of a failure
	}) {
		err = l.release(ctx, c)
	}
	return cached, c.unlessTolerated(err)
}

type xfetch struct{}

func (xfetch) onHit(ctx context.Context, c *cache, k key, cached entry) (entry, error) {
	left, err := c.remaining(ctx, k)
	if err != nil {
		return cached, err
	}
	if early := -float64(cached.loadTime) * c.beta * math.Log(1-c.rand.Float64()); early < float64(left) {
		return cached, nil
	}
	return refresh{}.onMiss(ctx, c, k)
}
