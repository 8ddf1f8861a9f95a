package memory

import (
	"fmt"
	"net/url"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/cachecheck/cachecheck/internal/globals"
)

// function is what the scanner knows about one piece of compiled code.
type function struct {
	name   uint64
	root   globals.Root
	opaque string
	met    bool
}

// qualifiedName matches the types in a list of type arguments, such as [string,*example.com/a.B].
var qualifiedName = regexp.MustCompile(`([\w./%~+-]+)\.([\pL_][\pL\pN_]*)`)

func (s *Scanner) meet(p *plan) {
	if !p.met && s.trials == 0 {
		s.addType(p)
	}
}

func (s *Scanner) addType(p *plan) {
	p.met = true
	if p.typ.PkgPath() == "" {
		return
	}
	name, arguments, _ := strings.Cut(p.typ.Name(), "[")
	s.addRoot(globals.Root{Package: p.typ.PkgPath(), Type: name})
	// Generic code can call the methods of a type argument without storing a value of it.
	for _, match := range qualifiedName.FindAllStringSubmatch(arguments, -1) {
		s.addRoot(globals.Root{Package: importPath(match[1]), Type: match[2]})
	}
}

func (s *Scanner) addRoot(root globals.Root) {
	if !slices.Contains(s.code, root) {
		s.code = append(s.code, root)
	}
}

// function reads a func value, which points to a code address followed by the captured variables.
func (s *Scanner) function(at unsafe.Pointer) {
	closure := *(**uintptr)(at)
	if !s.flag(closure != nil) {
		return
	}
	f, ok := s.funcs[*closure]
	if !ok {
		f = describe(closure)
		s.funcs[*closure] = f
	}
	s.word(f.name)
	if f.opaque != "" {
		s.giveUp(f.opaque)
	}
	if !f.met && s.trials == 0 && f.opaque == "" {
		f.met = true
		s.addRoot(f.root)
	}
}

func describe(closure *uintptr) *function {
	// The first instruction may belong to an inlined call. CallersFrames goes on to the function
	// around it only if another address follows.
	frames := runtime.CallersFrames([]uintptr{*closure + 1, 0})
	frame, more := frames.Next()
	for frame.Func == nil && more {
		frame, more = frames.Next()
	}
	if !readOnly(closure) {
		return &function{opaque: "a func value that captures variables: " + frame.Function}
	}
	// Line is that of the first instruction, which could belong to a literal inside the function.
	start := reflect.ValueOf(frame).FieldByName("startLine")
	symbol := frame.Function
	if frame.Func == nil || !start.IsValid() || strings.Contains(symbol, "[") {
		return &function{opaque: "a func value that is generic or has no source: " + symbol}
	}
	dir := strings.LastIndexByte(symbol, '/') + 1
	base, _, _ := strings.Cut(symbol[dir:], ".")
	return &function{
		name: combine(xxhash.Sum64String(symbol), uint64(start.Int())),
		root: globals.Root{Package: importPath(symbol[:dir] + base), File: frame.File, Line: int(start.Int())},
	}
}

// readOnly reports whether the linker put a func value among the constants, as it does with those
// that have no variables. AddCleanup accepts any writable memory and panics for the rest.
func readOnly(closure *uintptr) (constant bool) {
	defer func() { constant = strings.Contains(fmt.Sprint(recover()), "not in allocated block") }()
	runtime.AddCleanup(closure, func(int) {}, 0).Stop()
	return false
}

// importPath undoes the linker's escaping, as in gopkg.in/yaml%2ev3.
func importPath(prefix string) string {
	if path, err := url.PathUnescape(prefix); err == nil {
		return path
	}
	return prefix
}
