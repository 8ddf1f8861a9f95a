package realredis_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/internal/keyspace"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/redisserver/redistest"
	"github.com/cachecheck/cachecheck/realredis"
)

// In a template, k is a key, n a duration, and at and sat are absolute times in ms and s.
var templates = strings.Split("SET k 1,SET k 1 PX n,SET k 1 ex n NX,SET k 1 PXAT at,SET k 1 EXAT sat,SET k 2 KEEPTTL GET,"+
	"SET k 1 PX n EX n,SET k 1 PX,SETEX k n 1,PSETEX k n 1,GETEX k PX n,GETEX k PXAT at,GETEX k PERSIST,GET k,INCR k,MGET k k,"+
	"PEXPIRE k n,PEXPIRE k n GT,EXPIRE k n LT,EXPIRE k n NX,PEXPIREAT k at,EXPIREAT k sat,PEXPIRE k x,PERSIST k,"+
	"TTL k,PTTL k,EXPIRETIME k,PEXPIRETIME k,TTL,RENAME k k,DEL k k,KEYS *,SCAN 0 MATCH [ab],"+
	"HSET k n 1,HGETALL k,SADD k n,SUNION k k,ZADD k n n,RPUSH k n,LPOP k 1", ",")

// generate returns a trace of random commands and ticks, with the model's replies and keys.
func generate(seed uint64, length int) steps {
	random := rand.New(rand.NewPCG(seed, 0))
	machine := keyspace.NewMachine()
	defer machine.Close()
	var state keyspace.State
	var now time.Duration
	var trace steps
	span := func() int64 { return []int64{-1, 0, 1, 2, 500, 1000, 1499}[random.IntN(7)] }
	for len(trace) < length {
		var step model.Step
		if random.IntN(5) == 0 {
			passed := time.Duration(max(span(), 1)) * ms
			now += passed
			step = tick(now)
			var left []keyspace.Entry
			for _, e := range state.Entries {
				if e.TTL != keyspace.NoTTL {
					if e.TTL -= passed; e.TTL < 0 {
						step.Expired = append(step.Expired, model.Text(e.Key))
						continue
					}
				}
				left = append(left, e)
			}
			state.Entries = left
		} else {
			words := strings.Fields(templates[random.IntN(len(templates))])
			for i, word := range words {
				at := model.Epoch.Add(now).UnixMilli() + span()
				values := map[string]any{"k": string(rune('a' + random.IntN(3))), "n": span(), "at": at, "sat": at / 1000}
				if value, ok := values[word]; ok {
					words[i] = fmt.Sprint(value)
				}
			}
			if random.IntN(3) == 0 {
				words = append([]string{"EVAL", "return redis.call(unpack(ARGV))", "0"}, words...)
			}
			result := machine.Exec(state, keyspace.Request{Commands: [][]string{words}, Now: model.Epoch.Add(now)})
			if result.Unsupported != "" {
				continue
			}
			state, step = result.State, send("", words...)
			step.At, step.Reply = now, model.Text(result.Reply)
		}
		step.State = &model.Snapshot{}
		for _, e := range state.Entries {
			key := model.Key{Name: model.Text(e.Key), Type: e.Type, Items: model.Convert[model.Text](e.Items)}
			if e.TTL != keyspace.NoTTL {
				key.Expires = max(now+e.TTL, 1)
			}
			step.State.Keys = append(step.State.Keys, key)
		}
		trace = append(trace, step)
	}
	return trace
}

func TestTheModelsTracesReplay(t *testing.T) {
	if err := replay(t, open(t, ""), generate(1, 2000)...); err != nil {
		t.Error(err)
	}
}

// BenchmarkReplay includes the server's start and stop.
func BenchmarkReplay(b *testing.B) {
	trace := generate(1, 600)
	for b.Loop() {
		server, err := realredis.Open(b.Context(), "")
		redistest.Require(b, err)
		for _, step := range trace {
			if err := server.Apply(step); err != nil {
				b.Fatal(err)
			}
		}
		_ = server.Close()
	}
	b.ReportMetric(trace[len(trace)-1].At.Seconds(), "virtual-s")
}
