package instance

import (
	"context"
	"reflect"
	"runtime"
	"strings"

	"github.com/redis/go-redis/v9"
)

// frameHook tells the session when a call is inside one command of Env.Redis. The code sees only
// how that ends, however many attempts go-redis makes.
type frameHook struct{ s *session }

func (frameHook) DialHook(next redis.DialHook) redis.DialHook { return next }

func (frameHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (h frameHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	if !strings.HasPrefix(runtime.FuncForPC(reflect.ValueOf(next).Pointer()).Name(), "github.com/redis/go-redis/v9.") {
		h.s.hooked.Store(true)
	}
	return func(ctx context.Context, cmd redis.Cmder) error {
		h.nest(1)
		defer h.nest(-1)
		return next(ctx, cmd)
	}
}

func (h frameHook) nest(by int) {
	h.s.mu.Lock()
	defer h.s.mu.Unlock()
	c := h.s.slots[h.s.currentSlot()]
	// A retry may open a connection, whose handshake is a command within the command.
	if c.frames == 0 || c.frames+by == 0 {
		c.attempt = nil
	}
	c.frames += by
}

// number gives an operation its sequence number. A retry keeps that of the first attempt.
func (c *slot) number(op *Op) {
	if c.attempt == nil || c.attempt.Content() != op.Content() {
		c.ops++
	}
	if op.ID.Seq = c.ops; c.frames == 1 && op.Kind == Command && c.waits == 1 {
		c.attempt = op
	} else {
		c.attempt = nil
	}
}

// surveyFrames fills in where the running calls are, given the goroutines beyond theirs.
func (s *session) surveyFrames(out *Output, extra int) {
	out.Parked = extra == 0
	backoffs, framedReads := 0, 0
	for i, c := range s.slots {
		framed := c.running && extra == 0 && c.frames == 1 && c.attempt != nil && !s.hooked.Load()
		if framed {
			out.Commands = append(out.Commands, OpID{int32(i), c.ops})
			backoffs += 1 - c.waits
			framedReads += c.waits
		}
		out.Parked = out.Parked && (!c.running || framed || c.waits == 1)
	}
	reads := 0
	for _, c := range s.conns {
		if c.reading {
			reads++
		}
	}
	out.Timed = out.Sleeps > backoffs || reads > framedReads
}
