package rerun

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/cachecheck/cachecheck/internal/origin"
)

// errUnknownOrder marks a loop that may or may not run in the same order in another process.
var errUnknownOrder = errors.New("a loop whose order cannot be told from its source")

// unorderedLoop returns an error if the caller is inside a loop over a map. With acrossSubtests,
// that includes a loop around the caller's subtest.
func unorderedLoop(acrossSubtests bool) error {
	var stack [64]uintptr
	var doubt error
	for frames, more := runtime.CallersFrames(stack[:runtime.Callers(2, stack[:])]), true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if err := loopAround(frame.File, frame.Line, acrossSubtests); errors.Is(err, errUnknownOrder) {
			doubt = err
		} else if err != nil {
			return err
		}
	}
	return doubt
}

var sources = struct {
	sync.Mutex
	fset  *token.FileSet
	files map[string]*ast.File // nil if unreadable
	types map[typesKey]*types.Info
}{fset: token.NewFileSet(), files: map[string]*ast.File{}, types: map[typesKey]*types.Info{}}

type typesKey struct {
	dir, name   string
	withImports bool
}

func loopAround(path string, line int, acrossSubtests bool) error {
	if strings.HasSuffix(path, "maps/iter.go") || strings.HasSuffix(path, "sync/hashtriemap.go") {
		return errors.New("a loop over a map")
	}
	isTest := strings.HasSuffix(path, "_test.go")
	if isTest && !filepath.IsAbs(path) { // as -trimpath writes it
		path = filepath.Join(origin.Dir(), filepath.Base(path))
	}
	sources.Lock()
	defer sources.Unlock()
	file := parse(path)
	if file == nil && isTest {
		return fmt.Errorf("%w (%s is missing)", errUnknownOrder, filepath.Base(path))
	} else if file == nil {
		return nil
	}
	for _, loop := range loopsAround(file, line, acrossSubtests) {
		site := fmt.Sprintf("%s:%d", filepath.Base(path), sources.fset.Position(loop.Pos()).Line)
		switch typeOf(loop.X, path, file).(type) {
		case *types.Map:
			return fmt.Errorf("the loop over a map at %s", site)
		case nil:
			return fmt.Errorf("%w (%s)", errUnknownOrder, site)
		}
	}
	return nil
}

func parse(path string) *ast.File {
	file, known := sources.files[path]
	if !known {
		file, _ = parser.ParseFile(sources.fset, path, nil, parser.SkipObjectResolution)
		sources.files[path] = file
	}
	return file
}

func loopsAround(file *ast.File, line int, acrossSubtests bool) (loops []*ast.RangeStmt) {
	ast.Inspect(file, func(node ast.Node) bool {
		if node == nil || sources.fset.Position(node.Pos()).Line > line || sources.fset.Position(node.End()).Line < line {
			return false
		}
		switch n := node.(type) {
		case *ast.RangeStmt:
			loops = append(loops, n)
		case *ast.FuncLit:
			if !acrossSubtests && slices.ContainsFunc(n.Type.Params.List, isTestParameter) {
				loops = nil
			}
		}
		return true
	})
	return loops
}

func isTestParameter(field *ast.Field) bool {
	name := types.ExprString(field.Type)
	return name == "*testing.T" || name == "*testing.B"
}

// typeOf returns the underlying type of an expression, or nil. Imports take the go tool, so it
// tries without them first.
func typeOf(expr ast.Expr, path string, file *ast.File) types.Type {
	for _, withImports := range []bool{false, true} {
		t := checkTypes(typesKey{filepath.Dir(path), file.Name.Name, withImports}).TypeOf(expr)
		if t == nil || t.Underlying() == types.Typ[types.Invalid] {
			continue
		}
		if _, generic := t.Underlying().(*types.Interface); !generic {
			return t.Underlying()
		}
	}
	return nil
}

func checkTypes(key typesKey) *types.Info {
	if info := sources.types[key]; info != nil {
		return info
	}
	var files []*ast.File
	entries, _ := os.ReadDir(key.dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".go") {
			if file := parse(filepath.Join(key.dir, entry.Name())); file != nil && file.Name.Name == key.name {
				files = append(files, file)
			}
		}
	}
	config := types.Config{Error: func(error) {}, FakeImportC: true}
	if key.withImports {
		config.Importer = importerFor(files)
	}
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	_, _ = config.Check(key.name, sources.fset, files, info) // what fails to check has no type
	sources.types[key] = info
	return info
}

func importerFor(files []*ast.File) types.Importer {
	args := []string{"list", "-e", "-export", "-tags=" + strings.Join(origin.Tags(), ","), "-f={{.ImportPath}} {{.Export}}", "--"}
	for _, file := range files {
		for _, spec := range file.Imports {
			args = append(args, strings.Trim(spec.Path.Value, "\"`"))
		}
	}
	listing, _ := origin.Run(context.Background(), "go", []string{"GOPROXY=off"}, args...) // without it, imports fail
	exports := map[string]string{}
	for line := range strings.SplitSeq(listing, "\n") {
		path, export, _ := strings.Cut(line, " ")
		exports[path] = export
	}
	return importer.ForCompiler(sources.fset, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
}
