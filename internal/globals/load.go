package globals

import (
	"context"
	"fmt"
	"go/build"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cachecheck/cachecheck/internal/origin"
)

// loader finds and parses packages, each once.
type loader struct {
	trusts   func(pkg string) bool
	fset     *token.FileSet
	packages map[string]loaded
}

type loaded struct {
	pkg *pkg
	err error
}

func newLoader(trusts func(string) bool) *loader {
	return &loader{trusts, token.NewFileSet(), map[string]loaded{}}
}

// load returns a package, or nil without an error if all of it is trusted.
func (l *loader) load(importPath string) (*pkg, error) {
	result, ok := l.packages[importPath]
	if !ok {
		result.pkg, result.err = l.read(importPath)
		l.packages[importPath] = result
	}
	return result.pkg, result.err
}

func (l *loader) read(importPath string) (*pkg, error) {
	if importPath == "unsafe" || importPath == "C" {
		return nil, fmt.Errorf("the code uses package %s", importPath)
	}
	tested, dir := origin.Tested(), origin.Dir()
	if importPath == "main" {
		importPath = strings.TrimSuffix(origin.Info().Path, ".test")
	}
	if tested == "" || strings.TrimSuffix(importPath, "_test") != tested {
		if l.trusts(importPath) {
			return nil, nil
		}
		var err error
		if dir, err = list("{{.Dir}}", importPath); err != nil {
			return nil, err
		}
	}
	found, err := buildContext().ImportDir(dir, 0)
	if err != nil {
		return nil, fmt.Errorf("no source for %s: %w", importPath, err)
	}
	p, names := newPackage(importPath, l.fset), slices.Concat(found.GoFiles, found.CgoFiles)
	switch importPath {
	case tested:
		names = append(names, found.TestGoFiles...)
	case tested + "_test":
		names = found.XTestGoFiles
	}
	if len(found.CgoFiles)+len(found.SFiles)+len(found.SysoFiles) > 0 {
		p.unreadable = fmt.Errorf("%s uses cgo or assembly", importPath)
	}
	for _, name := range names {
		syntax, err := parser.ParseFile(l.fset, filepath.Join(dir, name), nil, parser.ParseComments)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", importPath, err)
		}
		p.add(syntax, l.trusts(importPath) && !strings.HasSuffix(name, "_test.go"))
	}
	p.attachAliasMethods()
	return p, nil
}

// buildContext selects the files that the running binary was built from.
func buildContext() *build.Context {
	ctx := build.Default
	ctx.BuildTags = origin.Tags()
	ctx.CgoEnabled = origin.Setting("CGO_ENABLED") == "1"
	for _, mode := range []string{"race", "msan", "asan"} {
		if origin.Setting("-"+mode) == "true" {
			ctx.BuildTags = append(ctx.BuildTags, mode)
		}
	}
	return &ctx
}

func list(format, pattern string) (string, error) {
	out, err := origin.Run(context.Background(), "go", []string{"GOPROXY=off"},
		"list", "-find", "-tags="+strings.Join(origin.Tags(), ","), "-f", format, "--", pattern)
	if err != nil {
		return "", fmt.Errorf("no source for %s: %w", pattern, err)
	}
	return out, nil
}

var moduleVersion = regexp.MustCompile(`@[^/]*`)

// fileOf returns the file that the compiler called name, or nil without an error if it is trusted.
// It lies outside p if the function was inlined from another package.
func (l *loader) fileOf(p *pkg, name string) (*file, error) {
	home := moduleVersion.ReplaceAllString(path.Dir(name), "") // as -trimpath writes it
	if filepath.IsAbs(name) {
		if f := p.fileNamed(name); f != nil && sameFile(name, f.path()) {
			return f, nil
		}
		var err error
		if home, err = list("{{.ImportPath}}", filepath.Dir(name)); err != nil {
			return nil, err
		}
	}
	if home != strings.TrimSuffix(p.path, "_test") || p.fileNamed(name) == nil {
		var err error
		if p, err = l.load(home); p == nil {
			return nil, err
		}
	}
	if f := p.fileNamed(name); f != nil {
		return f, nil
	}
	return nil, fmt.Errorf("no source for %s", name)
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a) // SameFile is false for nil
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// resolve returns the package-level declarations that ref may mean. If it may also mean something
// in a trusted package, external is that package's path.
func (l *loader) resolve(f *file, ref reference) (targets []declaration, external string, err error) {
	name, qualifier := ref.name.Name, ref.qualifier
	if qualifier == "" {
		if own := f.pkg.declarations[name]; own != nil || !token.IsExported(name) {
			return own, "", nil
		}
		qualifier = "."
	}
	imports, err := l.importsNamed(f, qualifier)
	for _, importPath := range imports {
		p, err := l.load(importPath)
		if err != nil {
			return nil, "", err
		} else if p == nil {
			external = importPath
		} else {
			targets = append(targets, p.declarations[name]...)
		}
	}
	if len(imports) == 0 && err == nil && qualifier != "." {
		err = fmt.Errorf("cannot tell what %s is at %s", qualifier, f.position(ref.name))
	}
	return targets, external, err
}

// importsNamed returns the paths that f imports under a name. It loads a package to learn its name,
// so it tries the likely ones first.
func (l *loader) importsNamed(f *file, name string) ([]string, error) {
	if paths := f.renamed[name]; paths != nil || name == "." {
		return paths, nil
	}
	for _, likely := range []bool{true, false} {
		for _, importPath := range f.imports {
			if (likelyName(importPath) == name) != likely {
				continue
			}
			p, err := l.load(importPath)
			if err != nil && likely {
				return nil, err
			}
			if p == nil && likely || p != nil && p.name == name {
				return []string{importPath}, nil
			}
		}
	}
	return nil, nil
}

var majorVersion = regexp.MustCompile(`[/.]v\d+$`)

// likelyName guesses a package's name from its path. It is right for every trusted package.
func likelyName(importPath string) string {
	return strings.TrimPrefix(path.Base(majorVersion.ReplaceAllString(importPath, "")), "go-")
}
