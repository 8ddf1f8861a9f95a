package strategies

import (
	"context"
	"time"
)

// CacheLock takes one lock for the whole cache, as Spring's locking cache writer does. Waiters try
// again every 50 ms, and the holder reads again before it loads. A cold key is loaded once, but a
// slow load delays every other key, and without [WithLockTTL] a crash blocks all misses for good.
func CacheLock(opts ...Option) Factory { return must(cacheLock, opts) }

func cacheLock() protocol {
	p := naive()
	p.miss = wholeCacheLock{}
	p.polling = polling{interval: 50 * time.Millisecond, total: forever}
	return p
}

// Mutex locks each key for 5 s with SET NX of a constant, and releases it with DEL. Followers poll
// 10 times, 100 ms apart, and then load without filling. It thins a stampede, but the winner does
// not read again, so it may load what was just cached; and a slow holder deletes the next one's lock.
func Mutex(opts ...Option) Factory { return must(mutex, opts) }

func mutex() protocol {
	p := naive()
	p.miss = keyLock{anonymous: true, leader: justReload{}, timedOut: loadOnly{}}
	p.lockTTL = 5 * time.Second
	p.polling = polling{interval: 100 * time.Millisecond, total: time.Second}
	return p
}

// TokenLock is [Mutex] with a random token that the release compares, and polls 50 ms apart. Nobody
// releases another's lock, but the winner still does not read again, and its fill is unguarded.
func TokenLock(opts ...Option) Factory { return must(tokenLock, opts) }

func tokenLock() protocol {
	p := mutex()
	p.miss = keyLock{leader: justReload{}, timedOut: loadOnly{}}
	p.polling = polling{interval: 50 * time.Millisecond, total: 500 * time.Millisecond}
	return p
}

// RedisLock takes a token lock for 2 s, and the winner reads again. Followers poll every 10 ms for
// 2 s, and then load and fill. A cold key is loaded once, unless the leader dies or is slow: then
// every follower loads. A write during a load leaves the old row cached.
func RedisLock(opts ...Option) Factory { return must(redisLock, opts) }

func redisLock() protocol {
	p := naive()
	p.miss = keyLock{leader: lookAgain{justReload{}}, timedOut: justReload{}}
	p.lockTTL = 2 * time.Second
	p.polling = polling{interval: 10 * time.Millisecond, total: 2 * time.Second}
	return p
}

// Lease takes a token lock for 5 s, and the winner reads again. Followers poll every 20 ms for
// 350 ms, and then return [ErrBusy]. Values live 60 to 75 s. Only a lock's winner ever loads, but
// its fill is unguarded: it caches the row from before a write, and after a pause, over a newer one.
func Lease(opts ...Option) Factory { return must(lease, opts) }

func lease() protocol {
	p := naive()
	p.miss = keyLock{leader: lookAgain{justReload{}}, timedOut: busy{}}
	p.lockTTL = 5 * time.Second
	p.polling = polling{interval: 20 * time.Millisecond, total: 350 * time.Millisecond}
	p.jitter = jitter{most: 15 * time.Second}
	return p
}

// keyLock lets the winner of a key's lock lead, while the rest poll for its value.
type keyLock struct {
	anonymous bool // the lock holds a constant instead of a token
	leader    missPath
	timedOut  missPath // for a follower whose polls found nothing
}

func (kl keyLock) onMiss(ctx context.Context, c *cache, k key) (entry, error) {
	l := lock{name: k.lock(), token: anyHolder}
	if !kl.anonymous {
		l.token = c.newToken()
	}
	won, err := l.acquire(ctx, c)
	if err != nil {
		return entry{}, err
	}
	c.observeLock(won)
	if won {
		return l.lead(ctx, c, k, kl.leader)
	}
	for d := range c.polling.sleeps() {
		if err := c.sleep(ctx, d); err != nil {
			return entry{}, err
		}
		if e, found, err := c.cachedRow(ctx, k, c.redis.Get(ctx, k.cached)); found || err != nil {
			return e, err
		}
	}
	c.observe(FollowerTimeout, 0)
	return kl.timedOut.onMiss(ctx, c, k)
}

// wholeCacheLock makes the misses of all keys take turns.
type wholeCacheLock struct{}

func (wholeCacheLock) onMiss(ctx context.Context, c *cache, k key) (entry, error) {
	l := lock{name: key{cached: c.prefix + "*"}.lock(), token: anyHolder}
	tries := c.polling
	tries.atOnce = 1
	for d := range tries.sleeps() {
		if err := c.sleep(ctx, d); err != nil {
			return entry{}, err
		}
		won, err := l.acquire(ctx, c)
		if err != nil {
			return entry{}, err
		}
		if won || d == 0 {
			c.observeLock(won)
		}
		if won {
			return l.lead(ctx, c, k, lookAgain{justReload{}})
		}
	}
	c.observe(FollowerTimeout, 0)
	return entry{}, ErrBusy
}

type loadOnly struct{}

func (loadOnly) onMiss(ctx context.Context, c *cache, k key) (entry, error) { return c.load(ctx, k) }

type busy struct{}

func (busy) onMiss(context.Context, *cache, key) (entry, error) { return entry{}, ErrBusy }
