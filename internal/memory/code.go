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
	name     uint64
	root     globals.Root
	unnamed  string // why it has no root
	constant bool   // it captures no variables
	met      bool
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
	f := s.describe(closure)
	s.word(f.name)
	if s.trials == 0 {
		s.name(f)
		if !f.constant {
			s.closures = append(s.closures, unsafe.Pointer(closure))
		}
	}
}

// name adds a function to the code that was met.
func (s *Scanner) name(f *function) {
	if f.unnamed != "" && s.naming {
		s.giveUp(f.unnamed)
	}
	if !f.met && f.root != (globals.Root{}) {
		f.met = true
		s.addRoot(f.root)
	}
}

func (s *Scanner) describe(closure *uintptr) *function {
	if f := s.funcs[*closure]; f != nil {
		return f
	}
	// The first instruction may belong to an inlined call. CallersFrames goes on to the function
	// around it only if another address follows.
	frames := runtime.CallersFrames([]uintptr{*closure + 1, 0})
	frame, more := frames.Next()
	for frame.Func == nil && more {
		frame, more = frames.Next()
	}
	symbol := frame.Function
	f := &function{name: xxhash.Sum64String(symbol), constant: readOnly(closure)}
	s.funcs[*closure] = f
	// Line is that of the first instruction, which could belong to a literal inside the function.
	start := reflect.ValueOf(frame).FieldByName("startLine")
	if frame.Func == nil || !start.IsValid() || strings.Contains(symbol, "[") {
		// Instances of a generic function share a name.
		f.name, f.unnamed = uint64(*closure), "a func value that is generic or has no source: "+symbol
		return f
	}
	dir := strings.LastIndexByte(symbol, '/') + 1
	base, rest, _ := strings.Cut(symbol[dir:], ".")
	f.name, f.root.Package = combine(f.name, uint64(start.Int())), importPath(symbol[:dir]+base)
	if receiver, _, _ := strings.Cut(rest, "."); strings.HasSuffix(rest, "-fm") { // a method value
		f.root.Type = strings.Trim(receiver, "(*)")
	} else {
		f.root.File, f.root.Line = frame.File, int(start.Int())
	}
	return f
}

// Captures reports whether a function has variables of its own.
func Captures[F any](f F) bool { return !readOnly(*(**uintptr)(unsafe.Pointer(&f))) }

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
