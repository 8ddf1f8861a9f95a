package catalog

import (
	"context"
	"errors"
	"testing"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/races"
	"github.com/cachecheck/cachecheck/strategies"
)

// repository keeps each product's name in the checker's database.
type repository struct{ source strategies.Source }

func (r repository) Find(ctx context.Context, sku string) (Product, error) {
	row, err := r.source.Load(ctx, sku)
	if errors.Is(err, strategies.ErrNotFound) {
		err = ErrNoProduct
	}
	return Product{SKU: sku, Name: row.Value}, err
}

func (r repository) Save(ctx context.Context, product Product) error {
	_, err := r.source.Store(ctx, product.SKU, product.Name)
	return err
}

// adapter lets the checker call the service.
type adapter struct{ service Service }

func (a adapter) Get(ctx context.Context, sku string) (string, error) {
	product, err := a.service.Product(ctx, sku)
	if errors.Is(err, ErrNoProduct) {
		err = strategies.ErrNotFound
	}
	return product.Name, err
}

func (a adapter) Put(ctx context.Context, sku, name string) error {
	return a.service.Update(ctx, Product{SKU: sku, Name: name})
}

func newCatalog(env strategies.Env) strategies.Strategy {
	return adapter{Service{Repository: repository{env.Source}, Redis: env.Redis}}
}

func TestCache(t *testing.T) {
	properties.Check(t, newCatalog, races.UpdateThenDelete())
}
