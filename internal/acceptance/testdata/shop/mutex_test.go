package shop

import (
	"context"
	"sync"
	"testing"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

type serial struct {
	strategies.Strategy
	mu sync.Mutex
}

func (s *serial) Get(ctx context.Context, key string) (string, error) {
	s.mu.Lock() // site: mutex
	defer s.mu.Unlock()
	return s.Strategy.Get(ctx, key)
}

func TestMutex(t *testing.T) {
	for _, readers := range []int{2, 3} {
		factory := func(env strategies.Env) strategies.Strategy { return &serial{Strategy: newPrices(env)} }
		properties.Check(t, factory, schedule.Scenario{Instances: 1, Readers: readers, NoProbe: true}, properties.BoundedLoads(1))
	}
}
