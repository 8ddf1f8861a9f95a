package globals

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// constancy says how far a value is known never to change.
type constancy int

const (
	unknown   constancy = iota
	scalar              // unless a pointer method is called on its variable
	immutable           // whatever is called on it
)

// immutableMakers return values that no method changes.
var immutableMakers = []string{
	"errors.New", "errors.Join", "fmt.Errorf", "regexp.MustCompile", "regexp.MustCompilePOSIX", goRedis + ".NewScript",
	"context.Background", "context.TODO", "strings.NewReplacer", "strings.TrimSpace", "fmt.Sprintf", "time.Duration",
	"github.com/go-redsync/redsync/v4/redis.NewScript",
}

// constants are the values of trusted packages that may go into a constant, beside errors.
var constants = []string{
	"time.Nanosecond", "time.Microsecond", "time.Millisecond", "time.Second", "time.Minute", "time.Hour",
	"io.EOF", "context.Canceled", "context.DeadlineExceeded", goRedis + ".Nil", goRedis + ".TxFailedErr",
}

// harmless reports whether a package-level variable is clearly constant, given one more use of it.
func (l *loader) harmless(d declaration, here use) bool {
	if d.file.trusted {
		return here < written
	}
	return l.variable(d, here, 0) != unknown
}

func (l *loader) variable(d declaration, here use, depth int) constancy {
	const maxDepth = 16 // source that changed since it was compiled may hold a cycle
	spec := d.node.(*ast.ValueSpec)
	most := max(here, d.file.pkg.strongestUse(d.variable))
	if name, _ := l.lookUp(d.file, spec.Type); name == "string" && spec.Values == nil && most == read {
		return scalar // as go:embed fills it
	}
	if most == written || len(spec.Values) != len(spec.Names) || depth > maxDepth {
		return unknown
	}
	kind := l.value(d.file, spec.Values[slices.Index(spec.Names, d.variable)], depth+1)
	if kind == scalar && most == selected {
		return unknown
	}
	return kind
}

func (l *loader) value(f *file, expr ast.Expr, depth int) constancy {
	all := func(kind constancy, operands ...ast.Expr) constancy {
		if slices.ContainsFunc(operands, func(e ast.Expr) bool { return l.value(f, e, depth) == unknown }) {
			return unknown
		}
		return kind
	}
	switch e := ast.Unparen(expr).(type) {
	case *ast.BasicLit:
		return scalar
	case *ast.BinaryExpr:
		return all(scalar, e.X, e.Y)
	case *ast.UnaryExpr:
		if e.Op != token.AND && e.Op != token.ARROW {
			return all(scalar, e.X)
		}
	case *ast.CallExpr:
		name, targets := l.lookUp(f, e.Fun)
		if len(targets) == 1 {
			if function, ok := targets[0].node.(*ast.FuncDecl); ok {
				name = targets[0].file.pkg.path + "." + function.Name.Name
			}
		}
		if slices.Contains(immutableMakers, name) {
			return all(immutable, e.Args...)
		}
		if l.makesSink(f, e) {
			return immutable
		}
	case *ast.KeyValueExpr:
		return l.value(f, e.Value, depth)
	case *ast.CompositeLit:
		if l.isSettings(f, e.Type) {
			return all(immutable, e.Elts...)
		}
	case *ast.Ident, *ast.SelectorExpr:
		return l.named(f, e, depth)
	}
	return unknown
}

// plainTypes have no pointer methods, and point to nothing that can change.
var plainTypes = strings.Fields("bool string int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 byte rune float32 float64 time.Duration")

// isSettings reports whether a type is a struct that only an assignment, or a pointer to it, can
// change: its fields are plain, and it has no pointer methods.
func (l *loader) isSettings(f *file, typ ast.Expr) bool {
	if _, targets := l.lookUp(f, typ); len(targets) == 1 {
		spec, ok := targets[0].node.(*ast.TypeSpec)
		if f = targets[0].file; !ok || slices.ContainsFunc(f.pkg.methods[spec.Name.Name], hasPointerReceiver) {
			return false
		}
		typ = spec.Type
	}
	settings, ok := typ.(*ast.StructType)
	return ok && !slices.ContainsFunc(settings.Fields.List, func(field *ast.Field) bool {
		name, _ := l.lookUp(f, field.Type)
		return !slices.Contains(plainTypes, name)
	})
}

func hasPointerReceiver(method declaration) bool {
	_, byValue := method.node.(*ast.FuncDecl).Recv.List[0].Type.(*ast.Ident)
	return !byValue
}

// makesSink reports whether a chain of calls starts in a package for logs, metrics or traces.
func (l *loader) makesSink(f *file, call *ast.CallExpr) bool {
	if method, ok := call.Fun.(*ast.SelectorExpr); ok {
		if inner, ok := method.X.(*ast.CallExpr); ok {
			return l.makesSink(f, inner)
		}
	}
	name, _ := l.lookUp(f, call.Fun)
	pkg := name[:max(0, strings.LastIndexByte(name, '.'))]
	return within(pkg, "log") || within(pkg, sinks...)
}

func (l *loader) named(f *file, expr ast.Expr, depth int) constancy {
	name, targets := l.lookUp(f, expr)
	switch {
	case len(targets) == 1 && targets[0].variable != nil:
		return l.variable(targets[0], read, depth)
	case len(targets) == 1:
		if _, constant := targets[0].node.(*ast.GenDecl); constant {
			return scalar
		}
	case strings.HasPrefix(name[strings.LastIndexByte(name, '.')+1:], "Err"):
		return immutable
	case name == "true", name == "false", slices.Contains(constants, name):
		return scalar
	}
	return unknown
}

// lookUp returns the declarations that a name means. If it has none because it is predeclared or
// from a trusted package, it returns its full name instead.
func (l *loader) lookUp(f *file, expr ast.Expr) (name string, targets []declaration) {
	var ref reference
	switch e := expr.(type) {
	case *ast.Ident:
		ref.name = e
	case *ast.SelectorExpr:
		ref, _ = f.qualified(e)
	}
	if ref.name == nil {
		return "", nil
	}
	targets, external, err := l.resolve(f, ref)
	if err != nil || len(targets) > 0 {
		return "", targets
	}
	return strings.TrimPrefix(external+"."+ref.name.Name, "."), nil
}
