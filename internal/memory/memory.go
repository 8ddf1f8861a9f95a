// Package memory fingerprints all memory that is reachable from a value.
//
// Equal fingerprints let the checker treat two states as one, so whatever cannot be seen in full
// is reported as opaque, never skipped.
package memory

import (
	"cmp"
	"math/bits"
	"reflect"
	"slices"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/cachecheck/cachecheck/internal/globals"
)

// maxObjects bounds the pointers, elements and entries that one scan visits. Plain bytes count too.
const maxObjects, bytesPerObject = 10_000, 256

// Print is a fingerprint. It depends on content and aliasing, never on addresses or map order.
type Print struct {
	Sum    uint64
	Opaque string // why Sum cannot be trusted; "" if it can
}

// Scanner takes fingerprints. It is not safe for concurrent use.
type Scanner struct {
	leaves []reflect.Type
	plans  map[reflect.Type]*plan
	named  map[uint64]reflect.Type // dynamic types by the hash of their name
	funcs  map[uintptr]*function   // by entry address
	code   []globals.Root

	progress
	objects int
	trials  int // depth of scans that will be undone
	seen    map[object]uint64
	visited []visit

	last     map[object]uint64 // what the last scan saw
	detached bool
	places   uint64

	// For the variables that closures capture.
	closures  []unsafe.Pointer
	queue     []block
	blocks    map[unsafe.Pointer]uint64 // numbered from 1, in the order met
	skipped   []unsafe.Pointer
	naming    bool // in ScanFunc
	constants map[unsafe.Pointer]bool
}

// progress is the result of a scan so far.
type progress struct {
	Print
	position uint64 // words mixed into Sum
}

// object is what a pointer, slice, map or channel refers to.
type object struct {
	address, size uintptr
	plan          *plan
}

// visit names an object by the position at which the scan first met it.
type visit struct {
	object
	position uint64
}

// NewScanner returns a scanner that does not enter values of the leaf types.
func NewScanner(leaves ...reflect.Type) *Scanner {
	return &Scanner{
		leaves: slices.Clone(leaves),
		plans:  map[reflect.Type]*plan{},
		named:  map[uint64]reflect.Type{},
		funcs:  map[uintptr]*function{},
		seen:   map[object]uint64{},
		blocks: map[unsafe.Pointer]uint64{}, constants: map[unsafe.Pointer]bool{},
	}
}

// Scan fingerprints root. Every goroutine that can reach the same memory must be blocked, as after
// synctest.Wait. The Sum of an opaque Print is 0.
func (s *Scanner) Scan(root reflect.Value) Print {
	s.progress, s.objects, s.places = progress{}, 0, 0
	if root.Kind() == reflect.Interface {
		root = root.Elem()
	}
	s.dynamic(root)
	s.overlaps()
	s.captured()
	s.detached = len(s.closures) > 0 // what they capture is not tracked
	for target := range s.last {
		_, kept := s.seen[target]
		s.detached = s.detached || !kept
	}
	s.seen, s.last = s.last, s.seen
	if clear(s.seen); s.seen == nil {
		s.seen = map[object]uint64{}
	}
	s.visited, s.closures = s.visited[:0], s.closures[:0]
	if s.Opaque != "" {
		s.Sum = 0
	}
	return s.Print
}

// Detached reports whether the last scan missed an object that the one before it met.
func (s *Scanner) Detached() bool { return s.detached }

// Places hashes the addresses of the objects in the last scan. It tells an object from an equal one
// that has replaced it, as code that holds the first can.
func (s *Scanner) Places() uint64 { return s.places }

// Code returns the named types and the functions met in all scans so far, in the order met. It
// leaves out those that only a closure's variables hold.
func (s *Scanner) Code() []globals.Root { return slices.Clip(s.code) }

func combine(sum, word uint64) uint64 {
	sum = (bits.RotateLeft64(sum, 27) + 0x9e3779b97f4a7c15) ^ word
	sum = (sum ^ sum>>30) * 0xbf58476d1ce4e5b9
	sum = (sum ^ sum>>27) * 0x94d049bb133111eb
	return sum ^ sum>>31
}

func (s *Scanner) word(w uint64) {
	s.Sum = combine(s.Sum, w)
	s.position++
}

func (s *Scanner) flag(set bool) bool {
	if set {
		s.word(1)
	} else {
		s.word(0)
	}
	return set
}

func (s *Scanner) text(text string) { s.word(xxhash.Sum64String(text)) }

func (s *Scanner) bytes(at unsafe.Pointer, size uintptr) {
	s.word(xxhash.Sum64(unsafe.Slice((*byte)(at), size)))
}

func (s *Scanner) giveUp(why string) {
	if s.Opaque == "" {
		s.Opaque = why
	}
}

// spend counts n objects and reports whether the scan may go on.
func (s *Scanner) spend(n int) bool {
	s.objects += n
	if s.objects > maxObjects {
		s.giveUp("more than 10,000 objects")
	}
	return s.objects <= maxObjects
}

// enter records a reference and reports whether its target still has to be scanned.
func (s *Scanner) enter(at unsafe.Pointer, size uintptr, p *plan) bool {
	target := object{uintptr(at), size, p}
	first, again := s.seen[target]
	s.word(first)
	if again || !s.spend(1) {
		return false
	}
	if size > 0 { // whether empty objects share an address is up to the compiler
		s.seen[target] = s.position
		s.visited = append(s.visited, visit{target, s.position})
	}
	return true
}

// overlaps adds the aliasing that enter misses: pointers into structs, and slices of one array.
func (s *Scanner) overlaps() {
	slices.SortFunc(s.visited, func(a, b visit) int {
		return cmp.Or(cmp.Compare(a.address, b.address), cmp.Compare(a.position, b.position))
	})
	var total uint64
	var outer visit // of the objects so far, the one that ends last
	for _, v := range s.visited {
		s.places = combine(combine(s.places, v.position), uint64(v.address))
		if v.address < outer.address+outer.size {
			total += combine(combine(combine(0, outer.position), v.position), uint64(v.address-outer.address))
		}
		if v.address+v.size > outer.address+outer.size {
			outer = v
		}
	}
	s.word(total)
}

// trial returns the sum that scan would give, and undoes it.
func (s *Scanner) trial(scan func()) uint64 {
	before, known := s.progress, len(s.visited)
	s.trials++
	scan()
	s.trials--
	sum := s.Sum
	for _, v := range s.visited[known:] {
		delete(s.seen, v.object)
	}
	s.progress, s.visited = before, s.visited[:known]
	return sum
}
