package memory

import (
	"cmp"
	"reflect"
	"slices"
	"unsafe"

	"github.com/cespare/xxhash/v2"
)

// A reader mixes the value at an address into the fingerprint.
type reader func(at unsafe.Pointer)

// plan says how to scan one type. Making it once keeps most reflection out of the scans.
type plan struct {
	typ  reflect.Type
	name uint64 // identifies the type in every process
	read reader
	flat bool // its bytes are its content
	met  bool // already in Scanner.code, or not wanted there
}

func (s *Scanner) planFor(t reflect.Type) *plan {
	if p, ok := s.plans[t]; ok {
		return p
	}
	p := &plan{typ: t, name: xxhash.Sum64String(fullName(t))}
	s.plans[t] = p // before its parts, which may refer back to it
	if slices.Contains(s.leaves, t) {
		p.read, p.met = s.leaf(p), true
	} else if p.read = s.library(p); p.read == nil {
		p.read = s.byKind(p)
	}
	return p
}

func (s *Scanner) value(p *plan, at unsafe.Pointer) {
	s.meet(p)
	p.read(at)
}

// leaf reads no more than which object a pointer refers to.
func (s *Scanner) leaf(p *plan) reader {
	if p.typ.Kind() != reflect.Pointer {
		return func(unsafe.Pointer) {}
	}
	return func(at unsafe.Pointer) {
		if target := *(*unsafe.Pointer)(at); s.flag(target != nil) {
			s.enter(target, p.typ.Elem().Size(), p)
		}
	}
}

func (s *Scanner) byKind(p *plan) reader {
	t := p.typ
	switch t.Kind() {
	case reflect.String:
		return func(at unsafe.Pointer) { s.text(*(*string)(at)) }
	case reflect.Struct:
		return s.fields(slices.Collect(t.Fields())...)
	case reflect.Pointer:
		return s.pointer(s.planFor(t.Elem()))
	case reflect.Array:
		elem := s.planFor(t.Elem())
		return func(at unsafe.Pointer) { s.elements(elem, at, t.Len()) }
	case reflect.Slice:
		return s.slice(s.planFor(t.Elem()))
	case reflect.Map:
		return s.builtinMap(p)
	case reflect.Chan:
		return s.channel(s.planFor(t.Elem()))
	case reflect.Func:
		return s.function
	case reflect.Interface:
		return func(at unsafe.Pointer) { s.dynamic(reflect.NewAt(t, at).Elem().Elem()) }
	case reflect.UnsafePointer:
		return func(at unsafe.Pointer) {
			if *(*unsafe.Pointer)(at) != nil {
				s.giveUp("an unsafe.Pointer")
			}
		}
	default:
		p.flat = true
		size := t.Size()
		return func(at unsafe.Pointer) { s.bytes(at, size) }
	}
}

func (s *Scanner) fields(fields ...reflect.StructField) reader {
	type part struct {
		offset uintptr
		plan   *plan
	}
	var parts []part
	for _, f := range fields {
		if f.Name != "_" {
			parts = append(parts, part{f.Offset, s.planFor(f.Type)})
		}
	}
	return func(at unsafe.Pointer) {
		for _, f := range parts {
			s.value(f.plan, unsafe.Add(at, f.offset))
		}
	}
}

func (s *Scanner) pointer(elem *plan) reader {
	size := elem.typ.Size()
	return func(at unsafe.Pointer) {
		s.meet(elem) // methods can be called on a nil pointer too
		if target := *(*unsafe.Pointer)(at); s.flag(target != nil) && s.enter(target, size, elem) {
			elem.read(target)
		}
	}
}

// slice tells nil from empty, since caches use that to tell a miss from an empty value. It reads
// the spare capacity too, which append writes to.
func (s *Scanner) slice(elem *plan) reader {
	size := elem.typ.Size()
	return func(at unsafe.Pointer) {
		header := *(*[]struct{})(at)
		first, n := unsafe.Pointer(unsafe.SliceData(header)), cap(header)
		s.word(uint64(len(header)))
		s.word(uint64(n))
		if s.flag(header != nil) && s.enter(first, uintptr(n)*size, elem) {
			s.elements(elem, first, n)
		}
	}
}

func (s *Scanner) elements(elem *plan, first unsafe.Pointer, n int) {
	size := elem.typ.Size()
	s.meet(elem)
	if elem.flat {
		if total := uintptr(n) * size; s.spend(int(total / bytesPerObject)) {
			s.bytes(first, total)
		}
	} else if s.spend(n) {
		for i := range uintptr(n) {
			elem.read(unsafe.Add(first, i*size))
		}
	}
}

// dynamic scans a value whose type is not known in advance, and that type.
func (s *Scanner) dynamic(v reflect.Value) {
	if !s.flag(v.IsValid()) {
		return
	}
	p := s.planFor(v.Type())
	s.identify(p)
	switch {
	case v.CanAddr():
		s.value(p, v.Addr().UnsafePointer())
	case v.CanInterface():
		copied := reflect.New(p.typ)
		copied.Elem().Set(v)
		s.value(p, copied.UnsafePointer())
	default:
		s.giveUp("a root taken from an unexported field")
	}
}

// identify mixes in a type. Types declared inside functions can share a name.
func (s *Scanner) identify(p *plan) {
	s.word(p.name)
	if other, ok := s.named[p.name]; !ok {
		s.named[p.name] = p.typ
	} else if other != p.typ {
		s.giveUp("two types named " + p.typ.String())
	}
}

func fullName(t reflect.Type) string {
	base := t
	for base.Name() == "" && base.Kind() == reflect.Pointer {
		base = base.Elem()
	}
	return cmp.Or(base.PkgPath(), "builtin") + " " + t.String()
}
