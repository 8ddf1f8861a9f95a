package realredis

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cachecheck/cachecheck/internal/confine"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/redisconn"
)

// replayer keeps a real Redis in step with one trace.
type replayer struct {
	dial  func(context.Context) (*redisconn.Conn, error)
	keys  ownKeys
	guard *confine.Guard
	conns map[string]*redisconn.Conn // by Step.Conn
	timeline
	replica *replica // nil unless one has stalled
}

// replica is what Redis held at some moment.
type replica struct {
	keys    map[string]entry
	scripts confine.Scripts
}

var _ model.Server = (*Server)(nil)

// Apply does to Redis what one step of a trace did, and returns an error that names the first
// difference. It must be given every step in order. No step can reach a key that s did not make.
func (s *Server) Apply(step model.Step) error {
	if s.replay == nil {
		if err := s.beginReplay(); err != nil {
			s.endReplay()
			return err
		}
	}
	if err := s.replay.apply(step); err != nil || step.State == nil {
		return err
	}
	return s.replay.compareKeys(step)
}

func (s *Server) beginReplay() error {
	conn, err := s.dial(context.Background())
	if err != nil {
		return err
	}
	s.replay = &replayer{
		dial: s.dial, keys: ownKeys{conn, s.prefix}, guard: &confine.Guard{Prefix: s.prefix},
		conns: map[string]*redisconn.Conn{},
	}
	return s.replay.begin()
}

func (s *Server) endReplay() {
	if s.replay != nil {
		for _, conn := range s.replay.conns {
			_ = conn.Close()
		}
		_ = s.replay.keys.conn.Close()
		s.replay = nil
	}
}

func (r *replayer) apply(step model.Step) error {
	// A step of any kind may carry a later time.
	if step.Kind == model.Tick || step.At != r.now {
		if err := r.moveTime(step); err != nil {
			return err
		}
	}
	switch step.Kind {
	case model.Execute:
		return r.execute(step)
	case model.ExecuteLoseReply, model.ExecuteLate:
		defer r.hangUp(step)
		return r.execute(step)
	case model.ExecuteFull:
		return r.executeFull(step)
	case model.Refuse, model.Swallow:
		r.hangUp(step)
	case model.EvictKey, model.LoseLockKey:
		return r.drop(step)
	case model.OutageEndsEmpty:
		return r.replaceServer(replica{})
	case model.ReplicaStalls:
		keys, err := r.keys.read()
		r.replica = &replica{keys, r.guard.Scripts()}
		return err
	case model.FailOver:
		return r.failOver(step)
	}
	return nil
}

func (r *replayer) drop(step model.Step) error {
	if len(step.Words) == 0 {
		return fmt.Errorf("the %s step names no key", step.Kind)
	}
	deleted, err := r.keys.each("DEL", []string{string(step.Words[0])})
	if err == nil && integer(deleted[0]) == 0 {
		return differ(step, "the trace drops the key %s, but Redis has no such key", quote(string(step.Words[0])))
	}
	return err
}

func (r *replayer) failOver(step model.Step) error {
	if r.replica == nil {
		return errors.New("the trace fails over before any replica has stalled")
	}
	promoted := *r.replica
	r.replica = nil
	maps.DeleteFunc(promoted.keys, func(name string, e entry) bool {
		inTrace := step.State != nil && slices.ContainsFunc(step.State.Keys, func(k model.Key) bool { return string(k.Name) == name })
		return r.due(e.expires, !inTrace)
	})
	return r.replaceServer(promoted)
}

// replaceServer stands for a restart or a failover. The old server's watches went with it, so no
// transaction that rests on one may commit: each such connection watches a key that then changes.
func (r *replayer) replaceServer(with replica) error {
	tripwire := r.keys.prefix + rand.Text()
	for name, conn := range r.conns {
		if name == "" {
			continue
		}
		if _, err := conn.Do([]string{"WATCH", tripwire}); err != nil {
			return err
		}
	}
	if _, err := r.keys.conn.Do([]string{"SET", tripwire, ""}, []string{"DEL", tripwire}); err != nil {
		return err
	}
	r.guard.SetScripts(with.scripts)
	return r.keys.become(with.keys)
}

// entries returns the keys of a snapshot as Redis should hold them.
func (r *replayer) entries(snapshot *model.Snapshot) map[string]entry {
	entries := map[string]entry{}
	for _, key := range snapshot.Keys {
		expires := int64(never)
		if key.Expires != 0 {
			expires = r.real(key.Expires)
		}
		entries[string(key.Name)] = newEntry(key.Type, model.Convert[string](key.Items), expires)
	}
	return entries
}
