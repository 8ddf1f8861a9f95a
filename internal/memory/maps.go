package memory

import (
	"cmp"
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// entry points to copies of a map's key and value.
type entry struct {
	key, value unsafe.Pointer
	rank       uint64
}

func (s *Scanner) builtinMap(p *plan) reader {
	key, value := s.planFor(p.typ.Key()), s.planFor(p.typ.Elem())
	return func(at unsafe.Pointer) {
		if table := *(*unsafe.Pointer)(at); !s.flag(table != nil) || !s.enter(table, 1, key) {
			return
		}
		m := reflect.NewAt(p.typ, at).Elem()
		var entries []entry
		if n := m.Len(); n > 0 && s.spend(n) {
			entries = make([]entry, 0, n)
			for it := m.MapRange(); it.Next(); {
				k, v := reflect.New(key.typ), reflect.New(value.typ)
				k.Elem().SetIterKey(it)
				v.Elem().SetIterValue(it)
				entries = append(entries, entry{key: k.UnsafePointer(), value: v.UnsafePointer()})
			}
		}
		s.entries(key, value, entries)
	}
}

// flightGroup reads a singleflight.Group. It makes its map at first use, which its users cannot tell.
func (s *Scanner) flightGroup(p *plan) reader {
	fields := s.byKind(p)
	return s.inspect(p.typ, func(group reflect.Value) {
		if s.flag(field(group, "m").Len() > 0) {
			fields(group.Addr().UnsafePointer())
		}
	})
}

func (s *Scanner) syncMap() reader {
	boxed := s.planFor(reflect.TypeFor[any]())
	return func(at unsafe.Pointer) {
		var entries []entry
		(*sync.Map)(at).Range(func(k, v any) bool {
			entries = append(entries, entry{key: unsafe.Pointer(&k), value: unsafe.Pointer(&v)})
			return s.spend(1)
		})
		s.entries(boxed, boxed, entries)
	}
}

// entries scans a map in an order that its content decides.
func (s *Scanner) entries(key, value *plan, entries []entry) {
	s.word(uint64(len(entries)))
	whole := func(e entry) {
		s.value(key, e.key)
		s.value(value, e.value)
	}
	// Keys that are pointers can look alike, and then the values have to settle the order.
	if len(entries) > 1 && !s.sort(entries, func(e entry) { s.value(key, e.key) }) && !s.sort(entries, whole) {
		s.spend(0) // the real cause, if the trials ran out of objects
		s.giveUp("a map whose entries differ only in the address of their " + key.typ.String() + " key")
		return
	}
	for _, e := range entries {
		whole(e)
	}
}

// sort orders entries by the sum that scan gives for each, and reports whether all sums differ.
func (s *Scanner) sort(entries []entry, scan func(entry)) bool {
	for i, e := range entries {
		entries[i].rank = s.trial(func() { scan(e) })
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.rank, b.rank) })
	for i := 1; i < len(entries); i++ {
		if entries[i].rank == entries[i-1].rank {
			return false
		}
	}
	return true
}
