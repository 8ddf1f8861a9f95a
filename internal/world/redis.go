package world

import (
	"fmt"
	"slices"

	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/keyspace"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/store"
)

// redis is Redis's side of the world.
type redis struct {
	requests []*store.Request // by Op.Meaning, for those that need nothing but their commands
	replies  []reply          // by Transition.Answer, from 1
	shapes   []*shape         // by content
	// asymmetric says that Redis has looked inside a token.
	asymmetric bool
	// readsFarTTL says that some command has read a TTL that Slack would leave out.
	readsFarTTL bool
}

type reply struct {
	payload *behaviour.Payload
	tokens  []*behaviour.Token
}

func (w *World) request(s *State, f *flight, full bool) *store.Request {
	op := f.op
	req := keyspace.Request{Commands: op.Commands, KeepScript: op.KeepScript, Full: full}
	if w.Trie.Subscribed {
		for u := range s.units {
			if w.listens(s, int32(u)) {
				req.Subscribers = append(req.Subscribers, s.units[u].node.Subscriptions...)
			}
		}
	}
	if op.Watch != 0 {
		req.Conn = fmt.Sprintf("%s, watch %d", w.connOwner(s, f), op.Watch)
		w.asymmetric = w.Symmetry
	}
	if full || req.Subscribers != nil || op.Watch != 0 {
		return w.store.Intern(req)
	}
	for len(w.requests) <= int(op.Meaning) {
		w.requests = append(w.requests, nil)
	}
	if w.requests[op.Meaning] == nil {
		w.requests[op.Meaning] = w.store.Intern(req)
	}
	return w.requests[op.Meaning]
}

// connOwner names a flight's call in a way that the state's hash accounts for.
func (w *World) connOwner(s *State, f *flight) string {
	switch {
	case f.call == 0:
		return fmt.Sprintf("instance %d.%d", f.unit+1, s.instances[f.unit].generation)
	case w.BySeat && s.calls[f.call-1].seat != 0:
		return fmt.Sprintf("instance %d, caller %d", f.unit+1, s.calls[f.call-1].seat)
	}
	return w.caller(f.call)
}

// execute has Redis run a flight's commands, and returns the reply.
func (w *World) execute(s *State, f *flight, full bool) *behaviour.Payload {
	req := w.request(s, f, full)
	t := w.store.Plan(&s.redis, req, s.now)
	if t.Unsupported != "" {
		s.unsupported("the Redis model lacks "+t.Unsupported+", which the code uses", f.op.Site)
		return nil
	}
	if t.ReadsTTL && !w.readsFarTTL {
		for i, e := range s.redis.Entries {
			w.readsFarTTL = w.readsFarTTL || s.redis.Life[i] > farTTL && (t.Scanned || slices.Contains(t.Touched, e.Key))
		}
	}
	before := s.redis.Content
	w.store.Commit(&s.redis, t)
	if t.Answer == 0 {
		payload := w.Trie.Intern(instance.Payload{Kind: instance.Reply, Data: t.Reply})
		w.replies = append(w.replies, reply{payload, w.Trie.Tokens(t.Reply)})
		t.Answer = uint32(len(w.replies))
	}
	r := &w.replies[t.Answer-1]
	switch {
	case t.ReadsClock && w.Trie.Relative:
		s.halt(Halt{Err: ErrReadsClock})
	case w.Symmetry && (w.asymmetric || w.leaksTokens(f, r.tokens, t)):
		s.halt(Halt{Err: behaviour.ErrAsymmetric})
	}
	if w.recorder != nil {
		w.recorder.executed(req, t)
	}
	if len(t.Changes) > 0 || len(t.Published) > 0 || before != s.redis.Content {
		s.speak(f.call)
	}
	for _, c := range t.Changes {
		w.emit(s, f.call, fact{kind: c.Kind, subject: w.keyNumber(c.Key), expires: c.Expires})
	}
	for _, m := range t.Published {
		w.publish(s, m)
	}
	return r.payload
}

// listens reports whether Redis holds subscriptions of the unit.
func (w *World) listens(s *State, u int32) bool {
	node := s.units[u].node
	return node != nil && len(node.Subscriptions) > 0 && !slices.Contains(s.mail, letter{u, w.signals[instance.Disconnect]})
}

func (w *World) publish(s *State, m keyspace.Message) {
	for u := range int32(len(s.units)) {
		if w.listens(s, u) && slices.ContainsFunc(s.units[u].node.Subscriptions, func(sub keyspace.Subscription) bool {
			return instance.Hears(sub, m.Channel)
		}) {
			s.mail = append(s.mail, letter{u, w.Trie.Intern(instance.Payload{Kind: instance.Message, Key: m.Channel, Data: m.Payload})})
		}
	}
}

// disconnect breaks every subscription, as the loss of the server does.
func (w *World) disconnect(s *State) {
	for u := range int32(len(s.units)) {
		if w.listens(s, u) {
			s.mail = append(s.mail, letter{u, w.signals[instance.Disconnect]})
		}
	}
}

func (w *World) receive(s *State, m model.Move) {
	i := slices.IndexFunc(s.mail, func(l letter) bool { return l.unit == w.unitOf(m) })
	l := s.mail[i]
	s.mail = slices.Delete(s.mail, i, i+1)
	if w.recorder != nil {
		w.recorder.received(l.payload)
	}
	if m.Kind == model.Receive {
		w.feed(s, l.unit, behaviour.Input{Payload: l.payload})
	}
}

// serve runs a flight's operation, or the fault that takes its place.
func (w *World) serve(s *State, i int, kind model.MoveKind) {
	f := &s.flights[i]
	switch {
	case f.op.Kind >= instance.Load:
		w.askSource(s, f, kind)
	case kind == model.Refuse:
		f.answer = w.signals[instance.Fail]
	case kind == model.Swallow:
		f.lost = true
	case kind == model.Delay:
		f.lost = true
		s.late = append(s.late, *f)
	case f.op.Kind == instance.Subscribe:
		// The instance holds its subscriptions, so it must learn of this one before any PUBLISH.
		f.answer = w.signals[instance.Reply]
		w.deliver(s, i)
		return
	default:
		if f.answer = w.execute(s, f, kind == model.ExecuteFull); kind == model.ExecuteLoseReply {
			f.answer = w.signals[instance.Fail]
		}
	}
	if w.recorder != nil {
		w.recorder.answered(f)
	}
}
