package keyspace

import (
	"bufio"
	"bytes"
	"slices"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"

	"github.com/cachecheck/cachecheck/internal/resp"
)

// store is a miniredis that holds the keys of one request.
type store struct {
	redis  *miniredis.Miniredis
	db     *miniredis.RedisDB
	peer   *server.Peer
	output bytes.Buffer
	// loadedTTLs are the exact TTLs of the loaded keys. miniredis gets each in whole milliseconds,
	// as Redis would, plus its position here in nanoseconds. So a TTL of 0 is not taken for none,
	// and a TTL that the request kept or moved can be restored.
	loadedTTLs []time.Duration
}

func newStore() *store {
	s := &store{redis: miniredis.NewMiniRedis()}
	// Only Dial starts miniredis without a socket. Closing the server ends the connection's
	// goroutines and leaves Dispatch working.
	conn, err := s.redis.Dial()
	if err != nil {
		panic(err)
	}
	conn.Close()
	s.redis.Server().Close()
	s.redis.SetTime(time.Unix(0, 0)) // it is given only relative times, so any fixed one will do
	s.db = s.redis.DB(0)
	s.peer = server.NewPeer(bufio.NewWriterSize(&s.output, 256))
	return s
}

func (s *store) close() { s.redis.Close() }

func (s *store) reset() {
	s.db.FlushDB()
	s.loadedTTLs = s.loadedTTLs[:0]
}

func (s *store) do(words ...string) resp.Value {
	s.output.Reset()
	s.redis.Server().Dispatch(s.peer, words)
	s.peer.Flush()
	reply, _, err := resp.Cut(s.output.String())
	if err != nil {
		panic(err)
	}
	return reply
}

// watchWrites returns a function that reports whether key has been written since, even with the
// value that was there.
func (s *store) watchWrites(key string) (written func() bool) {
	var output bytes.Buffer
	watcher := server.NewPeer(bufio.NewWriterSize(&output, 32))
	s.redis.Server().Dispatch(watcher, []string{"WATCH", key})
	return func() bool {
		s.redis.Server().Dispatch(watcher, []string{"MULTI"})
		s.redis.Server().Dispatch(watcher, []string{"EXEC"})
		watcher.Flush()
		return bytes.HasSuffix(output.Bytes(), []byte("*-1\r\n"))
	}
}

var creators = map[string]string{"string": "SET", "hash": "HSET", "set": "SADD", "zset": "ZADD", "list": "RPUSH"}

func (s *store) load(e Entry) {
	words := append([]string{creators[e.Type], e.Key}, e.Items...)
	if e.Type == "zset" {
		slices.Reverse(words[2:]) // ZADD takes each score before its member
	}
	if reply := s.do(words...); reply.Kind == resp.Error {
		panic("malformed entry: " + reply.Text)
	}
	if e.TTL != NoTTL {
		s.loadedTTLs = append(s.loadedTTLs, e.TTL)
		// Redis's clock has microseconds, and a millisecond that has begun counts as left.
		roundedUp := (e.TTL + time.Millisecond - time.Microsecond).Truncate(time.Millisecond)
		s.db.SetTTL(e.Key, roundedUp+time.Duration(len(s.loadedTTLs)))
	}
}

func (s *store) entry(key string) (e Entry, exists bool) {
	e = Entry{Key: key, Type: s.db.Type(key), TTL: s.db.TTL(key)}
	switch e.Type {
	case "":
		return Entry{}, false
	case "string":
		e.Items = []string{s.do("GET", key).Text}
	case "hash":
		e.Items = s.do("HGETALL", key).Words()
	case "set":
		e.Items = s.do("SMEMBERS", key).Words()
	case "list":
		e.Items = s.do("LRANGE", key, "0", "-1").Words()
	case "zset":
		pairs := slices.Chunk(s.do("ZRANGE", key, "0", "-1", "WITHSCORES").Words(), 2)
		e.Items = slices.Concat(slices.SortedFunc(pairs, slices.Compare)...)
	}
	if position := e.TTL % time.Millisecond; position > 0 {
		e.TTL = s.loadedTTLs[position-1]
	} else if e.TTL == 0 {
		e.TTL = NoTTL
	}
	return e, true
}
