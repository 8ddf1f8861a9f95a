// Package pgsource is a [strategies.Source] in a PostgreSQL table of its own. Only programs import
// it, so that the library's users do not link pgx.
package pgsource

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cachecheck/cachecheck/strategies"
)

// PoolSize bounds the connections, which all instances of a burst share.
const PoolSize = 10

const timeout = 10 * time.Second

// The parser's own errors quote the URL, and hide its password only if they can find it.
var errBadURL = errors.New("the PostgreSQL URL is not of the form postgres://user:password@host:port/database " +
	"(percent-encode any / ? # or @ in a password)")

// Source is a table and a pool of connections to it.
type Source struct {
	pool     *pgxpool.Pool
	table    string // needs no quoting
	loadTime time.Duration
}

// Open makes a table with a random name and a row for each key. Every load holds its connection
// for loadTime, as a slow query would.
func Open(ctx context.Context, url string, keys []string, loadTime time.Duration) (*Source, error) {
	config, err := parse(url)
	if err != nil {
		return nil, err
	}
	s := &Source{table: "cachecheck_" + strings.ToLower(rand.Text()[:12]), loadTime: loadTime}
	if s.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	if err := s.openPool(ctx); err != nil {
		s.pool.Close()
		return nil, fmt.Errorf("cannot connect to PostgreSQL: %w", err)
	}
	// If this were cancelled halfway, the table might appear after it was dropped.
	create, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	_, err = s.pool.Exec(create, "CREATE TABLE "+s.table+" (key text PRIMARY KEY, value text NOT NULL, version bigint NOT NULL)")
	if err != nil {
		s.pool.Close()
		return nil, fmt.Errorf("cannot create a table in PostgreSQL: %w", err)
	}
	_, err = s.pool.Exec(ctx, "INSERT INTO "+s.table+" SELECT key, 'value of ' || key, 1 FROM unnest($1::text[]) AS key", keys)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot fill the table in PostgreSQL: %w", err), s.Close())
	}
	return s, nil
}

func parse(url string) (*pgxpool.Config, error) {
	scheme, rest, _ := strings.Cut(url, "://")
	// An @ past the host means that a part of the password would be taken for the host or the database.
	hostEnd := strings.IndexAny(rest, "/?#")
	if scheme != "postgres" && scheme != "postgresql" || hostEnd >= 0 && strings.Contains(rest[hostEnd:], "@") || strings.Count(rest, "@") > 1 {
		return nil, errBadURL
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errBadURL
	}
	config.MaxConns = PoolSize
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = timeout
	}
	return config, nil
}

// openPool makes every connection now, so that no load waits for a handshake.
func (s *Source) openPool(ctx context.Context) error {
	for range PoolSize {
		conn, err := s.pool.Acquire(ctx)
		if err != nil {
			return err
		}
		defer conn.Release()
	}
	return nil
}

// Load reads a row.
func (s *Source) Load(ctx context.Context, key string) (strategies.Row, error) {
	return s.queryRow(ctx, "SELECT value, version FROM "+s.table+", pg_sleep($2) WHERE key = $1", key, s.loadTime.Seconds())
}

// Store writes a row.
func (s *Source) Store(ctx context.Context, key, value string) (strategies.Row, error) {
	return s.queryRow(ctx, "INSERT INTO "+s.table+" AS old VALUES ($1, $2, 1) "+
		"ON CONFLICT (key) DO UPDATE SET value = $2, version = old.version + 1 RETURNING value, version", key, value)
}

func (s *Source) queryRow(ctx context.Context, query string, args ...any) (row strategies.Row, err error) {
	err = s.pool.QueryRow(ctx, query, args...).Scan(&row.Value, &row.Version)
	if errors.Is(err, pgx.ErrNoRows) {
		return row, strategies.ErrNotFound
	}
	if err != nil {
		return row, fmt.Errorf("PostgreSQL: %w", err)
	}
	return row, nil
}

// PoolWait returns the total time that queries have waited for a connection.
func (s *Source) PoolWait() time.Duration { return s.pool.Stat().EmptyAcquireWaitTime() }

// Close drops the table, over a new connection in case the pool's were broken.
func (s *Source) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	s.pool.Close()
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err == nil {
		defer conn.Close(ctx)
		_, err = conn.Exec(ctx, "DROP TABLE IF EXISTS "+s.table)
	}
	if err != nil {
		return fmt.Errorf("the table %s may be left in PostgreSQL: %w", s.table, err)
	}
	return nil
}
