package memory

import (
	"reflect"
	"strings"
	"sync"
	"time"
	"unsafe"
)

const goRedis = "github.com/redis/go-redis/v9"

// library returns the reader for a type whose fields are not its meaning, or nil for any other.
// Types go by name, so that this package links neither testing nor go-redis.
func (s *Scanner) library(p *plan) reader {
	t := p.typ
	if t == reflect.TypeOf(t) {
		return func(at unsafe.Pointer) {
			if described := reflect.NewAt(t, at).Elem(); s.flag(!described.IsNil()) {
				target := s.planFor(described.Interface().(reflect.Type))
				s.identify(target)
				s.meet(target) // reflect.New can make one
			}
		}
	}
	name, _, _ := strings.Cut(t.Name(), "[")
	switch t.PkgPath() + "." + name {
	case "sync.Pool":
		return func(unsafe.Pointer) { s.giveUp("a sync.Pool") } // a call may go on using what it has put there
	case "testing.T", "testing.B", "testing.F", "log.Logger", "log/slog.Logger", "time.Location":
		return s.leaf(p)
	case "time.Time":
		return func(at unsafe.Pointer) {
			s.word(uint64((*time.Time)(at).Unix()))
			s.word(uint64((*time.Time)(at).Nanosecond()))
		}
	case "time.Timer", "time.Ticker":
		return s.timer(p)
	case "sync.Map":
		return s.syncMap()
	case "golang.org/x/sync/singleflight.Group":
		return s.flightGroup(p)
	case "sync/atomic.Pointer":
		return s.atomicPointer(t)
	case "sync.WaitGroup":
		return s.inspect(t, func(v reflect.Value) {
			const inBubble = 1 << 31
			s.word(field(v, "state", "v").Uint() &^ inBubble)
		})
	case "sync.Cond":
		return s.inspect(t, func(v reflect.Value) {
			s.dynamic(field(v, "L"))
			s.word(uint64(uint32(field(v, "notify", "wait").Uint() - field(v, "notify", "notify").Uint())))
		})
	case "regexp.Regexp":
		return s.inspect(t, func(v reflect.Value) {
			s.text(field(v, "expr").String())
			s.flag(field(v, "longest").Bool())
		})
	case goRedis + ".Script":
		return s.inspect(t, func(v reflect.Value) { s.text(field(v, "src").String()) })
	case goRedis + ".Client":
		return s.inspect(t, s.redisClient)
	}
	return nil
}

// atomicPointer reads an atomic.Pointer[T], which is struct{ _ [0]*T; ...; v unsafe.Pointer }.
func (s *Scanner) atomicPointer(t reflect.Type) reader {
	v, ok := t.FieldByName("v")
	if !ok || t.Field(0).Type.Kind() != reflect.Array {
		return nil // its unsafe.Pointer makes it opaque
	}
	v.Type = t.Field(0).Type.Elem()
	return s.fields(v)
}

// defaultPool is go-redis's pool size on one thread, as in a worker.
const defaultPool = 10

// redisClient reads what a client holds for its user. Connections are the checker's business.
func (s *Scanner) redisClient(client reflect.Value) {
	if !s.flag(!field(client, "baseClient").IsNil()) {
		return
	}
	for _, shared := range []string{"csc", "autopipeliner", "asyncAutopipeliner"} {
		if !field(client, shared).IsNil() {
			s.giveUp("a Redis client with client-side caching or automatic pipelining")
		}
	}
	if closed := field(client, "apClosed"); !closed.IsNil() {
		s.word(field(closed.Elem(), "v").Uint())
	}
	options := field(client, "opt").Elem()
	if field(options, "PoolSize").Int() < defaultPool || field(options, "MaxActiveConns").Int() > 0 {
		s.giveUp("a Redis client with so few connections that calls may wait for each other")
	}
	for _, name := range []string{"Limiter", "OnConnect"} {
		callback := field(options, name)
		s.value(s.planFor(callback.Type()), callback.Addr().UnsafePointer())
	}
	current := field(client, "state").Elem() // an atomic.Pointer
	state := reflect.NewAt(current.Type().Field(0).Type.Elem().Elem(), field(current, "v").UnsafePointer())
	hooks := field(state.Elem(), "slice")
	s.word(uint64(hooks.Len()))
	for i := range hooks.Len() {
		s.dynamic(hooks.Index(i))
	}
}

// inspect makes a reader of a function that relies on another package's unexported fields. If a
// new release has changed them, reflect panics and the value is opaque.
func (s *Scanner) inspect(t reflect.Type, read func(reflect.Value)) reader {
	return func(at unsafe.Pointer) {
		trials := s.trials
		defer func() {
			if recover() != nil {
				s.trials = trials
				s.giveUp("a " + t.String() + " whose layout is not known")
			}
		}()
		read(reflect.NewAt(t, at).Elem())
	}
}

type fieldKey struct {
	owner reflect.Type
	name  string
}

// fieldIndexes caches FieldByName, which takes microseconds for an embedded field.
var fieldIndexes sync.Map

// field follows a path of field names. It panics if one is missing.
func field(v reflect.Value, path ...string) reflect.Value {
	for _, name := range path {
		key := fieldKey{v.Type(), name}
		index, ok := fieldIndexes.Load(key)
		if !ok {
			f, found := key.owner.FieldByName(name)
			if !found {
				panic("no field " + name)
			}
			index, _ = fieldIndexes.LoadOrStore(key, f.Index)
		}
		v = v.FieldByIndex(index.([]int))
	}
	return v
}
