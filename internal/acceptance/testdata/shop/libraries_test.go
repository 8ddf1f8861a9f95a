package shop

import (
	"context"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

// packed keeps msgpack values, which it fills under a lock with a uuid. A write ignores the lock.
type packed struct {
	adapter
	db strategies.Source
}

func newPacked(env strategies.Env) strategies.Strategy {
	return packed{newPrices(env).(adapter), env.Source}
}

var release = redis.NewScript(`if redis.call("GET", KEYS[1]) == ARGV[1] then redis.call("DEL", KEYS[1]) end return 0`)

func (p packed) Get(ctx context.Context, key string) (string, error) {
	var row strategies.Row
	if data, err := p.Redis.Get(ctx, key).Bytes(); err == nil {
		err = msgpack.Unmarshal(data, &row)
		return row.Value, err
	}
	token := uuid.NewString()
	locked := p.Redis.SetNX(ctx, "lock:"+key, token, time.Second).Val()
	row, err := p.db.Load(ctx, key)
	if data, _ := msgpack.Marshal(row); locked && err == nil {
		p.Redis.Set(ctx, key, data, time.Minute)
		release.Run(ctx, p.Redis, []string{"lock:" + key}, token)
	}
	return row.Value, err
}

func TestOrdinaryUUID(t *testing.T) {
	t.Parallel()
	losing := schedule.Scenario{Readers: 2, Faults: schedule.Faults{LoseLock: 1}}
	properties.Check(t, newPacked, losing, properties.LockOwnership())
}

func TestOrdinaryMsgpack(t *testing.T) {
	t.Parallel()
	properties.Check(t, newPacked, schedule.Scenario{Readers: 1, Writers: 1, Warm: true}, properties.Converges())
	properties.ExpectViolation(t, newPacked, schedule.Scenario{Readers: 1, Writers: 1}, properties.Converges())
}
