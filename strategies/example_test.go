package strategies_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/strategies"
)

// table stands in for a database.
type table map[string]strategies.Row

func (t table) Load(_ context.Context, key string) (strategies.Row, error) {
	fmt.Println("loading", key)
	row, found := t[key]
	if !found {
		return row, strategies.ErrNotFound
	}
	return row, nil
}

func (t table) Store(_ context.Context, key, value string) (strategies.Row, error) {
	t[key] = strategies.Row{Value: value, Version: t[key].Version + 1}
	return t[key], nil
}

func ExampleFenced() {
	server, err := miniredis.Run()
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer client.Close()

	newCache := strategies.Fenced(strategies.WithTTL(5*time.Minute), strategies.WithJitter(0.1))
	cache := newCache(strategies.Env{Redis: client, Source: table{}})

	ctx := context.Background()
	fmt.Println(cache.Put(ctx, "colour", "blue"))
	fmt.Println(cache.Get(ctx, "colour"))
	fmt.Println(cache.Get(ctx, "colour"))
	// Output:
	// <nil>
	// loading colour
	// blue <nil>
	// blue <nil>
}

func ExampleNew() {
	_, err := strategies.New("lease", strategies.WithLoadTimeout(time.Minute))
	fmt.Println(err)
	// Output: strategies: the load timeout (1m0s) must be below the lock TTL (5s)
}

func ExampleWithObserver() {
	observer := strategies.ObserverFunc(func(metric strategies.Metric, _ time.Duration) { fmt.Println(metric) })
	cache := strategies.NoCache(strategies.WithObserver(observer))(strategies.Env{Source: table{}})
	fmt.Println(cache.Get(context.Background(), "colour"))
	// Output:
	// miss
	// loading colour
	// load_time
	//  row not found
}
