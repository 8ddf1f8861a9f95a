package main

import (
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/internal/redisserver"
)

// published has a server for the measurements that look inside Redis. Each burst starts its own.
type published struct {
	ctx   context.Context
	redis *redis.Client
	sheet *sheet
}

func benchPublished(l *lab, s *sheet) error {
	server, err := redisserver.Start(l.ctx)
	if err != nil {
		return err
	}
	defer server.Stop()
	b := published{l.ctx, redis.NewClient(&redis.Options{Network: "unix", Addr: server.Socket}), s}
	defer b.redis.Close()

	b.table("Published figures", "Work", "Measure", "Theirs", "Ours")
	for _, measure := range []func() error{
		b.stampedes, b.manyKeys, b.expirySpread, b.refreshAhead, b.writeDuringLoad, b.deadLeader,
		b.hitAndMiss, b.onPostgres, b.hitOverhead,
	} {
		if err := measure(); err != nil {
			return err
		}
	}
	s.paragraph("Redis %s, on a unix socket.", b.redis.InfoMap(l.ctx, "server").Item("Server", "redis_version"))
	return nil
}

func (b published) table(title string, columns ...string) {
	b.sheet.paragraph("### %s", title)
	b.sheet.table(columns...)
}

// row prints its cells as fmt does.
func (b published) row(values ...any) {
	cells := make([]string, len(values))
	for i, value := range values {
		cells[i] = fmt.Sprint(value)
	}
	b.sheet.row(cells...)
}
