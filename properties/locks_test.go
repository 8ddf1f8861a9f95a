package properties_test

import (
	"context"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/strategies"
)

func TestLocks(t *testing.T) {
	t.Parallel()
	paused := scenario{Readers: 2, Faults: faults{Pause: 1}}
	check{underLock(sound), scenario{Readers: 3}, "mutual-exclusion lock-ownership recovers keys-expire"}.holds(t, "sound")
	check{underLock(sound), paused, "lock-ownership"}.holds(t, "sound keeps ownership in a pause")
	check{underLock(sound), paused, "mutual-exclusion"}.breaks(t, "no lease excludes in a pause")
	check{underLock(releasesBlindly), paused, "lock-ownership"}.breaks(t, "release by DEL")
	check{underLock(extendsBlindly), paused, "lock-ownership"}.breaks(t, "extension by EXPIRE")
	check{underLock(extendsBySet), paused, "lock-ownership"}.breaks(t, "extension by SET XX")
}

type lockFlaw int

const (
	sound lockFlaw = iota
	expiresSeparately
	trustsRefusal   // believes a SET NX that the client sent twice
	abandonsAcquire // when cancelled, releases without waiting for its SET NX
	releasesBlindly
	extendsBlindly
	extendsBySet
)

const lockTTL = 2 * time.Second

// locker is a token lock with at most one flaw.
type locker struct {
	direct
	flaw lockFlaw
}

func underLock(flaw lockFlaw) strategies.Factory {
	return properties.UnderLock(func(env strategies.Env) properties.Locker { return locker{directTo(env), flaw} })
}

type heldLock struct {
	locker
	name, token string
}

func (l locker) Acquire(ctx context.Context, name string) (properties.Lock, error) {
	h := heldLock{l, name, l.token()}
	for ctx.Err() == nil {
		won := make(chan bool, 1)
		go func() { won <- h.try(context.WithoutCancel(ctx)) }()
		var abandon <-chan struct{}
		if l.flaw == abandonsAcquire {
			abandon = ctx.Done()
		}
		select {
		case <-abandon:
		case ok := <-won:
			if ok {
				return h, nil
			}
			_ = l.Clock.Sleep(ctx, 250*time.Millisecond) // the loop sees its error
		}
	}
	_ = h.Release(ctx) // in case it was won
	return nil, ctx.Err()
}

func (h heldLock) try(ctx context.Context) bool {
	switch h.flaw {
	case expiresSeparately:
		return h.Redis.SetNX(ctx, h.name, h.token, 0).Val() && h.Redis.Expire(ctx, h.name, lockTTL).Val()
	case trustsRefusal:
		return h.Redis.SetNX(ctx, h.name, h.token, lockTTL).Val()
	default:
		return h.Redis.SetNX(ctx, h.name, h.token, lockTTL).Val() || h.Redis.Get(ctx, h.name).Val() == h.token
	}
}

func (h heldLock) Extend(ctx context.Context) error {
	switch h.flaw {
	case extendsBlindly:
		return h.Redis.Expire(ctx, h.name, lockTTL).Err()
	case extendsBySet:
		return h.Redis.SetXX(ctx, h.name, h.token, lockTTL).Err()
	default:
		return h.ifOwned(ctx, "redis.call('EXPIRE', KEYS[1], 2)")
	}
}

func (h heldLock) Release(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	if h.flaw == releasesBlindly {
		return h.Redis.Del(ctx, h.name).Err()
	}
	return h.ifOwned(ctx, "redis.call('DEL', KEYS[1])")
}

// ifOwned returns redis.Nil if the lock is no longer this holder's.
func (h heldLock) ifOwned(ctx context.Context, lua string) error {
	return h.Redis.Eval(ctx, "if redis.call('GET', KEYS[1]) == ARGV[1] then return "+lua+" end", []string{h.name}, h.token).Err()
}
