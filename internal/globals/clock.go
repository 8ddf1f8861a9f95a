package globals

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// ReadsClock reports whether the code at roots may learn the time other than from Env.Clock. It
// returns false only if it has proved that none can. Waiting is not reading.
func ReadsClock(roots []Root) bool {
	process.Lock()
	defer process.Unlock()
	s := newSearch(process.loader)
	reads := false
	s.onVisit = func(d declaration) { reads = reads || mentionsClock(d.node) }
	for _, root := range roots {
		if strings.HasSuffix(root.Package, "/clock") && root.Type != "Clock" || s.root(root) != nil {
			return true
		}
	}
	return reads
}

// clockNames count whatever they are selected from. A timer's channel is among them, since it runs
// unseen while nobody waits on it.
var clockNames = []string{"Now", "Since", "Until", "Deadline", "ContextTimeoutEnabled", "Wall", "After", "Tick", "NewTimer", "NewTicker"}

func mentionsClock(root ast.Node) (found bool) {
	var onlyWaits *ast.Ident // the After of a statement "<-time.After(d)"
	ast.Inspect(root, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.Ident:
			found = found || n != onlyWaits && slices.Contains(clockNames, n.Name)
		case *ast.ExprStmt:
			if receive, ok := n.X.(*ast.UnaryExpr); ok && receive.Op == token.ARROW {
				if call, ok := receive.X.(*ast.CallExpr); ok {
					if f, ok := call.Fun.(*ast.SelectorExpr); ok && f.Sel.Name == "After" {
						onlyWaits = f.Sel
					}
				}
			}
		}
		return !found
	})
	return found
}
