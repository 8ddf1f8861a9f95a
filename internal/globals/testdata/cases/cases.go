// Package cases has types that are stateless (Good) and that are not (Bad).
package cases

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"sync"
	"time"
	"unsafe"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/internal/globals/testdata/other-dir"
	"github.com/cachecheck/cachecheck/strategies"
)

const prefix = "return "

const (
	first level = iota
	second
)

var (
	errMiss    = errors.New("miss")
	errWrapped = fmt.Errorf("%w: %w", errMiss, strategies.ErrNotFound)
	errOther   = other.ErrBusy
	script     = redis.NewScript(prefix + embedded)
	embedded   string
	pattern    = regexp.MustCompile("a")
	ttl        = -5 * time.Second
	defaults   = settings{ttl: time.Minute, prefix: prefix}

	count     int
	mu        sync.Mutex
	table           = map[string]int{}
	assigned        = 1
	pointed         = 1
	ranged          = 1
	bumped    tally = 1
	greedy          = regexp.MustCompile("a")
	errHolder       = fmt.Errorf("%w", &holder{})
	callback        = func() {}
	tuned           = settings{}
	counted         = counter{}
	guarded         = struct{ mu sync.Mutex }{}
)

func elsewhere() *int {
	(assigned) = 2
	for ranged = range 3 {
	}
	greedy.Longest()
	tuned.ttl++
	return &pointed
}

type (
	tally    int
	level    int
	holder   struct{ error }
	helper   struct{}
	settings struct {
		ttl    time.Duration
		prefix string
	}
	counter struct{ n int }
	alias   = BadAliasMethod
)

func (s settings) key() string { return s.prefix }
func (c *counter) add()        { c.n++ }
func (t *tally) bump()         { *t++ }
func (level) String() string   { count++; return "" }
func (helper) Close() error    { count++; return nil }
func (alias) M()               { count++ }
func indirect() io.Closer      { return helper{} }

type (
	GoodConstants struct{}
	GoodShadow    struct{ count int }
	GoodImport    struct{}
	GoodSettings  struct{}
	GoodHook      struct{ calls int }

	BadWrite          struct{}
	BadMutex          struct{}
	BadMap            struct{}
	BadSettings       struct{}
	BadStructMethod   struct{}
	BadStructField    struct{}
	BadAssigned       struct{}
	BadPointed        struct{}
	BadRanged         struct{}
	BadPointerMethod  struct{}
	BadRegexp         struct{}
	BadError          struct{}
	BadCallback       struct{}
	BadInterface      struct{}
	BadEmbedded       struct{ *helper }
	BadAliasMethod    struct{}
	BadConstantType   struct{}
	BadLocalConstant  struct{}
	BadImport         struct{}
	BadImportWrite    struct{}
	BadTrustedWrite   struct{}
	BadUnsafe         struct{}
	BadLateShadow     struct{}
	BadGeneric[T any] struct{}
	BadHookVariable   struct{}
	BadHookReceiver   struct{ calls int }
)

type (
	earlier[helper any] struct{}
	BadAfterGeneric     struct{ helper }
)

func (GoodConstants) M() []any {
	return []any{errMiss.Error(), errWrapped, errOther, script.Hash(), pattern.String(), ttl, rand.Int()}
}
func (g GoodShadow) M(table []int) { count := g.count; count++; table[0] = count }
func (GoodShadow) mu()             {}
func (GoodImport) M() int          { return other.Double(other.Limit) }
func (h *GoodHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error { h.calls++; return next(ctx, cmd) }
}

func (GoodSettings) M() (float64, string) { return defaults.ttl.Seconds(), defaults.key() }

func (BadSettings) M() time.Duration { return tuned.ttl }
func (BadStructMethod) M()           { counted.add() }
func (BadStructField) M()            { guarded.mu.Lock() }
func (*BadWrite) M()                 { count++ }
func (BadMutex) M()                  { mu.Lock() }
func (BadMap) M() int                { return table[""] }
func (BadAssigned) M() int           { return assigned }
func (BadPointed) M() int            { return pointed }
func (BadRanged) M() int             { return ranged }
func (BadPointerMethod) M()          { bumped.bump() }
func (BadRegexp) M() bool            { return greedy.MatchString("") }
func (BadError) M() error            { return errHolder }
func (BadCallback) M()               { callback() }
func (BadInterface) M() error        { return indirect().Close() }
func (BadConstantType) M() string    { return fmt.Sprint(second) }
func (BadLocalConstant) M() string   { const l level = 1; return fmt.Sprint(l) }
func (BadImport) M()                 { other.New().Add() }
func (BadImportWrite) M()            { other.Limit++ }
func (BadTrustedWrite) M()           { io.EOF = nil }
func (BadUnsafe) M(n *int) any       { return unsafe.Pointer(n) }
func (BadLateShadow) M() int         { count := count + 1; return count }
func (*BadGeneric[T]) M()            { count++ }
func (BadHookVariable) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	calls := 0
	return func(ctx context.Context, cmd redis.Cmder) error { calls++; return next(ctx, cmd) }
}
func (h BadHookReceiver) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error { h.calls++; return next(ctx, cmd) }
}
