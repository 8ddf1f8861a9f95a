// Package strategies defines what a cache looks like to the checker, and holds cache strategies
// fit for production.
//
// Use [Fenced]. The others are protocols that tutorials teach, built faithfully with their flaws.
// Unless its comment says otherwise, a strategy's values live 60 s, a write stores the row and then
// deletes the key, and a Redis error fails the call.
//
// Each constructor panics on a bad setting; [New] returns an error instead. Every strategy is also a
// [Deleter] and an [io.Closer].
package strategies

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/clock"
)

// ErrNotFound reports an absent row. It is a successful read of the version "absent".
var ErrNotFound = errors.New("row not found")

// Strategy is a cache in front of a [Source]. It may also implement [Deleter] and [io.Closer].
type Strategy interface {
	// Get returns the row's value, or ErrNotFound for an absent row.
	Get(ctx context.Context, key string) (string, error)
	// Put stores the row and updates the cache.
	Put(ctx context.Context, key, value string) error
}

// Deleter is a [Strategy] that can delete a row and update the cache.
type Deleter interface {
	Delete(ctx context.Context, key string) error
}

// Source is the database behind the cache. It may also implement [SourceDeleter].
type Source interface {
	// Load returns the row, or ErrNotFound for an absent one. With ErrNotFound, Row.Version is
	// that of the deletion, or 0 if the source keeps none.
	Load(ctx context.Context, key string) (Row, error)
	Store(ctx context.Context, key, value string) (Row, error)
}

// SourceDeleter is a [Source] that can delete a row. The Row returned has the deletion's version.
type SourceDeleter interface {
	Delete(ctx context.Context, key string) (Row, error)
}

// Row is one version of one key in the [Source].
type Row struct {
	Value   string
	Version int64 // grows with every Store of this key
}

// Env is what one application instance is given. More fields may follow.
type Env struct {
	Redis  *redis.Client // a real go-redis client, with its retries on
	Source Source
	Clock  clock.Clock // nil: the wall clock
	Rand   *rand.Rand  // safe for concurrent use; nil: a securely seeded generator

	// Dialer reaches the same server as Redis, for code that builds its own client. Give that
	// client a loopback IP literal as Addr. The checker sets it; this package does not use it.
	Dialer func(ctx context.Context, network, addr string) (net.Conn, error)
}

// Factory builds the strategy of one instance. It is called once per instance.
type Factory func(Env) Strategy
