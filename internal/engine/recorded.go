package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/cachecheck/cachecheck/internal/keyspace"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/store"
)

// ReplayRecorded replays a trace without its code: it sends the recorded commands to the server,
// or to the model if that is nil. The violation reproduces if every reply is as recorded.
func ReplayRecorded(trace *model.Trace, server model.Server) (model.Replayed, error) {
	if server == nil {
		m := &modelServer{store: store.New()}
		defer m.store.Close()
		m.store.Uncached, m.redis, m.replica = true, m.store.Empty(), m.store.Empty()
		server = m
	}
	replayed := model.Replayed{Recorded: true, Trace: trace}
	for i := range trace.Steps {
		var err error
		if replayed.Departure, err = mirror(server, &trace.Steps[i]); err != nil || replayed.Departure != "" {
			return replayed, err
		}
	}
	replayed.Reproduced = trace.Property != ""
	return replayed, nil
}

// modelServer is the Redis model as a [model.Server].
type modelServer struct {
	store          *store.Store
	redis, replica store.Keyspace
	now            time.Duration
}

func (m *modelServer) Apply(step model.Step) error {
	m.store.Age(&m.redis, step.At-m.now, nil)
	m.store.Age(&m.replica, step.At-m.now, nil)
	m.now = step.At
	switch step.Kind {
	case model.Execute, model.ExecuteLoseReply, model.ExecuteLate, model.ExecuteFull:
		return m.execute(&step)
	case model.EvictKey, model.LoseLockKey:
		i := slices.IndexFunc(m.redis.Entries, func(e keyspace.Entry) bool { return slices.Contains(step.Words, model.Text(e.Key)) })
		if i < 0 {
			return &model.Difference{What: fmt.Sprintf("at %v, Redis lacks the key of %s", step.At, describe(&step))}
		}
		m.store.Drop(&m.redis, i)
	case model.OutageEndsEmpty:
		m.store.Replace(&m.redis, new(m.store.Empty()))
	case model.ReplicaStalls:
		m.replica.CopyFrom(&m.redis)
	case model.FailOver:
		m.store.Replace(&m.redis, &m.replica)
	}
	return nil
}

func (m *modelServer) execute(step *model.Step) error {
	if step.Reply == "" { // the source's step, or a subscription
		return nil
	}
	req := keyspace.Request{Conn: step.Conn, KeepScript: true, Full: step.Kind == model.ExecuteFull}
	for _, command := range step.Commands {
		req.Commands = append(req.Commands, model.Convert[string](command))
	}
	for _, sub := range step.Subscribers {
		req.Subscribers = append(req.Subscribers, keyspace.Subscription{Channel: string(sub.Channel), Pattern: sub.Pattern})
	}
	t := m.store.Plan(&m.redis, m.store.Intern(req), m.now)
	if t.Unsupported != "" {
		return &model.Difference{What: fmt.Sprintf("at %v, the Redis model lacks %q", step.At, t.Unsupported)}
	}
	m.redis.Commit(t)
	got := *step
	got.Reply = model.Text(t.Reply)
	if what := sameWords(&got, step); what != "" {
		return &model.Difference{What: what}
	}
	return nil
}
