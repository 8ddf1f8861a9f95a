// Command published measures the strategies on a private Redis and PostgreSQL, and prints Markdown
// tables with our figures beside published ones.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/internal/redisserver"
)

// bench has a server for the measurements that look inside Redis. Each burst starts its own.
type bench struct {
	ctx   context.Context
	redis *redis.Client
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "published:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	server, err := redisserver.Start(ctx)
	if err != nil {
		return err
	}
	defer server.Stop()
	b := bench{ctx, redis.NewClient(&redis.Options{Network: "unix", Addr: server.Socket})}
	defer b.redis.Close()

	fmt.Printf("Redis %s on a unix socket; %s on %s/%s with %d CPUs.\n",
		b.redis.InfoMap(ctx, "server").Item("Server", "redis_version"), runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	table("Published figures", "Work", "Measure", "Theirs", "Ours")
	for _, measure := range []func() error{
		b.stampedes, b.manyKeys, b.expirySpread, b.refreshAhead, b.writeDuringLoad, b.deadLeader,
		b.hitAndMiss, b.onPostgres, b.hitOverhead,
	} {
		if err := measure(); err != nil {
			return err
		}
	}
	return nil
}

func table(title string, columns ...any) {
	fmt.Printf("\n### %s\n\n", title)
	row(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func row(cells ...any) {
	for _, cell := range cells {
		fmt.Printf("| %v ", cell)
	}
	fmt.Println("|")
}

func code(name string) string { return "`" + name + "`" }
