package strategies_test

import (
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"

	"github.com/cachecheck/cachecheck/clock"
	"github.com/cachecheck/cachecheck/internal/resp"
	"github.com/cachecheck/cachecheck/strategies"
)

var errSource = errors.New("source failed")

type storedRow struct {
	strategies.Row
	deleted bool
}

// source is a table. A load picks its row and then takes loadTime; a store takes storeTime and then
// commits.
type source struct {
	loadTime, storeTime atomic.Int64
	loads               atomic.Int64

	mu   sync.Mutex
	rows map[string]storedRow
	err  error
}

func newSource() *source {
	s := &source{rows: map[string]storedRow{}}
	s.set("k", "v0")
	return s
}

func (s *source) slowLoads(d time.Duration)  { s.loadTime.Store(int64(d)) }
func (s *source) slowStores(d time.Duration) { s.storeTime.Store(int64(d)) }

func (s *source) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = err
}

func (s *source) set(key, value string) { _, _ = s.commit(key, value, false) }

func (s *source) commit(key, value string, deleted bool) (strategies.Row, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.rows[key] = storedRow{strategies.Row{Value: value, Version: s.rows[key].Version + 1}, deleted}
	}
	return s.rows[key].Row, s.err
}

func (s *source) Load(ctx context.Context, key string) (strategies.Row, error) {
	s.loads.Add(1)
	s.mu.Lock()
	row, found := s.rows[key]
	err := s.err
	s.mu.Unlock()
	if err == nil && (!found || row.deleted) {
		err = strategies.ErrNotFound
	}
	if err := take(ctx, &s.loadTime); err != nil {
		return strategies.Row{}, err
	}
	return row.Row, err
}

func (s *source) Store(ctx context.Context, key, value string) (strategies.Row, error) {
	cancelled := take(ctx, &s.storeTime) // commits all the same, as a database may
	row, err := s.commit(key, value, false)
	return row, errors.Join(cancelled, err)
}

func (s *source) Delete(_ context.Context, key string) (strategies.Row, error) {
	return s.commit(key, "", true)
}

func take(ctx context.Context, d *atomic.Int64) error {
	if d.Load() == 0 {
		return ctx.Err()
	}
	return clock.Wall().Sleep(ctx, time.Duration(d.Load()))
}

// fate is what befalls a command.
type fate int

const (
	runs fate = iota
	refused
	replyLost
	held // unanswered, until landHeld
)

// server is miniredis in virtual time, behind connections that log commands and inject faults.
type server struct {
	*miniredis.Miniredis
	instances uint64

	mu      sync.Mutex
	now     time.Time
	scripts map[string]string // names by digest
	log     []string
	fault   fate
	target  string // the prefix of the commands that the fault strikes
	strikes int
	late    []byte
	conns   []net.Conn
}

func newServer(t *testing.T) *server {
	s := &server{Miniredis: miniredis.NewMiniRedis(), now: time.Now(), scripts: map[string]string{}}
	t.Cleanup(s.Close)
	return s
}

func (s *server) catchUp() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.FastForward(time.Since(s.now))
	s.now = time.Now()
}

func (s *server) strike(f fate, target string, times int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault, s.target, s.strikes = f, target, times
}

func (s *server) goDown() { s.strike(refused, "", 1<<30) }
func (s *server) heal()   { s.strike(runs, "", 0) }

func (s *server) takeLog() (log []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	log, s.log = s.log, nil
	return log
}

// landHeld runs the command that was last held.
func (s *server) landHeld() error {
	conn, err := s.Dial()
	if err != nil {
		return err
	}
	s.catchUp()
	return runUnheard(conn, s.late)
}

func runUnheard(conn net.Conn, command []byte) error {
	_, writeErr := conn.Write(command)
	_, readErr := conn.Read(make([]byte, 4096))
	return errors.Join(writeErr, readErr, conn.Close())
}

var tokens = regexp.MustCompile(`\bt[0-9a-f]{16}\b`)

// admit decides a command's fate. In the log, a script goes by the name in its first line.
func (s *server) admit(command []byte) fate {
	s.catchUp()
	s.mu.Lock()
	defer s.mu.Unlock()
	value, _, err := resp.Cut(string(command))
	if err != nil {
		panic(err)
	}
	words := value.Words()
	switch words[0] {
	case "hello":
		return runs
	case "eval":
		digest := fmt.Sprintf("%x", sha1.Sum([]byte(words[1])))
		s.scripts[digest] = strings.Fields(words[1])[1]
		words = append([]string{s.scripts[digest]}, words[3:]...)
	case "evalsha":
		if s.scripts[words[1]] == "" {
			return runs // and is answered with NOSCRIPT
		}
		words = append([]string{s.scripts[words[1]]}, words[3:]...)
	}
	line := tokens.ReplaceAllString(strings.Join(words, " "), "TOKEN")
	if s.strikes == 0 || !strings.HasPrefix(line, s.target) {
		s.log = append(s.log, line)
		return runs
	}
	s.strikes--
	if s.fault == held {
		s.late = append([]byte(nil), command...)
	}
	return s.fault
}

func (s *server) dial(context.Context, string, string) (net.Conn, error) {
	conn, err := s.Dial()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conns = append(s.conns, conn)
	return faultyConn{conn, s}, err
}

func (s *server) hangUp() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.conns {
		conn.Close()
	}
}

type faultyConn struct {
	net.Conn
	server *server
}

func (c faultyConn) Write(command []byte) (int, error) {
	switch c.server.admit(command) {
	case refused:
		return 0, io.EOF
	case replyLost:
		return 0, errors.Join(io.EOF, runUnheard(c.Conn, command))
	case held:
		return len(command), nil
	}
	return c.Conn.Write(command)
}
