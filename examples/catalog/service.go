// Package catalog is a small product service, with a Redis cache in front of its repository.
// docs/tutorial.md finds a race in its first cache, fixes it, and guards the fix.
package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

const cacheTTL = 10 * time.Minute

// ErrNoProduct reports an unknown product.
var ErrNoProduct = errors.New("no such product")

// Product is one item on sale.
type Product struct {
	SKU  string `json:"sku"`
	Name string `json:"name"`
}

// Repository is the database of products.
type Repository interface {
	Find(ctx context.Context, sku string) (Product, error)
	Save(ctx context.Context, product Product) error
}

// Service reads and writes products.
type Service struct {
	Repository Repository
	Redis      *redis.Client
}

// Product returns a product, from the cache if it is there.
func (s Service) Product(ctx context.Context, sku string) (product Product, err error) {
	data, err := s.cached(ctx, cacheKey(sku), func() ([]byte, error) {
		found, err := s.Repository.Find(ctx, sku)
		if err != nil {
			return nil, err
		}
		return json.Marshal(found)
	})
	if err == nil {
		err = json.Unmarshal(data, &product)
	}
	return product, err
}

// Update saves a product and drops its cached copy.
func (s Service) Update(ctx context.Context, product Product) error {
	if err := s.Repository.Save(ctx, product); err != nil {
		return err
	}
	return s.Redis.Del(ctx, cacheKey(product.SKU)).Err()
}

func cacheKey(sku string) string { return "product:" + sku }
