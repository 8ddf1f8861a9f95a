package strategies

import "time"

// Fenced is the strategy to use. A hit is one GET. A miss takes a lease, and may fill only while it
// still holds it. A write announces itself, which destroys the value and the lease and bars new
// leases; then it stores, invalidates again, and withdraws the announcement.
//
// A cold key is loaded once across the cluster. No read that starts after a successful Put returns
// an older row, and the cache converges, under any one pause, crash, outage, lost reply, late
// command, eviction, cancellation, source error or clock skew. The context's tenant and identity are
// part of the key.
//
// It goes stale if a failover undoes a write's commands, if loads come from a lagging replica, or if
// a write both loses its announcement and fails to invalidate. A load that outlasts the 3 s lease is
// returned but not cached: raise [WithLockTTL] for a slower source.
func Fenced(opts ...Option) Factory { return must(fenced, opts) }

func fenced() protocol {
	p := naive()
	p.miss, p.write = leasedLoad{}, announcedWrite{}
	p.lockTTL = 3 * time.Second
	p.polling = polling{interval: 50 * time.Millisecond, doublings: 4}
	p.announceTTL = 10 * time.Second
	p.writeWait = 50 * time.Millisecond
	p.byTenant = true
	p.byIdentity = true
	return p
}

// WithAnnouncementTTL sets how long a write in [Fenced] keeps its key out of the cache if the
// writer crashes or its store fails; 10 s by default. Keep it above the slowest store, and the same
// on every instance.
func WithAnnouncementTTL(ttl time.Duration) Option {
	return func(c *config) error {
		c.announceTTL = ttl
		return span("the announcement TTL", ttl)
	}
}

// WithWriteWait sets how long a reader in [Fenced] waits for a write to end before it loads without
// caching; 50 ms by default. More shields the source from slow writes, and 0 never waits.
func WithWriteWait(d time.Duration) Option {
	return func(c *config) error {
		c.writeWait = d
		return within("the write wait", d, 0, maxDuration)
	}
}
