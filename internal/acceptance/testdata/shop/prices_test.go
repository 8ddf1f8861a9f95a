package shop

import (
	"context"
	"testing"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/races"
	"github.com/cachecheck/cachecheck/realredis"
	"github.com/cachecheck/cachecheck/strategies"
)

// table gives the checker's source the interface that the code expects.
type table struct{ strategies.Source }

func (t table) Select(ctx context.Context, sku string) (string, error) {
	row, err := t.Load(ctx, sku)
	return row.Value, err
}

func (t table) Update(ctx context.Context, sku, price string) error {
	_, err := t.Store(ctx, sku, price)
	return err
}

// adapter gives the code the interface that the checker expects.
type adapter struct{ *Prices }

func (a adapter) Get(ctx context.Context, key string) (string, error) { return a.Price(ctx, key) }
func (a adapter) Put(ctx context.Context, key, value string) error {
	return a.SetPrice(ctx, key, value)
}

func newPrices(env strategies.Env) strategies.Strategy {
	return adapter{&Prices{Redis: env.Redis, Table: table{env.Source}}}
}

func TestPrices(t *testing.T) {
	properties.Check(t, newPrices, races.UpdateThenDelete())
}

func TestKnownFlaw(t *testing.T) {
	properties.ExpectViolation(t, newPrices, races.UpdateThenDelete(), properties.Converges())
}

func TestReplay(t *testing.T) {
	properties.Replay(t, newPrices, "testdata/stale.json")
}

func TestReplayOnRedis(t *testing.T) {
	realredis.Replay(t, newPrices, "testdata/stale.json")
}
