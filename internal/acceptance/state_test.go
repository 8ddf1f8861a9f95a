package acceptance

import (
	"context"
	"sync"
	"testing"

	"golang.org/x/sync/singleflight"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

// Each instance is a process, with package-level variables of its own. Were they shared, the
// caches below would seem right.

// localOnly never hears of another instance's write.
type localOnly struct {
	db   strategies.Source
	rows *sync.Map
}

func (l localOnly) Get(ctx context.Context, key string) (string, error) {
	if value, ok := l.rows.Load(key); ok {
		return value.(string), nil
	}
	row, err := l.db.Load(ctx, key)
	if err == nil {
		l.rows.LoadOrStore(key, row.Value)
	}
	return row.Value, err
}

func (l localOnly) Put(ctx context.Context, key, value string) error {
	_, err := l.db.Store(ctx, key, value)
	l.rows.Store(key, value)
	return err
}

func expectLocalOnly(t *testing.T, factory strategies.Factory) {
	t.Helper()
	writing := schedule.Scenario{Writers: 1, Warm: true, Untimed: true}
	beside := writing
	beside.Instances = 2
	expect(t, factory, holds(writing, properties.Converges()), breaks(beside, properties.Converges()))
}

var packageRows sync.Map

type packageLocal struct{ db strategies.Source }

func (p packageLocal) Get(ctx context.Context, key string) (string, error) {
	return localOnly{p.db, &packageRows}.Get(ctx, key)
}

func (p packageLocal) Put(ctx context.Context, key, value string) error {
	return localOnly{p.db, &packageRows}.Put(ctx, key, value)
}

func TestStateInPackage(t *testing.T) {
	t.Parallel()
	expectLocalOnly(t, func(env strategies.Env) strategies.Strategy { return packageLocal{env.Source} })
}

func TestStateResetByFactory(t *testing.T) {
	t.Parallel()
	expectLocalOnly(t, func(env strategies.Env) strategies.Strategy {
		packageRows.Clear()
		return packageLocal{env.Source}
	})
}

func TestStateHandedOverByFactory(t *testing.T) {
	t.Parallel()
	expectLocalOnly(t, func(env strategies.Env) strategies.Strategy { return localOnly{env.Source, &packageRows} })
}

func TestStateCapturedByFactory(t *testing.T) {
	t.Parallel()
	var rows sync.Map
	expectLocalOnly(t, func(env strategies.Env) strategies.Strategy { return localOnly{env.Source, &rows} })
}

var packageGroup singleflight.Group

func TestStateSingleflight(t *testing.T) {
	t.Parallel()
	expectOneLoadPerInstance(t, withGet(func(a aside) getter {
		return func(ctx context.Context, key string) (string, error) {
			value, err, _ := packageGroup.Do(key, func() (any, error) { return a.Get(ctx, key) })
			return value.(string), err
		}
	}))
}

// wary learns from its first failed store that such a store may have committed. Only that first
// one leaves a stale value, and every history that is cut short in a store teaches the lesson.
type wary struct {
	aside
	warned *bool
}

func (w wary) Put(ctx context.Context, key, value string) error {
	_, err := w.db.Store(ctx, key, value)
	if err != nil && !*w.warned {
		*w.warned = true
		return err
	}
	w.rdb.Del(ctx, key)
	return err
}

var packageWarned bool

func TestStateOnRarePath(t *testing.T) {
	t.Parallel()
	failing := schedule.Scenario{Writers: 1, Warm: true, Untimed: true, Faults: schedule.Faults{SourceError: 1}}
	var captured bool
	for _, factory := range []strategies.Factory{
		func(env strategies.Env) strategies.Strategy { return wary{asideOf(env), &packageWarned} },
		func(env strategies.Env) strategies.Strategy { return wary{asideOf(env), &captured} },
		func(env strategies.Env) strategies.Strategy {
			w := wary{asideOf(env), &packageWarned}
			return hiddenWary{w, w.Get}
		},
		func(env strategies.Env) strategies.Strategy {
			w := wary{asideOf(env), &captured}
			return hiddenWary{w, w.Get}
		},
	} {
		expect(t, factory, breaks(failing, properties.Converges()))
	}
}

// hiddenWary has a closure, which hides its memory.
type hiddenWary struct {
	wary
	read getter
}
