// Package realredis runs cache code against a real Redis: it replays a counterexample there, and
// measures stampedes in wall-clock time.
//
// The server is a private one that this package starts, or one that the user runs. Either way every
// key and channel gets a random prefix, and only commands that stay under it are sent.
package realredis

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/cachecheck/cachecheck/internal/redisconn"
	"github.com/cachecheck/cachecheck/internal/redisserver"
)

// Server is a real Redis. It runs one replay or one burst at a time.
type Server struct {
	address redisconn.Address
	prefix  string
	private *redisserver.Server // nil for a server that the user runs
	replay  *replayer           // nil until the first step
	closed  bool
}

// Open connects to the Redis at a redis://, rediss:// or unix:// URL, whose database must be empty.
// With an empty URL it starts a private redis-server. The context bounds only the opening.
func Open(ctx context.Context, url string) (*Server, error) {
	s := &Server{prefix: "cachecheck:" + rand.Text()[:12] + ":"}
	var err error
	if url == "" {
		if s.private, err = redisserver.Start(ctx); err != nil {
			return nil, err
		}
		s.address = redisconn.Socket(s.private.Socket)
		return s, nil
	}
	if s.address, err = redisconn.ParseURL(url); err != nil {
		return nil, err
	}
	if err := s.withConn(ctx, s.requireEmpty); err != nil {
		return nil, err
	}
	return s, nil
}

// Reset removes the keys made so far and forgets the steps applied, so that another replay can begin.
func (s *Server) Reset() error {
	s.endReplay()
	// Cleaning up is most needed once the user's context has ended.
	err := s.withConn(context.Background(), func(conn *redisconn.Conn) error { return ownKeys{conn, s.prefix}.removeAll() })
	if err != nil && s.private == nil {
		return fmt.Errorf("keys that match %s* may be left in database %d: %w", s.prefix, s.address.Database(), err)
	}
	return err
}

// Close stops a private server. From any other it removes the keys that were made through s.
func (s *Server) Close() error {
	if s.closed {
		return nil
	}
	defer func() { s.closed = true }()
	if s.private == nil {
		return s.Reset()
	}
	s.endReplay()
	s.private.Stop()
	return nil
}

func (s *Server) dial(ctx context.Context) (*redisconn.Conn, error) {
	if s.closed {
		return nil, fmt.Errorf("the Redis at %s was closed", s.address)
	}
	return s.address.Dial(ctx)
}

func (s *Server) withConn(ctx context.Context, use func(*redisconn.Conn) error) error {
	conn, err := s.dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return use(conn)
}

func (s *Server) requireEmpty(conn *redisconn.Conn) error {
	size, err := conn.Do([]string{"DBSIZE"})
	if err == nil && size[0].Text != "0" {
		return fmt.Errorf("database %d of the Redis at %s is not empty (DBSIZE is %d): name an empty one in the URL",
			s.address.Database(), s.address, integer(size[0]))
	}
	return err
}
