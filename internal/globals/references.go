package globals

import (
	"go/ast"
	"go/token"
)

// use is what a mention may do to a variable, from least to most.
type use int

const (
	read     use = iota
	selected     // x.name, which takes the address of x if name is a pointer method
	written      // assigned, incremented, or its address taken
)

// reference is one mention of a name.
type reference struct {
	qualifier string // the package in pkg.Name, or ""
	name      *ast.Ident
	local     ast.Node // the declaration, if that is inside a function or a type
	use       use
}

// isLocal reports whether the parser tied name to a declaration below the package level. Where it
// cannot tell, as with the keys of a literal, the name is looked up in the package, which is safe.
func (f *file) isLocal(name *ast.Ident) bool {
	if name.Obj == nil {
		return false
	}
	decl, _ := name.Obj.Decl.(ast.Node)
	return !f.topLevel[decl]
}

// qualified returns e as a reference to another package, if it is one.
func (f *file) qualified(e *ast.SelectorExpr) (reference, bool) {
	x, ok := e.X.(*ast.Ident)
	if !ok || f.isLocal(x) || f.pkg.declarations[x.Name] != nil {
		return reference{}, false
	}
	if token.IsExported(x.Name) && f.renamed["."] != nil && f.renamed[x.Name] == nil {
		return reference{}, false
	}
	return reference{qualifier: x.Name, name: e.Sel}, true
}

// references lists the names that root mentions.
func (f *file) references(root ast.Node) (refs []reference) {
	uses := map[ast.Node]use{}        // a node hands its use down to its operand
	declared := map[*ast.Ident]bool{} // not mentions
	ast.Inspect(root, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.FuncDecl:
			declared[n.Name] = true
		case *ast.AssignStmt:
			for _, target := range n.Lhs {
				uses[target] = written
			}
		case *ast.RangeStmt:
			for _, target := range []ast.Expr{n.Key, n.Value} {
				uses[target] = written
			}
		case *ast.IncDecStmt:
			uses[n.X] = written
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				uses[n.X] = written
			}
		case *ast.ParenExpr:
			uses[n.X] = uses[n]
		case *ast.StarExpr:
			uses[n.X] = uses[n]
		case *ast.IndexExpr:
			uses[n.X] = uses[n]
		case *ast.SelectorExpr:
			if ref, ok := f.qualified(n); ok {
				ref.use = uses[n]
				refs = append(refs, ref)
				return false
			}
			declared[n.Sel], uses[n.X] = true, max(uses[n], selected)
			if n.Sel.Name == "Longest" || n.Sel.Name == "UnmarshalText" { // these change a Regexp
				uses[n.X] = written
			}
		case *ast.Ident:
			local := f.isLocal(n)
			if local {
				if decl, ok := n.Obj.Decl.(ast.Node); ok {
					refs = append(refs, reference{name: n, local: f.withGroup(n, decl)})
				}
			}
			// The parser lets a type parameter hide a type from the rest of its group.
			if !declared[n] && (!local || n.Obj.Kind == ast.Typ) {
				refs = append(refs, reference{name: n, use: uses[n]})
			}
		}
		return true
	})
	return refs
}

// withGroup widens the declaration of a local constant to its group, which may hold its type.
func (f *file) withGroup(name *ast.Ident, decl ast.Node) ast.Node {
	if name.Obj.Kind != ast.Con {
		return decl
	}
	found := decl
	for node := range ast.Preorder(f.syntax) {
		if group, ok := node.(*ast.GenDecl); ok && group.Pos() <= decl.Pos() && decl.End() <= group.End() {
			found = group
		}
	}
	return found
}

// strongestUse returns the most that the package does to one of its variables, anywhere.
func (p *pkg) strongestUse(variable *ast.Ident) use {
	if p.uses == nil {
		p.uses = map[string]use{}
		for _, f := range p.files {
			for _, ref := range f.references(f.syntax) {
				if ref.qualifier == "" && ref.local == nil {
					p.uses[ref.name.Name] = max(p.uses[ref.name.Name], ref.use)
				}
			}
		}
	}
	return p.uses[variable.Name]
}
