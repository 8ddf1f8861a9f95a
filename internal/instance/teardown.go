package instance

import (
	"context"
	"io"
	"net"
	"slices"
	"time"

	"go.uber.org/goleak"
)

// shutDown fails every operation, now and from now on, and closes the strategy.
func (s *session) shutDown() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing {
		return
	}
	s.closing = true
	for _, w := range s.waits {
		if w.gate != nil {
			w.gate <- Payload{Kind: Fail}
			continue
		}
		// An error reply, unlike a reset, is not retried.
		for range w.op.Commands {
			w.conn.reply(replyClosed)
		}
		w.conn.waiting = nil
		w.conn.serve()
	}
	s.waits = nil
	switch closer := s.strategy.(type) {
	case io.Closer:
		go s.guard("Close", func() { _ = closer.Close() })
	case interface{ Close(context.Context) error }:
		go s.guard("Close", func() { _ = closer.Close(context.Background()) })
	case interface{ Close() }:
		go s.guard("Close", closer.Close)
	}
}

// grace is how long goroutines get, in virtual time, to notice that their instance is closing.
const grace = 10 * time.Second

// Somewhere is the note of a Close that leaves goroutines, if its request lacked Leaks.
const Somewhere = "somewhere"

func (s *session) closeAndFindLeaks() string {
	s.shutDown()
	s.bubble.Wait()
	if s.bubble.Goroutines() > 0 {
		time.Sleep(grace)
		s.bubble.Wait()
	}
	if s.bubble.Goroutines() == 0 {
		return ""
	} else if s.others == nil {
		return Somewhere
	}
	err := goleak.Find(s.others, goleak.IgnoreAnyFunction("testing/synctest.testingSynctestTest"))
	if err == nil {
		return ""
	}
	if site := SiteInStack(err.Error()); site != "" {
		return "at " + ShortSite(site)
	}
	return "in a Redis client or subscription that was left open"
}

// tearDown ends the session's goroutines, as far as they let it.
func (s *session) tearDown() {
	for _, c := range s.slots[1:] {
		c.cancel()
	}
	s.shutDown()
	s.bubble.Wait()
	if s.bubble.Goroutines() > 0 {
		time.Sleep(grace)
	}
	_ = s.client.Close()
	s.mu.Lock()
	for _, c := range slices.Clone(s.conns) {
		c.sever(net.ErrClosed)
	}
	s.mu.Unlock()
	s.bubble.Wait()
}
