package acceptance

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/strategies"
)

// A service that builds its own client with default options, pings it, and locks around a load.

type priceService struct {
	client *redis.Client
	db     strategies.Source
}

const unlockScript = `if redis.call("get", KEYS[1]) == ARGV[1] then return redis.call("del", KEYS[1]) end return 0`

func newPriceService(env strategies.Env) strategies.Strategy {
	client := redis.NewClient(&redis.Options{Addr: "127.0.0.1:1", Password: "secret", DB: 2, Dialer: env.Dialer})
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if err := client.Ping(ctx).Err(); err != nil {
		panic(err)
	}
	return &priceService{client, env.Source}
}

func (s *priceService) Close() error { return s.client.Close() }

func (s *priceService) Get(ctx context.Context, sku string) (string, error) {
	for range 4 {
		if price, err := s.client.Get(ctx, sku).Result(); !errors.Is(err, redis.Nil) {
			return price, err
		}
		token := rand.Text()
		if ok, err := s.client.SetNX(ctx, "lock:"+sku, token, 3*time.Second).Result(); err != nil {
			return "", err
		} else if ok {
			defer s.client.Eval(context.WithoutCancel(ctx), unlockScript, []string{"lock:" + sku}, token)
			return aside{s.client, s.db}.Get(ctx, sku)
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
	return "", fmt.Errorf("price of %s: still locked", sku)
}

func (s *priceService) Put(ctx context.Context, sku, price string) error {
	return aside{s.client, s.db}.Put(ctx, sku, price)
}

func TestStyleService(t *testing.T) {
	t.Parallel()
	retrying := alone
	retrying.Faults.LostReply = 1
	expect(t, newPriceService,
		holds(apart, properties.BoundedLoads(1)),
		holds(losingLock, properties.LockOwnership()),
		breaks(cold, properties.Converges()),                           // a write ignores the lock
		breaks(retrying, properties.BoundedWait(300*time.Millisecond)), // a retried SET NX finds its own lock
		holds(retrying, properties.Recovers()),
		holds(alone, properties.NoLeaks()))
}
