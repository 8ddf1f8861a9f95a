package properties_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/cachecheck/cachecheck/strategies"
)

// Each kind is one seen in public bug reports.
func TestFaultsFromTheField(t *testing.T) {
	t.Parallel()
	for name, kind := range map[string]struct {
		faulty   check
		repaired strategies.Factory
	}{
		"flight shares its leader's context": {
			check{flightWith(flightRepairs{forget: true}), scenario{Instances: 1, Readers: 2, Faults: faults{Cancel: 1}}, "contained-errors"},
			flightWith(flightRepairs{forget: true, detach: true}),
		},
		"flight outlives a write": {
			check{flightWith(flightRepairs{detach: true}), scenario{Instances: 1, Readers: 2, Writers: 1}, "no-stale-after-write"},
			flightWith(flightRepairs{forget: true, detach: true}),
		},
		"counter comes back as 0": {
			check{newCounted, scenario{Readers: 1, Writers: 1, Faults: faults{Evict: 1}}, "converges"},
			newGenerations,
		},
		"SETNX then EXPIRE": {
			check{underLock(expiresSeparately), scenario{Readers: 2, Faults: faults{Crash: 1}}, "recovers"},
			underLock(sound),
		},
		"retried SETNX": {
			check{underLock(trustsRefusal), scenario{Readers: 2, Faults: faults{LostReply: 1}}, "bounded-wait=1s"},
			underLock(sound),
		},
		"clean-up overtakes acquire": {
			check{underLock(abandonsAcquire), scenario{Readers: 2, Faults: faults{Cancel: 1}}, "bounded-wait=1s"},
			underLock(sound),
		},
		"refill from a replica": {
			check{newGenerations, scenario{Readers: 1, Writers: 1, Faults: faults{ReplicaLag: 1}}, "converges"},
			newFloored,
		},
		"local tier misses a message": {
			check{localCopiesFor(time.Hour), scenario{Instances: 2, Writers: 1, Warm: true, Faults: faults{LostMessage: 1}}, "converges"},
			localCopiesFor(5 * time.Second),
		},
		"key without its tenant": {
			check{newSharedKeys, scenario{Readers: 2, Tenants: 2}, "isolation"},
			newTenantKeys,
		},
	} {
		kind.faulty.breaks(t, name+"/faulty")
		kind.faulty.of(kind.repaired).holds(t, name+"/repaired")
		if kind.faulty.scenario.Faults != (faults{}) {
			kind.faulty.under(faults{}).holds(t, name+"/without the fault")
		}
	}
}

type flightRepairs struct{ detach, forget bool }

// flight shares one load among an instance's readers.
type flight struct {
	direct
	flightRepairs
	group singleflight.Group
}

func flightWith(repairs flightRepairs) strategies.Factory {
	return func(env strategies.Env) strategies.Strategy {
		return &flight{direct: directTo(env), flightRepairs: repairs}
	}
}

func (f *flight) Get(ctx context.Context, key string) (string, error) {
	if f.detach {
		ctx = context.WithoutCancel(ctx)
	}
	value, err, _ := f.group.Do(key, func() (any, error) { return f.direct.Get(ctx, key) })
	return value.(string), err
}

func (f *flight) Put(ctx context.Context, key, value string) error {
	if f.forget {
		defer f.group.Forget(key)
	}
	return f.direct.Put(ctx, key, value)
}

// fillIf caches a load if a Lua condition holds. It may use guard, the value at key:guard; seen,
// which the caller gives; and version, that of the row.
func (d direct) fillIf(ctx context.Context, key, condition, seen string) (string, error) {
	row, err := d.Source.Load(ctx, key)
	if err != nil {
		return "", err
	}
	script := `local guard, seen, version = redis.call('GET', KEYS[2]), ARGV[1], tonumber(ARGV[2])
if ` + condition + ` then redis.call('SET', KEYS[1], ARGV[3], 'EX', 60) end
return 1`
	return row.Value, d.Redis.Eval(ctx, script, []string{key, key + ":guard"}, seen, row.Version, row.Value).Err()
}

// counted fills only if a counter of writes is unchanged, and takes a missing one for 0.
type counted struct{ direct }

func newCounted(env strategies.Env) strategies.Strategy { return counted{directTo(env)} }

func (c counted) Get(ctx context.Context, key string) (string, error) {
	return c.cachedOr(ctx, key, func() (string, error) {
		seen, err := c.cachedOr(ctx, key+":guard", func() (string, error) { return "0", nil })
		if err != nil {
			return "", err
		}
		return c.fillIf(ctx, key, "(guard or '0') == seen", seen)
	})
}

func (c counted) Put(ctx context.Context, key, value string) error {
	if err := c.direct.Put(ctx, key, value); err != nil {
		return err
	}
	return c.Redis.Eval(ctx, `redis.call('INCR', KEYS[2]) return redis.call('DEL', KEYS[1])`, []string{key, key + ":guard"}).Err()
}

// generations fills only if the reader's own token is still there, so a missing one refuses.
type generations struct{ direct }

func newGenerations(env strategies.Env) strategies.Strategy { return generations{directTo(env)} }

func (g generations) Get(ctx context.Context, key string) (string, error) {
	return g.cachedOr(ctx, key, func() (string, error) {
		token := g.token()
		if err := g.Redis.Set(ctx, key+":guard", token, time.Minute).Err(); err != nil {
			return "", err
		}
		return g.fillIf(ctx, key, "guard == seen", token)
	})
}

func (g generations) Put(ctx context.Context, key, value string) error {
	return g.putThenDelete(ctx, key, value, key, key+":guard")
}

// floored fills only with a row as new as the last write's, wherever it was loaded from.
type floored struct{ direct }

func newFloored(env strategies.Env) strategies.Strategy { return floored{directTo(env)} }

func (f floored) Get(ctx context.Context, key string) (string, error) {
	return f.cachedOr(ctx, key, func() (string, error) { return f.fillIf(ctx, key, "version >= tonumber(guard or 0)", "") })
}

func (f floored) Put(ctx context.Context, key, value string) error {
	row, err := f.Source.Store(ctx, key, value)
	if err != nil {
		return err
	}
	return f.Redis.Eval(ctx, `redis.call('SET', KEYS[2], math.max(tonumber(ARGV[1]), tonumber(redis.call('GET', KEYS[2]) or 0)), 'EX', 60)
return redis.call('DEL', KEYS[1])`, []string{key, key + ":guard"}, row.Version).Err()
}

// localCopies keeps rows in the process, until a message or their age drops them.
type localCopies struct {
	direct
	ttl    time.Duration
	copies sync.Map // of localCopy, by key
}

type localCopy struct {
	value   string
	expires time.Time
}

func localCopiesFor(ttl time.Duration) strategies.Factory {
	return func(env strategies.Env) strategies.Strategy {
		l := &localCopies{direct: directTo(env), ttl: ttl}
		sub := env.Redis.Subscribe(context.Background(), "dropped")
		go func() {
			for {
				message, err := sub.ReceiveMessage(context.Background())
				if err != nil {
					return
				}
				l.copies.Delete(message.Payload)
			}
		}()
		return l
	}
}

func (l *localCopies) Get(ctx context.Context, key string) (string, error) {
	if kept, ok := l.copies.Load(key); ok && time.Now().Before(kept.(localCopy).expires) {
		return kept.(localCopy).value, nil
	}
	value, err := l.direct.Get(ctx, key)
	if err == nil {
		l.copies.Store(key, localCopy{value, time.Now().Add(l.ttl)})
	}
	return value, err
}

func (l *localCopies) Put(ctx context.Context, key, value string) error {
	if err := l.direct.Put(ctx, key, value); err != nil {
		return err
	}
	return l.Redis.Publish(ctx, "dropped", key).Err()
}

type sharedKeys struct{ direct }

func newSharedKeys(env strategies.Env) strategies.Strategy { return sharedKeys{directTo(env)} }

func (s sharedKeys) Get(ctx context.Context, key string) (string, error) {
	return s.aside(ctx, key, key)
}

type tenantKeys struct{ direct }

func newTenantKeys(env strategies.Env) strategies.Strategy { return tenantKeys{directTo(env)} }

func (s tenantKeys) Get(ctx context.Context, key string) (string, error) {
	return s.aside(ctx, strategies.Tenant(ctx)+":"+key, key)
}
