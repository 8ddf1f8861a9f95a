package realredis_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/redisserver"
	"github.com/cachecheck/cachecheck/internal/redisserver/redistest"
	"github.com/cachecheck/cachecheck/realredis"
)

const ms = time.Millisecond

func open(t *testing.T, url string) *realredis.Server {
	t.Helper()
	server, err := realredis.Open(t.Context(), url)
	redistest.Require(t, err)
	t.Cleanup(func() { _ = server.Close() })
	return server
}

// usersServer stands for a Redis that the user runs, with another client of theirs.
type usersServer struct {
	*redisserver.Server
	url   string
	other *redis.Client
}

func startUsersServer(t *testing.T) usersServer {
	t.Helper()
	process := redistest.Start(t)
	other := redis.NewClient(&redis.Options{Network: "unix", Addr: process.Socket})
	t.Cleanup(func() { _ = other.Close() })
	return usersServer{process, "unix://" + process.Socket, other}
}

func (u usersServer) wantKeys(t *testing.T, want string) {
	t.Helper()
	keys, err := u.other.Keys(t.Context(), "*").Result()
	if got := strings.Join(keys, " "); err != nil || got != want {
		t.Errorf("the server has the keys %q (%v), want %q", got, err, want)
	}
}

func (u usersServer) expiredKeys(t *testing.T) string {
	return u.other.InfoMap(t.Context(), "stats").Item("Stats", "expired_keys")
}

// do is a step that executes commands, separated by ";". In the reply, a space stands for CRLF.
func do(commands, reply string) model.Step {
	step := model.Step{Move: model.Move{Kind: model.Execute}, Reply: model.Text(strings.ReplaceAll(reply+" ", " ", "\r\n"))}
	for command := range strings.SplitSeq(commands, ";") {
		step.Commands = append(step.Commands, model.Convert[model.Text](strings.Fields(command)))
	}
	return step
}

func send(reply string, words ...string) model.Step {
	step := do("", reply)
	step.Commands = [][]model.Text{model.Convert[model.Text](words)}
	return step
}

func eval(script, reply string) model.Step { return send(reply, "EVAL", script, "1", "k") }

func fault(kind model.MoveKind, words ...model.Text) model.Step {
	return model.Step{Move: model.Move{Kind: kind}, Words: words}
}

func tick(at time.Duration, expired ...model.Text) model.Step {
	return model.Step{Move: model.Move{Kind: model.Tick}, At: at, Expired: expired}
}

func as(kind model.MoveKind, step model.Step) model.Step { step.Kind = kind; return step }

func on(conn string, step model.Step) model.Step { step.Conn = conn; return step }

func clocked(step model.Step) model.Step { step.Clocked = true; return step }

func leaving(step model.Step, keys ...model.Key) model.Step {
	step.State = &model.Snapshot{Keys: keys}
	return step
}

func text(name, value model.Text, expires time.Duration) model.Key {
	return model.Key{Name: name, Type: "string", Items: []model.Text{value}, Expires: expires}
}

// replay applies the steps from a fresh start, each at the time of the last tick. Only the last may fail.
func replay(t *testing.T, server *realredis.Server, steps ...model.Step) error {
	t.Helper()
	if err := server.Reset(); err != nil {
		t.Fatal(err)
	}
	var now time.Duration
	for i, step := range steps {
		if step.Kind == model.Tick {
			now = step.At
		}
		step.At = now
		if err := server.Apply(step); i == len(steps)-1 {
			return err
		} else if err != nil {
			t.Fatalf("step %d: %v", i+1, err)
		}
	}
	return nil
}

func isDifference(err error) bool {
	_, is := errors.AsType[*model.Difference](err)
	return is
}

// wantFailure wants an error that is no Difference, and that has the given text.
func wantFailure(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || isDifference(err) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a failure with %q", err, want)
	}
}
