package acceptance

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/races"
	"github.com/cachecheck/cachecheck/strategies"
)

type aside struct {
	rdb *redis.Client
	db  strategies.Source
}

func newAside(env strategies.Env) strategies.Strategy { return &aside{env.Redis, env.Source} }

func (a *aside) Get(ctx context.Context, key string) (string, error) {
	if v, err := a.rdb.Get(ctx, key).Result(); !errors.Is(err, redis.Nil) {
		return v, err
	}
	row, err := a.db.Load(ctx, key)
	if err != nil {
		return "", err
	}
	return row.Value, a.rdb.Set(ctx, key, row.Value, time.Minute).Err()
}

func (a *aside) Put(ctx context.Context, key, value string) error {
	if _, err := a.db.Store(ctx, key, value); err != nil {
		return err
	}
	return a.rdb.Del(ctx, key).Err()
}

func TestBasic(t *testing.T) {
	properties.Check(t, newAside, races.UpdateThenDelete(), properties.KeysExpire())
	properties.ExpectViolation(t, newAside, races.UpdateThenDelete(), properties.Converges())
	properties.Check(t, strategies.VersionedLease(), races.UpdateThenDelete())
	t.Run("sub", func(t *testing.T) {
		t.Parallel()
		properties.ExpectViolation(t, strategies.Naive(), races.ColdStampede(), properties.BoundedLoads(1))
	})
}
