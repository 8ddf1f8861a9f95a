package globals

import (
	"fmt"
	"go/ast"
	"go/token"
	"path/filepath"
	"strings"
)

// pkg is an index of one package's source.
type pkg struct {
	path, name   string
	fset         *token.FileSet
	files        []*file
	declarations map[string][]declaration
	methods      map[string][]declaration // by the name of the receiver's type
	unreadable   error                    // set if it has code that the source does not show
	uses         map[string]use           // see strongestUse
}

type file struct {
	pkg      *pkg
	syntax   *ast.File
	trusted  bool
	topLevel map[ast.Node]bool   // its package-level declarations
	imports  []string            // under their own names
	renamed  map[string][]string // the other imports, by name
}

type declaration struct {
	file     *file
	node     ast.Node
	variable *ast.Ident // set for a package-level variable
}

func newPackage(importPath string, fset *token.FileSet) *pkg {
	return &pkg{
		path: importPath, fset: fset,
		declarations: map[string][]declaration{}, methods: map[string][]declaration{},
	}
}

func (p *pkg) add(syntax *ast.File, trusted bool) {
	f := &file{pkg: p, syntax: syntax, trusted: trusted, topLevel: map[ast.Node]bool{}, renamed: map[string][]string{}}
	p.name, p.files = syntax.Name.Name, append(p.files, f)
	for _, spec := range syntax.Imports {
		importPath := strings.Trim(spec.Path.Value, "\"`")
		if spec.Name == nil {
			f.imports = append(f.imports, importPath)
		} else {
			f.renamed[spec.Name.Name] = append(f.renamed[spec.Name.Name], importPath)
		}
	}
	for _, group := range syntax.Comments {
		for _, comment := range group.List {
			if strings.HasPrefix(comment.Text, "//go:linkname") {
				p.unreadable = fmt.Errorf("%s uses go:linkname", p.path)
			}
		}
	}
	for _, decl := range syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			f.topLevel[decl] = true
			if decl.Recv == nil || len(decl.Recv.List) == 0 {
				p.declare(decl.Name, declaration{file: f, node: decl})
			} else {
				owner := typeName(decl.Recv.List[0].Type)
				p.methods[owner] = append(p.methods[owner], declaration{file: f, node: decl})
			}
		case *ast.GenDecl:
			p.addGroup(f, decl)
		}
	}
}

func (p *pkg) addGroup(f *file, group *ast.GenDecl) {
	for _, spec := range group.Specs {
		f.topLevel[spec] = true
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			p.declare(spec.Name, declaration{file: f, node: spec})
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				if group.Tok == token.VAR {
					p.declare(name, declaration{f, spec, name})
				} else { // a constant can take its type from an earlier line of the group
					p.declare(name, declaration{file: f, node: group})
				}
			}
		}
	}
}

func (p *pkg) declare(name *ast.Ident, d declaration) {
	if name.Name != "_" {
		p.declarations[name.Name] = append(p.declarations[name.Name], d)
	}
}

// attachAliasMethods gives each type the methods whose receiver names it through an alias.
func (p *pkg) attachAliasMethods() {
	aliases := map[string]string{}
	var names []string
	for _, f := range p.files {
		for node := range ast.Preorder(f.syntax) {
			if t, ok := node.(*ast.TypeSpec); ok && t.Assign.IsValid() && !f.isLocal(t.Name) {
				aliases[t.Name.Name], names = typeName(t.Type), append(names, t.Name.Name)
			}
		}
	}
	for _, alias := range names {
		target := alias
		for range names { // the longest chain that is no cycle
			if next, ok := aliases[target]; ok {
				target = next
			}
		}
		p.methods[target] = append(p.methods[target], p.methods[alias]...)
	}
}

// typeName returns T for T, *T and T[A].
func typeName(expr ast.Expr) string {
	for node := range ast.Preorder(expr) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}

// typesNamed returns the types of that name, including those declared inside functions.
func (p *pkg) typesNamed(name string) (found []declaration) {
	for _, f := range p.files {
		for node := range ast.Preorder(f.syntax) {
			if t, ok := node.(*ast.TypeSpec); ok && t.Name.Name == name {
				found = append(found, declaration{file: f, node: t})
			}
		}
	}
	return found
}

func (p *pkg) fileNamed(name string) *file {
	for _, f := range p.files {
		if filepath.Base(f.path()) == filepath.Base(name) {
			return f
		}
	}
	return nil
}

// functionsAt returns the functions that start on a line, or else the declaration around it.
func (f *file) functionsAt(line int) (found []declaration) {
	lineOf := func(pos token.Pos) int { return f.pkg.fset.Position(pos).Line }
	for node := range ast.Preorder(f.syntax) {
		switch node.(type) {
		case *ast.FuncDecl, *ast.FuncLit:
			if lineOf(node.Pos()) == line {
				found = append(found, declaration{file: f, node: node})
			}
		}
	}
	for _, decl := range f.syntax.Decls {
		if _, ok := decl.(*ast.FuncDecl); ok && found == nil && lineOf(decl.Pos()) <= line && line <= lineOf(decl.End()) {
			found = append(found, declaration{file: f, node: decl})
		}
	}
	return found
}

func (f *file) path() string { return f.pkg.fset.File(f.syntax.Pos()).Name() }

func (f *file) position(node ast.Node) string {
	at := f.pkg.fset.Position(node.Pos())
	return fmt.Sprintf("%s:%d", filepath.Base(at.Filename), at.Line)
}
