package realredis

import (
	"context"
	"errors"
	"fmt"
	"maps"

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
	replica map[string]entry // what Redis held when the replica stalled
}

var _ model.Server = (*Server)(nil)

// Apply does to Redis what one step of a trace did, and compares the outcome with the step. It must
// be given every step in order. The step need not be trusted.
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
		s.replay.hangUpAll()
		_ = s.replay.keys.conn.Close()
		s.replay = nil
	}
}

func (r *replayer) apply(step model.Step) error {
	// Any step may carry a later time: the ticks in which nothing expired need not be there.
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
		r.hangUpAll()
		r.guard.ForgetScripts()
		return r.keys.removeAll()
	case model.ReplicaStalls:
		var err error
		r.replica, err = r.keys.read()
		return err
	case model.FailOver:
		return r.failOver()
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

func (r *replayer) failOver() error {
	if r.replica == nil {
		return errors.New("the trace fails over before any replica has stalled")
	}
	replica := r.replica
	r.replica = nil
	maps.DeleteFunc(replica, func(_ string, e entry) bool { return r.due(e.expires) })
	return r.keys.become(replica)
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
