package memory

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/singleflight"

	"github.com/cachecheck/cachecheck/internal/globals"
)

const here = "github.com/cachecheck/cachecheck/internal/memory"

type node struct {
	n    int
	next *node
}

type countingHook struct {
	redis.Hook
	calls int
}

func (*countingHook) DialHook(next redis.DialHook) redis.DialHook          { return next }
func (*countingHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }
func (*countingHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

type subject struct {
	a, b     int
	cursor   *int
	text     string
	bytes    []byte
	window   []byte
	left     *node
	right    *node
	table    map[string]*node
	other    map[string]*node
	byNode   map[*node]int
	boxed    any
	pointer  atomic.Pointer[node]
	value    atomic.Value
	shared   sync.Map
	mu       sync.Mutex
	rw       sync.RWMutex
	wg       sync.WaitGroup
	once     sync.Once
	cond     *sync.Cond
	queue    chan int
	signal   chan struct{}
	at       time.Time
	timer    *time.Timer
	call     func() int
	flights  singleflight.Group
	kind     reflect.Type
	script   *redis.Script
	pattern  *regexp.Regexp
	logger   *slog.Logger
	client   *redis.Client
	hook     *countingHook
	err      error
	lifetime context.Context
}

func newSubject(t testing.TB) *subject {
	s := &subject{
		bytes: []byte{0, 0, 0}, left: &node{}, right: &node{}, boxed: int32(1),
		queue: make(chan int, 2), signal: make(chan struct{}), at: time.Unix(5, 0), call: one,
		timer: time.NewTimer(time.Hour), kind: reflect.TypeFor[int](), script: redis.NewScript("return 1"),
		pattern: regexp.MustCompile("a"), logger: slog.Default(), err: errors.New("x"),
		client: redis.NewClient(&redis.Options{Addr: "127.0.0.1:1"}), lifetime: context.Background(),
		byNode: map[*node]int{{n: 1}: 1, {n: 1}: 2, {n: 2}: 2},
	}
	t.Cleanup(func() { s.client.Close() })
	s.timer.Stop()
	s.cursor, s.window, s.cond, s.left.next = &s.a, s.bytes[:1], sync.NewCond(&s.mu), s.left
	s.queue <- 1
	s.client.AddHook(&countingHook{})
	return s
}

func one() int { return 1 }
func two() int { return 2 }

func scan[T any](root T) Print { return NewScanner().Scan(reflect.ValueOf(root)) }

// compare reports whether change alters the fingerprint of a fresh subject.
func compare(t *testing.T, change func(*testing.T, *subject)) (changed bool) {
	synctest.Test(t, func(t *testing.T) {
		s := newSubject(t)
		before := scan(newSubject(t))
		change(t, s)
		synctest.Wait()
		after := scan(s)
		if before.Opaque != "" || after.Opaque != "" {
			t.Fatalf("opaque: %q, then %q", before.Opaque, after.Opaque)
		}
		changed = before != after
	})
	return changed
}

func TestChangesAreSeen(t *testing.T) {
	for name, change := range map[string]func(*testing.T, *subject){
		"number":           func(_ *testing.T, s *subject) { s.b++ },
		"string":           func(_ *testing.T, s *subject) { s.text = "x" },
		"element":          func(_ *testing.T, s *subject) { s.bytes[2] = 1 },
		"interior pointer": func(_ *testing.T, s *subject) { s.cursor = &s.b },
		"moved subslice":   func(_ *testing.T, s *subject) { s.window = s.bytes[1:2] },
		"copied subslice":  func(_ *testing.T, s *subject) { s.window = []byte{0} },
		"alias":            func(_ *testing.T, s *subject) { s.left.next = s.right },
		"map entry":        func(_ *testing.T, s *subject) { s.table = map[string]*node{"": nil} },
		"empty map":        func(_ *testing.T, s *subject) { s.table = map[string]*node{} },
		"closed client":    func(_ *testing.T, s *subject) { _ = s.client.Close() },
		"shared empty map": func(_ *testing.T, s *subject) { s.table = map[string]*node{}; s.other = s.table },
		"dynamic type":     func(_ *testing.T, s *subject) { s.boxed = uint32(1) },
		"atomic pointer":   func(_ *testing.T, s *subject) { s.pointer.Store(s.left) },
		"atomic value":     func(_ *testing.T, s *subject) { s.value.Store(0) },
		"sync.Map":         func(_ *testing.T, s *subject) { s.shared.Store(1, 2) },
		"mutex":            func(_ *testing.T, s *subject) { s.mu.Lock() },
		"read lock":        func(_ *testing.T, s *subject) { s.rw.RLock() },
		"wait group":       func(_ *testing.T, s *subject) { s.wg.Add(1) },
		"once":             func(_ *testing.T, s *subject) { s.once.Do(func() {}) },
		"buffered value":   func(_ *testing.T, s *subject) { s.queue <- 1 + <-s.queue },
		"closed":           func(_ *testing.T, s *subject) { close(s.signal) },
		"instant":          func(_ *testing.T, s *subject) { s.at = s.at.Add(1) },
		"function":         func(_ *testing.T, s *subject) { s.call = two },
		"reflect.Type":     func(_ *testing.T, s *subject) { s.kind = reflect.TypeFor[uint]() },
		"script":           func(_ *testing.T, s *subject) { s.script = redis.NewScript("return 2") },
		"new hook":         func(_ *testing.T, s *subject) { s.client.AddHook(&countingHook{}) },
		"receiver": func(t *testing.T, s *subject) {
			go func() { <-s.signal }()
			t.Cleanup(func() { close(s.signal) })
		},
		"cond waiter": func(t *testing.T, s *subject) {
			go func() { s.mu.Lock(); s.cond.Wait(); s.mu.Unlock() }()
			t.Cleanup(s.cond.Signal)
		},
		"flight": func(t *testing.T, s *subject) {
			go s.flights.Do("k", func() (any, error) { return <-s.signal, nil }) //nolint:errcheck // never fails
			t.Cleanup(func() { close(s.signal) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			if !compare(t, change) {
				t.Error("the fingerprint stayed the same")
			}
		})
	}
}

func TestHistoryIsNotSeen(t *testing.T) {
	for name, change := range map[string]func(*testing.T, *subject){
		"nothing":     func(*testing.T, *subject) {},
		"sync.Map":    func(_ *testing.T, s *subject) { s.shared.Store(1, 2); s.shared.Delete(1) },
		"wait group":  func(_ *testing.T, s *subject) { s.wg.Go(func() {}); s.wg.Wait() },
		"ring offset": func(_ *testing.T, s *subject) { s.queue <- <-s.queue },
		"time zone":   func(_ *testing.T, s *subject) { s.at = s.at.In(time.FixedZone("x", 60)) },
		"fired timer": func(_ *testing.T, s *subject) { s.timer.Reset(1); <-s.timer.C },
		"flight":      func(_ *testing.T, s *subject) { <-s.flights.DoChan("k", func() (any, error) { return 1, nil }) },
		"cond": func(_ *testing.T, s *subject) {
			go func() { s.mu.Lock(); s.cond.Wait(); s.mu.Unlock() }()
			synctest.Wait()
			s.cond.Signal()
		},
	} {
		t.Run(name, func(t *testing.T) {
			if compare(t, change) {
				t.Error("the fingerprint changed")
			}
		})
	}
}

func TestHookStateIsSeen(t *testing.T) {
	s := newSubject(t)
	s.hook = &countingHook{}
	s.client.AddHook(s.hook)
	before := scan(s.client)
	s.hook.calls++
	if after := scan(s.client); after == before || after.Opaque != "" {
		t.Errorf("%v, then %v", before, after)
	}
}

func TestOpaque(t *testing.T) {
	n := 0
	var chain *node
	for range maxObjects + 1 {
		chain = &node{next: chain}
	}
	ticker, callback := time.NewTicker(time.Hour), time.AfterFunc(time.Hour, func() {})
	defer ticker.Stop()
	callback.Stop()
	first := func() any { type twin int; return twin(0) }()
	second := func() any { type twin int; return twin(0) }()
	for _, c := range []struct {
		root any
		want string
	}{
		{time.NewTimer(time.Hour), "pending"},
		{time.After(time.Hour), "pending"},
		{ticker, "pending"},
		{callback, "AfterFunc"},
		{unsafe.Pointer(&n), "unsafe.Pointer"},
		{chain, "objects"},
		{make([]string, maxObjects+1), "objects"},
		{map[*node]bool{{}: true, {}: true}, "address"},
		{[]any{first, second}, "two types"},
	} {
		if got := scan(c.root).Opaque; !strings.Contains(got, c.want) {
			t.Errorf("%T: opaque is %q, want %q", c.root, got, c.want)
		}
	}
}

func TestLeavesAreNotEntered(t *testing.T) {
	s, leaf := NewScanner(reflect.TypeFor[*node]()), &node{}
	before := s.Scan(reflect.ValueOf([]any{leaf}))
	leaf.n++
	if after := s.Scan(reflect.ValueOf([]any{leaf})); after != before || len(s.Code()) > 0 {
		t.Errorf("%v, then %v, with code %v", before, after, s.Code())
	}
}

func TestSameInAnotherProcess(t *testing.T) {
	s := newSubject(t)
	s.table = map[string]*node{}
	for i := range 100 {
		s.table[strconv.Itoa(i)] = []*node{s.left, {n: i}}[i%2]
		s.shared.Store(i, s.table["1"])
	}
	got := scan(s)
	sum := strconv.FormatUint(got.Sum, 10)
	if want := os.Getenv("MEMORY_TEST_SUM"); want != "" {
		if sum != want || got.Opaque != "" {
			t.Fatalf("got %v, want %s", got, want)
		}
		return
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "MEMORY_TEST_SUM="+sum)
	if out, err := child.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

type generic[T any] struct{ call func() int }

var calls int

func bump()              { calls++ }
func startsInlined() int { bump(); return calls }

func TestCode(t *testing.T) {
	s := NewScanner()
	for range 2 {
		s.Scan(reflect.ValueOf(&generic[map[string]*node]{startsInlined}))
	}
	code := s.Code()
	types := []globals.Root{{Package: here, Type: "generic"}, {Package: here, Type: "node"}}
	if len(code) != 3 || !slices.Equal(code[:2], types) || code[2].Package != here {
		t.Fatalf("code is %v", code)
	}
	source, err := os.ReadFile("memory_test.go")
	if err != nil {
		t.Fatal(err)
	}
	if line := strings.Split(string(source), "\n")[code[2].Line-1]; !strings.HasPrefix(line, "func startsInlined") {
		t.Errorf("%v is %q", code[2], line)
	}
}

func BenchmarkScan(b *testing.B) {
	full := newSubject(b)
	small := &struct {
		client  *redis.Client
		ttl     time.Duration
		prefix  string
		flights singleflight.Group
	}{client: full.client}
	for name, root := range map[string]any{"small": small, "every kind": full} {
		b.Run(name, func(b *testing.B) {
			s := NewScanner()
			for b.Loop() {
				s.Scan(reflect.ValueOf(root))
			}
		})
	}
}
