package keyspace

import (
	"testing"
	"time"
)

func TestLockRoundTrip(t *testing.T) {
	m := NewMachine()
	defer m.Close()
	r := m.Exec(State{}, Request{Commands: [][]string{{"set", "lock", "me", "px", "2000", "nx"}}})
	if r.Reply != "+OK\r\n" || r.State.Entries[0].TTL != 2*time.Second {
		t.Fatalf("%+v", r)
	}
	r = m.Exec(r.State, Request{Commands: [][]string{{"eval", `if redis.call("get", KEYS[1]) == ARGV[1].."e" then return redis.call("del", KEYS[1])+1 end`, "1", "lock", "m"}}})
	if r.Reply != ":2\r\n" || len(r.State.Entries) != 0 {
		t.Fatalf("%+v", r)
	}
}
