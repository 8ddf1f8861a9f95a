package globals

import (
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/cachecheck/cachecheck/internal/origin"
)

const (
	module  = "github.com/cachecheck/cachecheck"
	goRedis = "github.com/redis/go-redis/v9"
)

var standardRoots = strings.Fields(`archive bufio bytes cmp compress container context crypto database
	debug embed encoding errors expvar flag fmt go hash html image index internal io iter log maps math
	mime net os path plugin reflect regexp runtime slices sort strconv strings structs sync syscall
	testing text time unicode unique vendor weak`)

// trusted reports whether a package is taken as stateless without reading it. An installed
// command has neither source nor the go tool.
func trusted(pkg string) bool {
	if strings.HasSuffix(pkg, "_test") || strings.Contains(pkg+"/", "/testdata/") {
		return false
	}
	return standard(pkg) || within(pkg, codecs...) || within(pkg, sinks...) ||
		within(pkg, goRedis, "golang.org/x/sync", "github.com/google/uuid", module+"/strategies", module+"/clock", module+"/internal")
}

// codecs keep pools and tables, which never change what they return.
var codecs = []string{
	"github.com/cespare/xxhash", "github.com/klauspost/compress", "github.com/golang/snappy",
	"github.com/vmihailenco/msgpack", "google.golang.org/protobuf",
}

// sinks take logs, metrics and traces, and tell their callers nothing.
var sinks = []string{
	"go.uber.org/zap", "github.com/sirupsen/logrus", "github.com/rs/zerolog",
	"github.com/prometheus/client_golang", "go.opentelemetry.io/otel",
}

// standard goes by more than the lack of a dot, which the path of a user's module may share.
func standard(pkg string) bool {
	first, _, _ := strings.Cut(pkg, "/")
	info := origin.Info()
	modules := []string{info.Main.Path}
	for _, dep := range info.Deps {
		modules = append(modules, dep.Path)
	}
	return slices.Contains(standardRoots, first) && !within(pkg, modules...)
}

func within(pkg string, trees ...string) bool {
	return slices.ContainsFunc(trees, func(tree string) bool { return strings.HasPrefix(pkg+"/", tree+"/") })
}

// ownPackage returns the package of a file that was compiled as part of this module, or "". A
// function literal of ours that was inlined bears the package of its caller.
func ownPackage(file string) string {
	_, self, _, _ := runtime.Caller(0)
	rest, ok := strings.CutPrefix(file, strings.TrimSuffix(self, "internal/globals/trust.go"))
	if !ok || strings.HasSuffix(file, "_test.go") {
		return ""
	}
	return path.Join(module, path.Dir(rest))
}
