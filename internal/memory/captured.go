package memory

import (
	"cmp"
	"reflect"
	"runtime"
	"slices"
	"sync/atomic"
	"unsafe"
)

// The variables that a closure captures have no type at run time, so they are read as bare words.
// Such a fingerprint may differ where a typed one would not, as for a map that was emptied, but it
// never misses a change in the heap. What lies outside the heap is package-level state, which the
// source shows.

// Skip keeps scans out of these allocations and no others, wherever a closure captures them.
func (s *Scanner) Skip(pointers ...unsafe.Pointer) { s.skipped = append(s.skipped[:0], pointers...) }

// ScanFunc fingerprints the variables that a function captures. Afterwards, unless the Print is
// opaque, all the code that the function can run is reachable by name from [Scanner.Code].
func (s *Scanner) ScanFunc(f reflect.Value) Print {
	s.naming = true
	defer func() { s.naming = false }()
	return s.Scan(f)
}

var filler atomic.Pointer[byte]

// captured scans what the closures met so far can reach, apart from what was scanned by type.
func (s *Scanner) captured() {
	if len(s.closures) == 0 {
		return
	}
	if !blocksKnown {
		s.giveUp("a func value that captures variables, whose layout in " + runtime.Version() + " is not known")
		return
	}
	// Small values share an allocation, so use up the open one before later values change it.
	for range 16 {
		filler.Store(new(byte))
	}
	clear(s.blocks)
	s.queue = s.queue[:0]
	for _, closure := range s.closures {
		s.reference(closure)
	}
	for i := 0; i < len(s.queue) && s.Opaque == ""; i++ {
		s.block(s.queue[i])
	}
}

// reference mixes in a pointer of no known type, and reports whether it points into the heap.
func (s *Scanner) reference(at unsafe.Pointer) bool {
	b, inHeap := blockAt(at, markBytes)
	if !inHeap {
		s.word(uint64(uintptr(at)))
		return false
	}
	if s.blocks[b.start] == 0 {
		s.blocks[b.start], s.places = uint64(len(s.blocks)+1), combine(s.places, uint64(uintptr(b.start)))
		if !slices.Contains(s.skipped, b.start) {
			s.queue = append(s.queue, b)
		}
	}
	s.word(s.blocks[b.start])
	s.word(uint64(uintptr(at) - uintptr(b.start)))
	return true
}

//go:nocheckptr
//go:norace
func (s *Scanner) block(b block) {
	if b.unreadable {
		s.giveUp("a func value that captures a very large variable")
		return
	}
	if !s.spend(1 + int(b.size/bytesPerObject)) {
		return
	}
	if s.naming {
		s.nameIfFunc(b.start)
		s.rejectInterfaces(b)
	}
	typed := s.typedWithin(b)
	for i := range b.size / wordSize {
		at := unsafe.Add(b.start, i*wordSize)
		covers := func(v visit) bool { return v.address <= uintptr(at) && uintptr(at)+wordSize <= v.address+v.size }
		switch {
		case slices.ContainsFunc(typed, covers):
		case !b.isPointer(i):
			s.word(uint64(*(*uintptr)(at)))
		case s.reference(*(*unsafe.Pointer)(at)):
		case s.naming:
			s.nameStatic(*(*unsafe.Pointer)(at))
		}
	}
}

// typedWithin returns the objects in a block that were scanned by type. They are in address order.
func (s *Scanner) typedWithin(b block) []visit {
	from := func(address uintptr) int {
		i, _ := slices.BinarySearchFunc(s.visited, address, func(v visit, a uintptr) int { return cmp.Compare(v.address, a) })
		return i
	}
	return s.visited[from(uintptr(b.start)):from(uintptr(b.start)+b.size)]
}

func (s *Scanner) rejectInterfaces(b block) {
	for i := range b.size/wordSize - 1 {
		if !b.isPointer(i) && b.isPointer(i+1) && mayNameType((*uintptr)(unsafe.Add(b.start, i*wordSize))) {
			s.giveUp("an interface value")
		}
	}
}

// nameStatic accounts for the code behind a pointer that leaves the heap.
func (s *Scanner) nameStatic(at unsafe.Pointer) {
	if at == nil || at == noBytes {
		return
	}
	constant, known := s.constants[at]
	if !known {
		constant = readOnly((*uintptr)(at))
		s.constants[at] = constant
	}
	if constant {
		s.nameIfFunc(at)
	} else {
		s.giveUp("a pointer to a package-level variable")
	}
}

// noBytes has the address that all empty allocations share.
var noBytes = reflect.New(reflect.TypeFor[struct{}]()).UnsafePointer()

// nameIfFunc notes the code of a func value, which starts with the address of a function.
//
//go:nocheckptr
//go:norace
func (s *Scanner) nameIfFunc(at unsafe.Pointer) {
	if uintptr(at)%wordSize != 0 {
		return
	}
	if first := *(*uintptr)(at); s.funcs[first] != nil || runtime.FuncForPC(first) != nil && runtime.FuncForPC(first).Entry() == first {
		s.name(s.describe((*uintptr)(at)))
	}
}
