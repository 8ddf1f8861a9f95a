// Package globals decides from source whether code can reach mutable package-level state.
//
// It follows names, not types. A method can run only on a value of its type, and code can make
// such a value only by naming the type or something that names it. So reaching a type reaches all
// its methods, which covers calls through interfaces.
package globals

import (
	"cmp"
	"fmt"
	"go/ast"
	"path/filepath"
	"sync"
)

// Root is a place where the search through the source starts.
type Root struct {
	Package string // import path
	Type    string // a named type, with all its methods; or ""
	File    string // with Line, where a function starts, if Type is ""
	Line    int
}

var process = struct {
	sync.Mutex
	loader  *loader
	reasons map[Root]string
}{loader: newLoader(trusted), reasons: map[Root]string{}}

// Stateful says why the code at roots may reach mutable package-level state. It returns "" only if
// it has proved that none can. It is safe for concurrent use.
func Stateful(roots []Root) (why string) {
	process.Lock()
	defer process.Unlock()
	for _, root := range roots {
		why, ok := process.reasons[root]
		if !ok {
			if err := newSearch(process.loader).root(root); err != nil {
				why = err.Error()
			}
			process.reasons[root] = why
		}
		if why != "" {
			return why
		}
	}
	return ""
}

// search visits the declarations that a root can reach. Its errors are the reasons for "stateful".
type search struct {
	*loader
	seen    map[ast.Node]bool
	onVisit func(declaration) // sees each one that is not trusted, if set
}

func newSearch(l *loader) *search { return &search{loader: l, seen: map[ast.Node]bool{}} }

func (s *search) root(root Root) error {
	if root.Type == "" && s.trusts(ownPackage(root.File)) {
		return nil
	}
	p, err := s.load(root.Package)
	if p == nil {
		return err
	}
	var starts []declaration
	if root.Type != "" {
		starts = p.typesNamed(root.Type)
	} else {
		f, err := s.fileOf(p, root.File)
		if f == nil {
			return err
		}
		starts = f.functionsAt(root.Line)
	}
	if len(starts) == 0 {
		name := cmp.Or(root.Type, fmt.Sprintf("%s:%d", filepath.Base(root.File), root.Line))
		return fmt.Errorf("no source for %s in %s", name, root.Package)
	}
	return s.visit(starts...)
}

func (s *search) visit(declarations ...declaration) error {
	for _, d := range declarations {
		if s.seen[d.node] {
			continue
		}
		s.seen[d.node] = true
		if t, ok := d.node.(*ast.TypeSpec); ok && !d.file.isLocal(t.Name) {
			if err := s.visit(d.file.pkg.methods[t.Name.Name]...); err != nil {
				return err
			}
		}
		if d.file.trusted {
			continue
		}
		if s.onVisit != nil {
			s.onVisit(d)
		}
		if err := cmp.Or(d.file.pkg.unreadable, hiddenHookState(d)); err != nil {
			return err
		}
		for _, ref := range d.file.references(d.node) {
			if err := s.follow(d, ref); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *search) follow(from declaration, ref reference) error {
	if ref.local != nil {
		// A function literal can use what the function around it declares.
		if ref.local.Pos() < from.node.Pos() || ref.local.End() > from.node.End() {
			return s.visit(declaration{file: from.file, node: ref.local})
		}
		return nil
	}
	targets, external, err := s.resolve(from.file, ref)
	if err != nil {
		return err
	}
	if external != "" && ref.use == written {
		return fmt.Errorf("%s changes a variable of %s", from.file.position(ref.name), external)
	}
	for _, d := range targets {
		if d.variable != nil && !s.harmless(d, ref.use) {
			return fmt.Errorf("package-level variable %s.%s (%s)", d.file.pkg.name, ref.name, d.file.position(d.variable))
		}
	}
	return s.visit(targets...)
}

// hiddenHookState rejects a go-redis hook that may keep variables in the function it returns. The
// client holds on to that function, where no scan of memory can see them.
func hiddenHookState(d declaration) error {
	method, ok := d.node.(*ast.FuncDecl)
	if !ok || method.Recv == nil || method.Body == nil {
		return nil
	}
	switch method.Name.Name {
	case "DialHook", "ProcessHook", "ProcessPipelineHook":
		if !onlyReturnsFunction(method.Body) || usesReceiverCopy(d.file, method) {
			return fmt.Errorf("%s (%s) may keep state in a closure", method.Name, d.file.position(method))
		}
	}
	return nil
}

func onlyReturnsFunction(body *ast.BlockStmt) bool {
	if len(body.List) != 1 {
		return false
	}
	if last, ok := body.List[0].(*ast.ReturnStmt); ok && len(last.Results) == 1 {
		switch last.Results[0].(type) {
		case *ast.FuncLit, *ast.Ident:
			return true
		}
	}
	return false
}

func usesReceiverCopy(f *file, method *ast.FuncDecl) bool {
	receiver := method.Recv.List[0]
	if _, pointer := receiver.Type.(*ast.StarExpr); pointer {
		return false
	}
	for _, ref := range f.references(method.Body) {
		if ref.local == receiver {
			return true
		}
	}
	return false
}
