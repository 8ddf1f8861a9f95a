package instance

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/cachecheck/cachecheck/strategies"
)

// wait is an operation that has not been answered. Exactly one of conn and gate is set.
type wait struct {
	op   Op
	conn *conn
	gate chan Payload
	// assured says that the answer is about to come, and counts even if the context ends first.
	assured bool
}

// origin is the call and the line that an operation comes from.
type origin struct {
	slot int32
	site string
}

// caller returns the origin of the calling goroutine's operation.
func (s *session) caller() origin {
	o := origin{slot: s.currentSlot()}
	if s.detailed {
		o.site = callSite()
	}
	return o
}

func (s *session) await(w *wait, from origin) {
	w.op.ID.Slot, w.op.Site = from.slot, from.site
	s.waits = append(s.waits, w)
}

func (s *session) abandon(w *wait) {
	i := slices.Index(s.waits, w)
	if i < 0 {
		return
	}
	s.waits = slices.Delete(s.waits, i, i+1)
	if w.op.ID.Seq != 0 {
		s.out.Abandoned = append(s.out.Abandoned, w.op.ID)
	}
}

func (s *session) assure(id OpID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.waits {
		w.assured = w.assured || w.op.ID == id
	}
}

func (s *session) answer(id OpID, p Payload) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.waits, func(w *wait) bool { return w.op.ID == id })
	if i < 0 {
		s.failLocked(Diverged, "the code did not repeat itself", "")
		return
	}
	w := s.waits[i]
	s.waits = slices.Delete(s.waits, i, i+1)
	if w.conn != nil {
		w.conn.answer(p)
	} else {
		w.gate <- p
	}
}

// maxRefusals is how many operations may fail during teardown before their goroutines are ended.
const maxRefusals = 200

// refuse counts an operation that comes during teardown. Goexit breaks some libraries, so it is
// kept for code that would retry for ever. The caller must release mu by defer.
func (s *session) refuse() {
	if s.refusals++; s.refusals > maxRefusals {
		runtime.Goexit()
	}
}

var errSource = errors.New("source unavailable")

// source is the database as the instance sees it: every call waits for the world's answer.
type source struct{ s *session }

func (src source) Load(ctx context.Context, key string) (strategies.Row, error) {
	return src.ask(ctx, Op{Kind: Load, Key: key})
}

func (src source) Store(ctx context.Context, key, value string) (strategies.Row, error) {
	return src.ask(ctx, Op{Kind: Store, Key: key, Value: value})
}

func (src source) Delete(ctx context.Context, key string) (strategies.Row, error) {
	return src.ask(ctx, Op{Kind: Delete, Key: key})
}

func (src source) ask(ctx context.Context, op Op) (strategies.Row, error) {
	if err := ctx.Err(); err != nil {
		return strategies.Row{}, err
	}
	op.Tenant, op.Identity = strategies.Tenant(ctx), strategies.Identity(ctx)
	w := &wait{op: op, gate: make(chan Payload, 1)}
	src.send(w)
	var p Payload
	select {
	case p = <-w.gate:
	case <-ctx.Done():
		if src.giveUp(w) {
			return strategies.Row{}, ctx.Err()
		}
		p = <-w.gate
	}
	row := strategies.Row{Value: p.Data, Version: p.Version}
	switch p.Kind {
	case Fail:
		return strategies.Row{}, errSource
	case Missing:
		return row, strategies.ErrNotFound
	default:
		return row, nil
	}
}

// giveUp abandons an operation, and reports whether it could.
func (src source) giveUp(w *wait) bool {
	src.s.mu.Lock()
	defer src.s.mu.Unlock()
	if !w.assured {
		src.s.abandon(w)
	}
	return !w.assured
}

func (src source) send(w *wait) {
	s := src.s
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing {
		s.refuse()
		w.gate <- Payload{Kind: Fail}
		return
	}
	s.await(w, s.caller())
}
