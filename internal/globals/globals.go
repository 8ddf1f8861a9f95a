// Package globals decides from source whether code can reach mutable package-level state.
package globals

// Root is a place where the search through the source starts.
type Root struct {
	Package string // import path
	Type    string // a named type, with all its methods; or ""
	File    string // with Line, a function, if Type is ""
	Line    int
}
