package instance

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cachecheck/cachecheck/internal/keyspace"
	"github.com/cachecheck/cachecheck/internal/resp"
)

// conn is an in-memory connection to Redis. Its commands become operations one at a time, so that
// other clients can come between those of a pipeline. The session's mutex guards it.
type conn struct {
	s       *session
	changed chan struct{}

	partial string     // of a command
	queue   [][]string // commands not yet answered
	from    origin
	sender  string // of the last EVALSHA
	waiting *wait
	replies []byte

	// The session watches the read deadline itself, so that a pause does not run it down: the
	// process may as well have stopped just before it set the deadline.
	deadline time.Time
	reading  bool
	broken   error

	selected      bool // a database other than the default
	watch         int32
	subscriptions []keyspace.Subscription
}

func (s *session) dial(context.Context, string, string) (net.Conn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := &conn{s: s, changed: make(chan struct{}, 1)}
	s.conns = append(s.conns, c)
	return c, nil
}

func (c *conn) Write(b []byte) (int, error) {
	c.s.mu.Lock()
	defer c.s.mu.Unlock()
	if c.broken != nil {
		return 0, c.broken
	}
	if c.s.closing {
		c.s.refuse()
	}
	c.partial += string(b)
	for c.partial != "" {
		command, rest, err := resp.Cut(c.partial)
		if errors.Is(err, resp.ErrShort) {
			break
		}
		if err != nil || len(command.Items) == 0 {
			c.s.failLocked(Unsupported, "the code sent Redis something that is not a command", callSite())
			return 0, resp.ErrMalformed
		}
		words := command.Words()
		if words[0] = strings.ToUpper(words[0]); strings.HasPrefix(words[0], "EVALSHA") {
			c.sender = sender()
		}
		c.partial, c.queue = rest, append(c.queue, words)
	}
	if c.skipLocal(); len(c.queue) > 0 {
		c.from = c.s.caller()
		c.serve()
	}
	return len(b), nil
}

func (c *conn) Read(b []byte) (int, error) {
	for {
		if n, err := c.poll(b); n > 0 || err != nil {
			return n, err
		}
		<-c.changed
	}
}

func (c *conn) poll(b []byte) (n int, err error) {
	c.s.mu.Lock()
	defer c.s.mu.Unlock()
	switch {
	case len(c.replies) > 0:
		n = copy(b, c.replies)
		c.replies = c.replies[n:]
	case c.broken != nil:
		err = c.broken
	case !c.deadline.IsZero() && !time.Now().Before(c.deadline):
		err = os.ErrDeadlineExceeded
	}
	c.reading = n == 0 && err == nil
	return n, err
}

func (c *conn) signal() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

func (c *conn) reply(raw string) {
	c.replies = append(c.replies, raw...)
	c.signal()
}

func (c *conn) answer(p Payload) {
	op := &c.waiting.op
	c.waiting = nil
	switch {
	case p.Kind == Fail:
		c.sever(io.EOF)
		return
	case op.Kind == Subscribe:
		c.subscribe(op.Commands[0])
	default:
		c.reply(p.Data)
	}
	if c.serve(); c.waiting != nil {
		c.waiting.op.Pipelined = true
	}
}

func (c *conn) sever(cause error) {
	if c.waiting != nil {
		c.s.abandon(c.waiting)
	}
	c.broken, c.waiting, c.queue, c.subscriptions = cause, nil, nil, nil
	c.s.conns = slices.DeleteFunc(c.s.conns, func(other *conn) bool { return other == c })
	c.signal()
}

func (c *conn) Close() error {
	c.s.mu.Lock()
	defer c.s.mu.Unlock()
	c.sever(net.ErrClosed)
	return nil
}

func (c *conn) SetReadDeadline(t time.Time) error {
	c.s.mu.Lock()
	defer c.s.mu.Unlock()
	c.deadline = t
	if c.reading {
		c.signal()
	}
	return nil
}

// expireReads wakes the reads whose deadline has come.
func (s *session) expireReads(paused time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.conns {
		if c.reading && !c.deadline.IsZero() {
			if c.deadline = c.deadline.Add(paused); !time.Now().Before(c.deadline) {
				c.signal()
			}
		}
	}
}

var loopback = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 6379}

func (c *conn) SetDeadline(t time.Time) error    { return c.SetReadDeadline(t) }
func (c *conn) SetWriteDeadline(time.Time) error { return nil }
func (c *conn) LocalAddr() net.Addr              { return loopback }
func (c *conn) RemoteAddr() net.Addr             { return loopback }
