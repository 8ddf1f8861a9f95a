package properties_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/strategies"
)

// Each kind of command has a cache that it makes right, and one that misuses it.
func TestRedisCommandsDecideVerdicts(t *testing.T) {
	t.Parallel()
	write := scenario{Readers: 2, Writers: 1}
	for name, kind := range map[string]struct {
		wrong check
		right strategies.Factory
	}{
		"hashes":      {check{with(hashed{}), write, "no-stale-after-write"}, with(hashed{keepsWrites: true})},
		"sorted sets": {check{with(ranked{}), write, "no-stale-after-write"}, with(ranked{newest: true})},
		"sets":        {check{with(tagged{}), scenario{Writers: 1, Warm: true}, "converges"}, with(tagged{tags: true})},
		"WATCH":       {check{with(watched{}), write, "no-stale-after-write"}, with(watched{watches: true})},
		"pipelines and MULTI": {
			check{with(batched{}), scenario{Readers: 1, Faults: faults{Crash: 1}}, "keys-expire"}, with(batched{atomic: true}),
		},
		"SCRIPT LOAD and an empty restart": {
			check{preloading(false), scenario{Readers: 1, Faults: faults{Outage: 1}}, "recovers"}, preloading(true),
		},
	} {
		kind.wrong.breaks(t, name+"/wrong")
		kind.wrong.of(kind.right).holds(t, name+"/right")
	}
	check{preloading(false), scenario{Readers: 1}, "recovers"}.holds(t, "SCRIPT LOAD and no restart")
}

func TestUnsupportedCommandIsNamedThoughSwallowed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]careless{
		"FCALL":  {command: "FCALL refresh 0"},
		"CLIENT": {command: "CLIENT TRACKING on"},
		"XADD":   {command: "EVAL redis.pcall('XADD','log','*','a','b') 0"},
	} {
		check{with(c), scenario{Readers: 1}, "converges"}.incomplete(t, name, name)
	}
}

// settings is a subject that lacks only its instance.
type settings interface {
	on(direct) strategies.Strategy
}

func with(s settings) strategies.Factory {
	return func(env strategies.Env) strategies.Strategy { return s.on(directTo(env)) }
}

// hashed keeps rows in a hash, and writes through.
type hashed struct {
	direct
	keepsWrites bool // a fill does not replace a field
}

func (h hashed) on(d direct) strategies.Strategy { return hashed{d, h.keepsWrites} }

func (h hashed) Get(ctx context.Context, key string) (string, error) {
	if value, err := h.Redis.HGet(ctx, "rows", key).Result(); !errors.Is(err, redis.Nil) {
		return value, err
	}
	value, err := h.direct.Get(ctx, key)
	if h.keepsWrites {
		return value, errors.Join(err, h.Redis.HSetNX(ctx, "rows", key, value).Err())
	}
	return value, errors.Join(err, h.Redis.HSet(ctx, "rows", key, value).Err())
}

func (h hashed) Put(ctx context.Context, key, value string) error {
	return errors.Join(h.direct.Put(ctx, key, value), h.Redis.HSet(ctx, "rows", key, value).Err())
}

// ranked keeps every value of a row in a sorted set, by version.
type ranked struct {
	direct
	newest bool // reads the right end
}

func (r ranked) on(d direct) strategies.Strategy { return ranked{d, r.newest} }

func (r ranked) Get(ctx context.Context, key string) (string, error) {
	if values := r.Redis.ZRangeArgs(ctx, redis.ZRangeArgs{Key: key, Start: 0, Stop: 0, Rev: r.newest}).Val(); len(values) > 0 {
		return values[0], nil
	}
	row, err := r.Source.Load(ctx, key)
	return row.Value, errors.Join(err, r.add(ctx, key, row))
}

func (r ranked) Put(ctx context.Context, key, value string) error {
	row, err := r.Source.Store(ctx, key, value)
	return errors.Join(err, r.add(ctx, key, row))
}

func (r ranked) add(ctx context.Context, key string, row strategies.Row) error {
	return r.Redis.ZAdd(ctx, key, redis.Z{Score: float64(row.Version), Member: row.Value}).Err()
}

// tagged invalidates the keys that are in a set.
type tagged struct {
	direct
	tags bool // a read adds its key to the set
}

func (g tagged) on(d direct) strategies.Strategy { return tagged{d, g.tags} }

func (g tagged) Get(ctx context.Context, key string) (string, error) {
	if g.tags {
		g.Redis.SAdd(ctx, "tag", key)
	}
	return g.aside(ctx, key, key)
}

func (g tagged) Put(ctx context.Context, key, value string) error {
	return g.putThenDelete(ctx, key, value, append(g.Redis.SMembers(ctx, "tag").Val(), "tag")...)
}

// watched fills in a transaction, which a write aborts if the reader watches the right key.
type watched struct {
	direct
	watches bool
}

func (w watched) on(d direct) strategies.Strategy { return watched{d, w.watches} }

func (w watched) Get(ctx context.Context, key string) (string, error) {
	guard := key // a DEL of a missing key trips no WATCH
	if w.watches {
		guard = key + ":written"
	}
	return w.cachedOr(ctx, key, func() (value string, err error) {
		_ = w.Redis.Watch(ctx, func(tx *redis.Tx) error { // an aborted fill is no failure
			if value, err = w.direct.Get(ctx, key); err != nil {
				return err
			}
			_, aborted := tx.TxPipelined(ctx, func(p redis.Pipeliner) error { return p.Set(ctx, key, value, time.Minute).Err() })
			return aborted
		}, guard)
		return value, err
	})
}

func (w watched) Put(ctx context.Context, key, value string) error {
	return errors.Join(w.direct.Put(ctx, key, value), w.Redis.Incr(ctx, key+":written").Err(), w.Redis.Del(ctx, key).Err())
}

// batched sends SET and EXPIRE together.
type batched struct {
	direct
	atomic bool
}

func (b batched) on(d direct) strategies.Strategy { return batched{d, b.atomic} }

func (b batched) Get(ctx context.Context, key string) (string, error) {
	return b.cachedOr(ctx, key, func() (string, error) {
		value, err := b.direct.Get(ctx, key)
		batch := b.Redis.Pipeline()
		if b.atomic {
			batch = b.Redis.TxPipeline()
		}
		batch.Set(ctx, key, value, 0)
		batch.Expire(ctx, key, time.Minute)
		_, fillErr := batch.Exec(ctx)
		return value, errors.Join(err, fillErr)
	})
}

// preloaded runs a script by the digest that its factory loaded.
type preloaded struct {
	direct
	sha     string
	reloads bool
}

const countRead = "return redis.call('SET', 'read', 1, 'EX', 60)"

func preloading(reloads bool) strategies.Factory {
	return func(env strategies.Env) strategies.Strategy {
		return preloaded{directTo(env), env.Redis.ScriptLoad(context.Background(), countRead).Val(), reloads}
	}
}

func (p preloaded) Get(ctx context.Context, key string) (string, error) {
	err := p.Redis.EvalSha(ctx, p.sha, nil).Err()
	if p.reloads && redis.HasErrorPrefix(err, "NOSCRIPT") {
		err = p.Redis.Eval(ctx, countRead, nil).Err()
	}
	if err != nil {
		return "", err
	}
	return p.direct.Get(ctx, key)
}

// careless sends a command and ignores its error.
type careless struct {
	direct
	command string
}

func (c careless) on(d direct) strategies.Strategy { return careless{d, c.command} }

func (c careless) Get(ctx context.Context, key string) (string, error) {
	var words []any
	for word := range strings.FieldsSeq(c.command) {
		words = append(words, word)
	}
	c.Redis.Do(ctx, words...)
	return c.direct.Get(ctx, key)
}
