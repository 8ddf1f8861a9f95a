package instance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
	"go.uber.org/goleak"

	"github.com/cachecheck/cachecheck/internal/bubble"
	"github.com/cachecheck/cachecheck/internal/memory"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/strategies"
)

// session is one live instance in its bubble.
type session struct {
	host    *Host
	bubble  *bubble.Bubble
	request *Request
	client  *redis.Client
	resting *memory.Print // the strategy's memory when first idle
	before  memory.Print  // and before the step
	factory census        // what the factory left running
	others  goleak.Option // ignores the goroutines that were there before
	timers  []time.Duration
	hooked  atomic.Bool // the code has a hook of its own, which runs inside the frames

	// mu guards the rest, for replays that run on several threads. Nobody blocks while holding it.
	mu       sync.Mutex
	strategy strategies.Strategy
	slots    []*slot
	conns    []*conn
	waits    []*wait
	scripts  scripts
	database string // the one that SELECT named
	// usedSelected and usedDefault say which databases commands have gone to.
	usedSelected, usedDefault bool

	out      Output
	detailed bool // the step is new, so its operations need their sites
	closing  bool
	refusals int // operations turned away since closing
}

// slot is one call, or at index 0 the background.
type slot struct {
	label    label
	ctx      context.Context // without the values
	cancel   context.CancelFunc
	deadline time.Time
	running  bool
	ops      int32
	watches  int32
	waits    int // operations that are not answered
	frames   int // commands of Env.Redis in progress
	attempt  *Op // the last one made for the one in progress
	stream   *rand.PCG
	reseeds  uint64 // steps in which the process-wide generators were used
}

func newSession(h *Host, b *bubble.Bubble) *session {
	return &session{host: h, bubble: b, slots: []*slot{{}}, scripts: scripts{known: map[string]script{}}}
}

func (s *session) run(req *Request) *Output {
	s.request = req
	var out Output
	for i := range req.Inputs {
		in := &req.Inputs[i]
		out = s.step(in)
		if in.Known && out.Digest != in.Digest && out.Failure == nil {
			out.Failure = &Failure{Kind: Diverged, Text: "the code did not repeat itself"}
			if len(out.Ops) > 0 {
				out.Failure.Site = out.Ops[0].Site
			}
		}
		if out.Failure != nil {
			break
		}
	}
	return &out
}

func (s *session) step(in *Input) Output {
	s.host.Steps.Add(1)
	s.detailed = !in.Known && !s.request.NoSites
	drew := s.reseed(in)
	if s.resting != nil && !in.Known {
		if s.before = s.host.lastScan; s.host.scanned != s {
			s.before = s.scan()
		}
	}
	s.host.scanned = nil
	if in.Overtaken && in.Kind != Call {
		s.assure(in.Target)
	}
	if in.Lag > 0 && in.Kind != Boot {
		s.bubble.Jump(in.Lag)
		s.expireReads(in.Paused)
		s.bubble.Wait()
	}
	switch in.Kind {
	case Boot:
		s.bubble.Jump(time.Until(model.Epoch) + in.Lag + s.request.Shift)
		s.boot()
	case Call:
		s.call(in.Payload)
	case Reply, Missing, Fail:
		if in.Cancelled != 0 {
			s.slots[in.Cancelled].cancel()
			s.bubble.Wait()
		}
		s.answer(in.Target, in.Payload)
	case Cancel:
		s.slots[in.Target.Slot].cancel()
	case Message, Disconnect:
		s.notify(in.Payload)
	case Close:
		s.out.Note = s.closeAndFindLeaks()
	case Inspect:
		s.out.Note = s.whereWaiting()
	case Wake:
	}
	s.bubble.Wait()
	return s.collect(in, drew())
}

var addresses atomic.Uint32

func (s *session) boot() {
	if s.request.Leaks {
		s.others = goleak.IgnoreCurrent()
	}
	// Some libraries keep a client per address for ever, so each session has its own. It is a
	// loopback literal, which go-redis never looks up, and it is never dialled.
	n := addresses.Add(1)
	s.client = redis.NewClient(&redis.Options{
		Addr:            fmt.Sprintf("127.%d.%d.%d:6379", byte(n>>16), byte(n>>8), byte(n)),
		Dialer:          s.dial,
		Protocol:        2,
		DisableIdentity: true,
		// An exhausted pool would reuse a timer from another bubble, which is fatal.
		PoolSize:         4*len(s.request.Seeds) + 128,
		PipelinePoolSize: -1,
		ReadBufferSize:   512,
		WriteBufferSize:  512,
		// A minimum that overflows makes every back-off the maximum, with no random draw. 20 ms lies
		// in the default range of each retry.
		MinRetryBackoff:          math.MaxInt64,
		MaxRetryBackoff:          20 * time.Millisecond,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	})
	s.client.AddHook(frameHook{s})
	env := strategies.Env{
		Redis: s.client, Source: source{s}, Clock: watchedClock{s}, Rand: rand.New(draws{s}), Dialer: s.dial,
	}
	go s.guard("the factory", func() {
		clearLabel()
		strategy := s.host.Factory(env)
		if strategy == nil {
			s.fail(Unsupported, "the factory returned nil", "")
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.strategy = strategy
	})
}

var leafTypes = []reflect.Type{reflect.TypeFor[session](), reflect.TypeFor[source](), reflect.TypeFor[draws]()}

func (s *session) call(p Payload) {
	ctx, cancel := callContext(s.request.Deadline)
	c := &slot{ctx: ctx, cancel: cancel, deadline: time.Now().Add(s.request.Deadline), running: true}
	if p.Cancelled != 0 {
		cancel()
	}
	if p.Tenant != "" {
		ctx = strategies.WithTenant(ctx, p.Tenant)
	}
	if p.Identity != "" {
		ctx = strategies.WithIdentity(ctx, p.Identity)
	}
	ret := Return{Slot: int32(len(s.slots))}
	s.slots = append(s.slots, c)
	c.label = labelOf(ret.Slot)
	go s.guard("the "+p.Role.String(), func() {
		growStack()
		c.label.apply()
		value, err := s.invoke(ctx, p)
		switch {
		case err == nil:
			ret.Value = value
		case errors.Is(err, strategies.ErrNotFound) && p.Role.Reads():
			ret.Absent = true
		default:
			ret.Err = cmp.Or(err.Error(), "an error with no text")
			ret.ContextErr = errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
			ret.ContextEnded = ctx.Err() != nil
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		c.running = false
		s.out.Returns = append(s.out.Returns, ret)
	})
}

func callContext(deadline time.Duration) (context.Context, context.CancelFunc) {
	if deadline == 0 {
		return context.WithCancel(context.Background())
	}
	return context.WithTimeout(context.Background(), deadline)
}

// growStack makes room for a Redis command at once, while the stack is still cheap to move.
//
//go:noinline
func growStack() {
	var room [12 << 10]byte
	runtime.KeepAlive(&room)
}

func (s *session) invoke(ctx context.Context, p Payload) (string, error) {
	if p.Role.Reads() {
		return s.strategy.Get(ctx, p.Key)
	}
	if p.Role == model.Writer {
		return "", s.strategy.Put(ctx, p.Key, p.Data)
	}
	deleter, ok := s.strategy.(strategies.Deleter)
	if !ok {
		s.fail(Unsupported, "the scenario has deleters, but the strategy has no Delete method", "")
		return "", errors.ErrUnsupported
	}
	return "", deleter.Delete(ctx, p.Key)
}

// guard turns a panic, or a Goexit such as t.Fatal's, into the instance's failure.
func (s *session) guard(who string, f func()) {
	finished := false
	defer func() {
		if r := recover(); r != nil {
			s.fail(Panicked, fmt.Sprintf("%s panicked: %.300s", who, firstLine(fmt.Sprint(r))), PanicSite(string(debug.Stack())))
		} else if !finished {
			s.fail(Panicked, who+" ended its goroutine, as t.Fatal does", SiteInStack(string(debug.Stack())))
		}
	}()
	f()
	finished = true
}

func (s *session) fail(kind FailureKind, text, site string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failLocked(kind, text, site)
}

func (s *session) failLocked(kind FailureKind, text, site string) {
	if s.out.Failure == nil {
		s.out.Failure = &Failure{Kind: kind, Text: text, Site: site}
	}
}
