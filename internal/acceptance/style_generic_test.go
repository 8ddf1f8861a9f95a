package acceptance

import (
	"context"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/races"
	"github.com/cachecheck/cachecheck/strategies"
)

// A generic helper with closures and functional options, which fills inside WATCH.

type memo[T any] struct {
	rdb    *redis.Client
	ttl    time.Duration
	keyOf  func(string) string
	decode func([]byte) (T, error)
}

type memoOption[T any] func(*memo[T])

func memoTTL[T any](ttl time.Duration) memoOption[T] { return func(m *memo[T]) { m.ttl = ttl } }

func memoPrefix[T any](prefix string) memoOption[T] {
	return func(m *memo[T]) { m.keyOf = func(id string) string { return prefix + ":" + id } }
}

func newMemo[T any](rdb *redis.Client, options ...memoOption[T]) *memo[T] {
	m := &memo[T]{rdb: rdb, ttl: time.Hour, decode: func(b []byte) (v T, err error) { return v, json.Unmarshal(b, &v) }}
	for _, apply := range options {
		apply(m)
	}
	return m
}

func (m *memo[T]) remember(ctx context.Context, id string, fetch func() (T, error)) (value T, err error) {
	key := m.keyOf(id)
	if data, err := m.rdb.Get(ctx, key).Bytes(); err == nil {
		return m.decode(data)
	}
	err = m.rdb.Watch(ctx, func(tx *redis.Tx) (err error) {
		if value, err = fetch(); err != nil {
			return err
		}
		data, _ := json.Marshal(value)
		_, err = tx.TxPipelined(ctx, func(p redis.Pipeliner) error { return p.Set(ctx, key, data, m.ttl).Err() })
		return err
	}, key+":gen")
	if errors.Is(err, redis.TxFailedErr) {
		err = nil
	}
	return value, err
}

func (m *memo[T]) forget(ctx context.Context, id string) error {
	_, err := m.rdb.TxPipelined(ctx, func(p redis.Pipeliner) error {
		p.Incr(ctx, m.keyOf(id)+":gen")
		return p.Del(ctx, m.keyOf(id)).Err()
	})
	return err
}

type memoAdapter struct {
	rows *memo[strategies.Row]
	db   strategies.Source
}

func (a memoAdapter) Get(ctx context.Context, key string) (string, error) {
	row, err := a.rows.remember(ctx, key, func() (strategies.Row, error) { return a.db.Load(ctx, key) })
	return row.Value, err
}

func (a memoAdapter) Put(ctx context.Context, key, value string) error {
	if _, err := a.db.Store(ctx, key, value); err != nil {
		return err
	}
	return a.rows.forget(ctx, key)
}

func newMemoAdapter(env strategies.Env) strategies.Strategy {
	return memoAdapter{newMemo(env.Redis, memoTTL[strategies.Row](time.Minute), memoPrefix[strategies.Row]("row")), env.Source}
}

func TestStyleGeneric(t *testing.T) {
	t.Parallel()
	expect(t, newMemoAdapter,
		holds(races.UpdateThenDelete(), properties.NoStaleAfterWrite()), // a write aborts each fill that began before it
		breaks(cold, properties.KeysExpire()),                           // the generation has no TTL
		breaks(races.ColdStampede(), properties.BoundedLoads(1)))
}
