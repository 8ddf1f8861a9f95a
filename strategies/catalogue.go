package strategies

import (
	"fmt"
	"strings"
)

// Info describes one strategy of the catalogue.
type Info struct {
	Name    string // as the command line and [New] spell it
	Summary string
}

// A recipe returns a strategy's parts, fresh for each instance, and its default settings.
type recipe func() protocol

type listing struct {
	name    string
	recipe  recipe
	summary string
}

func listings() []listing {
	return []listing{
		{"no-cache", noCache, "every read loads"},
		{"naive", naive, "GET; on a miss, load and SET"},
		{"fail-open", failOpen, "naive, but a Redis error counts as a miss"},
		{"delete-first", deleteFirst, "naive, but a write deletes before it stores"},
		{"write-through", writeThrough, "naive, but a write SETs the new value"},
		{"double-delete", doubleDelete, "naive, with a second delete 500 ms after a write"},
		{"single-flight", singleFlight, "one load per key per instance"},
		{"cache-lock", cacheLock, "one lock for the whole cache, with no TTL"},
		{"mutex", mutex, "a lock per key, released by a plain DEL"},
		{"token-lock", tokenLock, "mutex, with a token-checked release"},
		{"redis-lock", redisLock, "token lock; followers wait 2 s, then load"},
		{"lease", lease, "token lock; followers wait 350 ms, then fail"},
		{"refresh-ahead", refreshAhead, "reloads in the background near expiry"},
		{"logical-expiry", logicalExpiry, "serves the old value while one caller reloads"},
		{"early-refresh", earlyRefresh, "readers reload at random near expiry (XFetch)"},
		{"versioned", versioned, "fills only if a per-key counter is unchanged"},
		{"source-versioned", sourceVersioned, "lease; only a newer row replaces the cached one"},
		{"flight-lock", flightLock, "single-flight in front of redis-lock"},
		{"versioned-lease", versionedLease, "lease with versioned's fill and write"},
		{"fenced", fenced, "revocable leases and announced writes; recommended"},
	}
}

// Catalogue lists the strategies that [New] can build.
func Catalogue() []Info {
	var infos []Info
	for _, l := range listings() {
		infos = append(infos, Info{Name: l.name, Summary: l.summary})
	}
	return infos
}

// New returns the factory of the strategy with the given name, or what is wrong with the name or
// the options. Every strategy that it builds is also a [Deleter] and an [io.Closer].
func New(name string, opts ...Option) (Factory, error) {
	var names []string
	for _, l := range listings() {
		if l.name == name {
			return l.recipe.factory(opts)
		}
		names = append(names, l.name)
	}
	return nil, fmt.Errorf("unknown strategy %q; choose from: %s", name, strings.Join(names, ", "))
}

func (r recipe) factory(opts []Option) (Factory, error) {
	settings, err := r().with(opts)
	if err != nil {
		return nil, fmt.Errorf("strategies: %w", err)
	}
	return func(env Env) Strategy {
		p := r()
		p.config = settings
		return newCache(p, env)
	}, nil
}

func must(r recipe, opts []Option) Factory {
	factory, err := r.factory(opts)
	if err != nil {
		panic(err)
	}
	return factory
}
