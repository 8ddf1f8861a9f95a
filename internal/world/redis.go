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
	// asymmetric says that Redis has looked inside a token.
	asymmetric bool
}

// effect is a request's transition, in the world's terms.
type effect struct {
	*store.Transition
	request  *store.Request
	reply    *behaviour.Payload
	facts    []fact
	messages []*behaviour.Payload
	// tokens are those in the reply, and leaks says that one gets to where it is never renamed.
	tokens []*behaviour.Token
	leaks  bool
}

func (w *World) subscribers(s *State) (all []keyspace.Subscription) {
	for u := 0; w.subscribed && u < len(s.units); u++ {
		if w.listens(s, int32(u)) {
			all = append(all, s.units[u].node.Subscriptions...)
		}
	}
	return all
}

// effectOf returns what Redis would do with a flight's commands.
func (w *World) effectOf(s *State, f *flight, full bool) *effect {
	req := keyspace.Request{Commands: f.op.Commands, KeepScript: f.op.KeepScript, Full: full, Subscribers: w.subscribers(s)}
	key := memoKey(s.redis.ID, f.op.Meaning<<1|bit(full))
	if f.op.Watch != 0 {
		req.Conn = fmt.Sprintf("%s, watch %d", w.connOwner(s, f), f.op.Watch)
		key = key.Text(req.Conn)
	}
	for _, sub := range req.Subscribers {
		key = key.Text(sub.Channel).Flag(sub.Pattern)
	}
	e := w.effects.get(key)
	if e != nil && (e.ReadsTTL || e.ReadsClock) {
		if key = lives(key, &s.redis, endless); !w.Trie.Relative {
			key = key.Word(uint64(s.now))
		}
		e = w.effects.get(key)
	}
	if e == nil {
		if e = w.newEffect(s, req); !w.Trie.Uncached {
			w.effects.put(key, e)
		}
	}
	return e
}

func (w *World) newEffect(s *State, req keyspace.Request) *effect {
	w.mu.Lock()
	defer w.mu.Unlock()
	e := &effect{request: w.store.Intern(req)}
	e.Transition = w.store.Plan(&s.redis, e.request, s.now)
	e.reply = w.Trie.Intern(instance.Payload{Kind: instance.Reply, Data: e.Reply})
	e.tokens, e.leaks = w.Trie.Tokens(e.Reply), w.asymmetric || req.Conn != ""
	for _, c := range e.Changes {
		e.facts = append(e.facts, fact{kind: c.Kind, subject: w.keyNumber(c.Key), expires: c.Expires})
	}
	for _, m := range e.Published {
		e.messages = append(e.messages, w.Trie.Intern(instance.Payload{Kind: instance.Message, Key: m.Channel, Data: m.Payload}))
		e.leaks = e.leaks || len(w.Trie.Tokens(m.Channel+m.Payload)) > 0
	}
	if e.ReadsTTL && !w.readsTTL {
		w.readsTTL, w.Learned = true, w.Learned || w.FarClocks
	}
	for i, entry := range s.redis.Entries {
		if e.ReadsTTL && !w.readsFarTTL && s.redis.Life[i] > farTTL && (e.Scanned || slices.Contains(e.Touched, entry.Key)) {
			w.readsFarTTL, w.Learned = true, w.Learned || w.FarClocks
		}
	}
	return e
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
	e := w.effectOf(s, f, full)
	if e.Unsupported != "" {
		s.unsupported("the Redis model lacks "+e.Unsupported+", which the code uses", f.op.Site)
		return nil
	}
	before := s.redis.Content
	s.redis.Commit(e.Transition)
	switch {
	case e.ReadsTTL && w.timeless(s):
		s.halt(Halt{Err: errTimed})
	case e.ReadsClock && w.Trie.Relative:
		s.halt(Halt{Err: ErrReadsClock})
	case w.Symmetry && e.leaksTo(f.call), e.ReadsTTL && w.Trie.Evened.Load():
		s.halt(Halt{Err: behaviour.ErrAsymmetric})
	}
	if w.recorder != nil {
		w.recorder.executed(e.request, e.Transition)
	}
	if len(e.facts) > 0 || len(e.messages) > 0 || before != s.redis.Content {
		s.speak(f.call)
	}
	for _, change := range e.facts {
		w.emit(s, f.call, change)
	}
	for _, message := range e.messages {
		w.publish(s, message)
	}
	return e.reply
}

// listens reports whether Redis holds subscriptions of the unit.
func (w *World) listens(s *State, u int32) bool {
	node := s.units[u].node
	return node != nil && len(node.Subscriptions) > 0 && !slices.Contains(s.mail, letter{u, w.signals[instance.Disconnect]})
}

func (w *World) publish(s *State, message *behaviour.Payload) {
	for u := range int32(len(s.units)) {
		if w.listens(s, u) && slices.ContainsFunc(s.units[u].node.Subscriptions, func(sub keyspace.Subscription) bool {
			return instance.Hears(sub, message.Key)
		}) {
			s.mail = append(s.mail, letter{u, message})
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
		w.deliver(s, i, pending{}, overtaker{})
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
