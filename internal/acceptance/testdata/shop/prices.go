// Package shop is somebody else's module: it knows nothing of the checker.
package shop

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/singleflight"
)

// Table is the database.
type Table interface {
	Select(ctx context.Context, sku string) (string, error)
	Update(ctx context.Context, sku, price string) error
}

// Prices caches a Table.
type Prices struct {
	Redis *redis.Client
	Table Table
	group singleflight.Group
}

// Price returns a price.
func (p *Prices) Price(ctx context.Context, sku string) (string, error) {
	price, err, _ := p.group.Do(sku, func() (any, error) {
		price, err := p.Redis.Get(ctx, sku).Result()
		if !errors.Is(err, redis.Nil) {
			return price, err
		}
		if price, err = p.Table.Select(ctx, sku); err != nil {
			return "", err
		}
		return price, p.Redis.Set(ctx, sku, price, time.Minute).Err()
	})
	return price.(string), err
}

// SetPrice changes a price. With SHOP_FIXED set, it outwaits the loads that are under way.
func (p *Prices) SetPrice(ctx context.Context, sku, price string) error {
	if err := p.Table.Update(ctx, sku, price); err != nil {
		return err
	}
	if os.Getenv("SHOP_FIXED") != "" {
		time.Sleep(200 * time.Millisecond)
	}
	return p.Redis.Del(ctx, sku).Err()
}
