package memory

import (
	"reflect"
	"runtime/debug"
	"unsafe"
)

const wordSize = unsafe.Sizeof(uintptr(0))

// runtimeSpan is the start of runtime.mspan. Like the other mirrors, it needs layoutKnown.
type runtimeSpan struct {
	_           [3]uintptr
	start       uintptr
	pages       uintptr
	_           uintptr
	_           [3]uint16
	_           uint64
	_           [3]uintptr
	_           [2]uint32
	_           uint16
	class       uint8 // the size class, shifted left; bit 0 says that its objects hold no pointers
	_           [3]uint8
	_           uint16
	elementSize uintptr
}

// runtimeType is the start of abi.Type.
type runtimeType struct {
	size, pointerBytes uintptr
	_                  uint32
	flags, align, _    uint8
	kind               uint8
	_                  uintptr
	pointerBits        unsafe.Pointer
}

//go:linkname findObject runtime.findObject
func findObject(p, _, _ uintptr) (base uintptr, span *runtimeSpan, index uintptr)

// block is a heap allocation as the collector knows it: not its type, but which words are pointers.
type block struct {
	start unsafe.Pointer
	size  uintptr
	// Bit firstBit + i%period after bits tells whether word i is a pointer, if i%period < described.
	// The collector dies of a pointer to the end of a span, so there bits is the block's start.
	bits                        unsafe.Pointer
	firstBit, period, described uintptr
	unreadable                  bool
}

// markBytes is the room that the collector keeps behind a span's pointer bits. That depends on a
// build experiment, so it is measured; blocksKnown says that one of the values fits.
var markBytes, blocksKnown = func() (uintptr, bool) {
	type sample struct {
		_, _ *int
		_    int
		_    *int
		_    [2]int
	}
	probe := reflect.New(reflect.TypeFor[sample]()).UnsafePointer()
	for _, marks := range []uintptr{128, 0} {
		if !layoutKnown || wordSize != 8 {
			break
		}
		b, _ := blockAt(probe, marks)
		if b.size == 48 && b.isPointer(0) && b.isPointer(1) && !b.isPointer(2) && b.isPointer(3) && !b.isPointer(4) {
			return marks, true
		}
	}
	return 0, false
}()

// blockAt returns the allocation around an address, if that is in the heap.
//
//go:nocheckptr
//go:norace
func blockAt(at unsafe.Pointer, marks uintptr) (b block, inHeap bool) {
	const pageSize, maxWithoutHeader, bitsOnDemand = 8192, 512, 1 << 4
	base, span, _ := findObject(uintptr(at), 0, 0)
	if base == 0 {
		return b, false
	}
	b = block{start: unsafe.Add(at, -int(uintptr(at)-base)), size: span.elementSize, period: 1}
	switch {
	case span.class&1 == 1:
	case b.size <= maxWithoutHeader:
		spanSize := span.pages * pageSize
		if b.size < 2*wordSize {
			marks = 0
		}
		offset := base - span.start
		b.bits, b.firstBit = b.start, 8*(spanSize-spanSize/wordSize/8-marks-offset)+offset/wordSize
		b.period, b.described = b.size/wordSize, b.size/wordSize
	case span.class == 0:
		b.unreadable = true
	default:
		t := *(**runtimeType)(b.start)
		b.start, b.size = unsafe.Add(b.start, wordSize), b.size-wordSize
		b.bits, b.period, b.described = t.pointerBits, t.size/wordSize, t.pointerBytes/wordSize
		b.unreadable = t.flags&bitsOnDemand != 0
	}
	return b, true
}

//go:nocheckptr
//go:norace
func (b *block) isPointer(word uintptr) bool {
	if word %= b.period; word >= b.described {
		return false
	}
	bit := b.firstBit + word
	return *(*byte)(unsafe.Add(b.bits, bit/8))>>(bit%8)&1 == 1
}

// mayNameType reports whether a word could be the first of an interface value, which the collector
// takes for a number.
//
//go:nocheckptr
//go:norace
func mayNameType(word *uintptr) (may bool) {
	if *word < 1<<16 || *word%wordSize != 0 {
		return false
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _ = recover() }()            // an address that cannot be read names nothing
	t := *(**runtimeType)(unsafe.Pointer(word)) // the worker collects only between steps
	if kind := reflect.Kind(t.kind); kind > reflect.Invalid && kind <= reflect.UnsafePointer && t.align > 0 && t.align <= 8 {
		return true
	}
	// A method table starts with its interface type.
	return t.size >= 1<<16 && reflect.Kind((*(**runtimeType)(unsafe.Pointer(t))).kind) == reflect.Interface
}
