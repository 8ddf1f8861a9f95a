package gated

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/strategies"
)

// source is every value that the one row has had.
type source struct{ values []string }

func (s *source) version(value string) int { return slices.Index(s.values, value) }

func (s *source) row() strategies.Row {
	return strategies.Row{Value: s.values[len(s.values)-1], Version: int64(len(s.values))}
}

// caller is one goroutine's gate, as a go-redis hook and as its view of the source.
type caller struct {
	client      *redis.Client
	source      *source
	reads       bool
	onFirstStep func()
	released    chan struct{}
	stopped     chan bool // true at a gate, false once the call has returned
}

func newCaller(client *redis.Client, s *source) *caller {
	return &caller{client: client, source: s, released: make(chan struct{}), stopped: make(chan bool)}
}

// start runs a call up to its first gate, and reports whether it has one.
func (c *caller) start(call func()) bool {
	go func() {
		call()
		c.stopped <- false
	}()
	return <-c.stopped
}

// step runs the call up to its next gate, and reports whether it has one.
func (c *caller) step() bool {
	if c.onFirstStep != nil {
		c.onFirstStep()
		c.onFirstStep = nil
	}
	c.released <- struct{}{}
	return <-c.stopped
}

func (c *caller) gate() {
	c.stopped <- true
	<-c.released
}

func (c *caller) Load(context.Context, string) (strategies.Row, error) {
	c.gate()
	return c.source.row(), nil
}

func (c *caller) Store(_ context.Context, _, value string) (strategies.Row, error) {
	c.gate()
	c.source.values = append(c.source.values, value)
	return c.source.row(), nil
}

func (c *caller) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		c.gate()
		return next(ctx, cmd)
	}
}

func (*caller) DialHook(next redis.DialHook) redis.DialHook { return next }

func (*caller) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}
