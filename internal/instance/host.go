package instance

import (
	"sync/atomic"
	"unsafe"

	"github.com/cachecheck/cachecheck/internal/bubble"
	"github.com/cachecheck/cachecheck/internal/memory"
	"github.com/cachecheck/cachecheck/strategies"
)

// Host is the [Runner] that runs instances in this process.
type Host struct {
	Factory strategies.Factory
	// OwnsProcess lets the host seed crypto/rand, which would disturb other tests.
	OwnsProcess bool
	// Test is the address of a testing.T that the code may capture, and that is no part of its state.
	Test unsafe.Pointer

	// Steps counts inputs as they begin, so that a watchdog can tell a stuck one.
	Steps atomic.Int64
	// TearingDown says that the code now running is of a history that is over.
	TearingDown atomic.Bool
	// Leaks counts the sessions whose goroutines could not be ended.
	Leaks int

	sessions map[int]*link
	math     globalMath
	scanner  *memory.Scanner
	// scanned is the session that lastScan is of, until its next step.
	scanned  *session
	lastScan memory.Print
}

// link joins a session's bubble to the outside.
type link struct {
	requests chan *Request
	outputs  chan *Output
	leaked   bool
	past     []*Request // kept while math/rand goes unseeded
}

// Run implements [Runner].
func (h *Host) Run(req *Request) (*Output, error) {
	if err := bubble.Verify(); err != nil {
		return nil, err
	}
	if req.First {
		h.scanner, h.scanned = nil, nil
	}
	if req.Inputs[0].Kind == Boot {
		h.End(req.Session)
		h.begin(req.Session)
	}
	l := h.sessions[req.Session]
	unseeded := req.Repeatable && !h.math.used
	l.requests <- req
	out := <-l.outputs
	if !unseeded {
		return out, nil
	}
	if l.past = append(l.past, req); h.math.used {
		for _, req := range l.past {
			out, _ = h.Run(req) // Verify has passed
		}
	}
	return out, nil
}

func (h *Host) begin(id int) {
	l := &link{requests: make(chan *Request), outputs: make(chan *Output)}
	if h.sessions == nil {
		h.sessions = map[int]*link{}
	}
	h.sessions[id] = l
	go func() {
		defer close(l.outputs)
		l.leaked = bubble.Run(func(b *bubble.Bubble) {
			growStack()
			s := newSession(h, b)
			defer s.tearDown()
			for req := range l.requests {
				l.outputs <- s.run(req)
			}
		})
	}()
}

// End tears a session down, if it is live.
func (h *Host) End(id int) {
	l := h.sessions[id]
	if l == nil {
		return
	}
	delete(h.sessions, id)
	h.Steps.Add(1)
	h.TearingDown.Store(true)
	defer h.TearingDown.Store(false)
	close(l.requests)
	<-l.outputs
	if l.leaked {
		h.Leaks++
	}
}

// Close tears every session down.
func (h *Host) Close() {
	for id := range h.sessions {
		h.End(id)
	}
}
