package realredis_test

import (
	"context"
	"fmt"

	"github.com/cachecheck/cachecheck/realredis"
	"github.com/cachecheck/cachecheck/strategies"
)

// This prints "2 loads". It has no checked output, because it needs redis-server.
func ExampleBurst() {
	ctx := context.Background()
	server, err := realredis.Open(ctx, "")
	if err != nil {
		fmt.Println(err)
		return
	}
	defer server.Close()

	result, err := realredis.Burst(ctx, server, strategies.SingleFlight(), realredis.BurstConfig{Callers: 100, Instances: 2})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(result.Loads, "loads")
}
