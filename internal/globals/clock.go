package globals

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// ClockUse is how far code may know the time, other than by waiting.
type ClockUse int

// The uses, from least to most.
const (
	NoClock   ClockUse = iota // from Env.Clock at most
	Durations                 // it may read the clock
	Dates                     // it may also round what it reads, so that the date matters
)

// UseOfClock returns the most that the code at roots may do.
func UseOfClock(roots []Root) ClockUse {
	process.Lock()
	defer process.Unlock()
	s := newSearch(process.loader)
	reads, rounds := false, false
	s.onVisit = func(d declaration) { reads, rounds = reads || mentionsClock(d.node), rounds || roundsTime(d.node) }
	for _, root := range roots {
		// A function value from a package that is not read may be time.Now, or be built on it.
		unread := root.Type == "" && s.trusts(root.Package) && !within(root.Package, module)
		if s.root(root) != nil || unread || strings.HasSuffix(root.Package, "/clock") && root.Type != "Clock" {
			reads = true
		}
	}
	switch {
	case reads && rounds:
		return Dates
	case reads:
		return Durations
	}
	return NoClock
}

// roundings are the methods of a time.Time whose results may tell one date from another.
var roundings = strings.Fields(`Unix UnixMilli UnixMicro UnixNano Truncate Round Format AppendFormat
	Nanosecond Second Minute Hour Day Weekday YearDay ISOWeek Month Year Date Clock AddDate`)

func roundsTime(root ast.Node) bool {
	for node := range ast.Preorder(root) {
		if call, ok := node.(*ast.CallExpr); ok {
			if method, ok := call.Fun.(*ast.SelectorExpr); ok && slices.Contains(roundings, method.Sel.Name) {
				return true
			}
		}
	}
	return false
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
