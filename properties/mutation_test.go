package properties_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/strategies"
)

// mutation removes a safeguard from a real strategy, by changing its steps on their way to Redis
// and the source. A step is a command's name, a script's title, "load" or "store".
type mutation struct {
	step string

	old, new    string // replaces text in the script
	drop        string // leaves out this word of the command
	dropTTL     bool
	skip        int  // leaves out the step the n-th time that a call takes it
	first, last bool // moves the step to the start or the end of its call
	retried     bool // lets go-redis send the step again
	sameTokens  bool
}

// mutant wraps a strategy, its source and its client.
type mutant struct {
	mutation
	strategy strategies.Strategy
	source   strategies.Source
}

func mutate(factory strategies.Factory, change mutation) strategies.Factory {
	return func(env strategies.Env) strategies.Strategy {
		m := &mutant{mutation: change, source: env.Source}
		env.Source = m
		env.Redis.AddHook(m)
		if change.sameTokens {
			env.Rand = rand.New(constant{})
		}
		m.strategy = factory(env)
		return m
	}
}

type constant struct{}

func (constant) Uint64() uint64 { return 1<<63 + 1 }

// progress is what one call has done. It travels in the context, as its own key.
type progress struct {
	taken     int
	loaded    *strategies.Row
	postponed func() error
}

func progressOf(ctx context.Context) *progress { return ctx.Value((*progress)(nil)).(*progress) }

func track(ctx context.Context) context.Context {
	return context.WithValue(ctx, (*progress)(nil), new(progress))
}

func (m *mutant) Get(ctx context.Context, key string) (string, error) {
	if ctx = track(ctx); m.step == "load" && m.first {
		row, err := m.source.Load(ctx, key)
		if err != nil {
			return "", err
		}
		progressOf(ctx).loaded = &row
	}
	return m.strategy.Get(ctx, key)
}

func (m *mutant) Put(ctx context.Context, key, value string) error {
	ctx = track(ctx)
	if err := m.strategy.Put(ctx, key, value); err != nil || progressOf(ctx).postponed == nil {
		return err
	}
	return progressOf(ctx).postponed()
}

func (m *mutant) Load(ctx context.Context, key string) (strategies.Row, error) {
	if row := progressOf(ctx).loaded; row != nil {
		return *row, nil
	}
	return m.source.Load(ctx, key)
}

func (m *mutant) Store(ctx context.Context, key, value string) (row strategies.Row, err error) {
	store := func() error {
		row, err = m.source.Store(ctx, key, value)
		return err
	}
	if m.step == "store" && m.last {
		progressOf(ctx).postponed = store
		return row, nil
	}
	err = store()
	return row, err
}

func (m *mutant) DialHook(next redis.DialHook) redis.DialHook { return next }

func (m *mutant) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (m *mutant) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if cmd.Name() == "evalsha" {
			return redis.ErrNoScript // so that the script's text follows
		}
		if stepOf(cmd) != m.step {
			return next(ctx, cmd)
		}
		call := progressOf(ctx)
		switch call.taken++; {
		case call.taken == m.skip && m.step == "get":
			return redis.Nil
		case call.taken == m.skip:
			return nil
		case m.last:
			call.postponed = func() error { return next(ctx, cmd) }
			return nil
		case m.retried:
			return next(ctx, retriedCmd{cmd})
		case m.drop != "" || m.dropTTL:
			return next(ctx, rewordedCmd{cmd, m.shorten(cmd.Args())})
		case m.old != "":
			cmd.Args()[1] = strings.Replace(fmt.Sprint(cmd.Args()[1]), m.old, m.new, 1)
		}
		return next(ctx, cmd)
	}
}

func stepOf(cmd redis.Cmder) string {
	if cmd.Name() != "eval" {
		return cmd.Name()
	}
	title, _, _ := strings.Cut(fmt.Sprint(cmd.Args()[1]), "\n")
	return strings.TrimPrefix(title, "-- ")
}

func (m *mutant) shorten(words []any) []any {
	words = slices.Clone(words)
	if i := slices.IndexFunc(words, func(word any) bool { return word == "ex" || word == "px" }); i >= 0 && m.dropTTL {
		return slices.Delete(words, i, i+2)
	}
	return slices.DeleteFunc(words, func(word any) bool { return word == m.drop })
}

type retriedCmd struct{ redis.Cmder }

func (retriedCmd) NoRetry() bool { return false }

type rewordedCmd struct {
	redis.Cmder
	words []any
}

func (c rewordedCmd) Args() []any { return c.words }
