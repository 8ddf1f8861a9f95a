package acceptance

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cachecheck/cachecheck/internal/redisserver/redistest"
)

// shop is a copy of the module in testdata/shop, which reaches this one by a replace directive.
type shop struct {
	t         *testing.T
	dir, temp string
}

func newShop(t *testing.T, buildFlags ...string) shop {
	s := shop{t, t.TempDir(), t.TempDir()}
	root, err := filepath.Abs("../..")
	sums := read(t, "../../go.sum") + read(t, "testdata/shop/go.sum")
	if err := errors.Join(err, os.CopyFS(s.dir, os.DirFS("testdata/shop")), os.WriteFile(s.path("go.sum"), []byte(sums), 0o600)); err != nil {
		t.Fatal(err)
	}
	s.run(0, "go mod edit -replace", "github.com/cachecheck/cachecheck="+root)
	s.run(0, "go test -mod=mod -vet=off -c -o shop.test", buildFlags...)
	return s
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func (s shop) path(name string) string { return filepath.Join(s.dir, name) }

// run returns what a command prints. It must exit with the given code, and leave nothing behind.
func (s shop) run(code int, command string, more ...string) string {
	s.t.Helper()
	cmd := exec.Command("env", append(strings.Fields(command), more...)...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), "TMPDIR="+s.temp, "GOWORK=off")
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		s.t.Fatalf("%s: want exit status %d, got %v\n%s", command, code, err, out)
	}
	if left, _ := os.ReadDir(s.temp); len(left) > 0 {
		s.t.Errorf("%s left %v", command, left)
	}
	environments, _ := filepath.Glob("/proc/*/environ")
	for _, path := range environments {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte("TMPDIR="+s.temp+"/")) {
			s.t.Errorf("%s left the process %s", command, filepath.Dir(path))
		}
	}
	return string(out)
}

func (s shop) only(pattern string) string {
	s.t.Helper()
	paths, _ := filepath.Glob(s.path(pattern))
	if len(paths) != 1 {
		s.t.Fatalf("%s matches %v", pattern, paths)
	}
	return paths[0]
}

func TestModuleFromBugToGuard(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	const check = "./shop.test -test.v -test.run ^TestPrices$"
	mentions(t, s.run(1, check), "violated:", "prices.go:", "explore replay testdata/cachecheck/TestPrices/update-then-delete-")
	saved := s.only("testdata/cachecheck/TestPrices/*.json")
	said, picture, _ := strings.Cut(s.run(1, check+" -test.artifacts -test.outputdir", s.dir), "Picture: ")
	mentions(t, said, "the saved failure still reproduces")
	picture, _, _ = strings.Cut(picture, "\n")
	mentions(t, read(t, picture), "<html", "prices.go")
	s.run(0, "./shop.test -test.run Ordinary|KnownFlaw")

	s.run(0, "cp", saved, "testdata/stale.json")
	mentions(t, s.run(1, "./shop.test -test.run Replay$"), "stale.json reproduces")
	s.run(0, "go build -mod=mod github.com/cachecheck/cachecheck/cmd/explore")
	mentions(t, s.run(1, "./explore replay testdata/stale.json"), "recorded", "prices.go:")

	mentions(t, s.run(0, "SHOP_FIXED=1 "+check), "no longer applies, so the full search follows", "holds:")
	mentions(t, s.run(1, "SHOP_FIXED=1 ./shop.test -test.run KnownFlaw"), "if the flaw is fixed, use Check")
	mentions(t, s.run(0, "SHOP_FIXED=1 ./shop.test -test.v -test.run Replay$"), "no longer applies")

	redistest.Start(t) // skips where there is no server
	mentions(t, s.run(1, "./shop.test -test.run OnRedis"), "stale.json reproduces")
}

func TestModulePatchedRuntime(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	if out := s.run(0, "./shop.test -test.run Mutex"); strings.Count(out, "patched Go runtime") != 1 {
		t.Errorf("the build must be announced once:\n%s", out)
	}
	mentions(t, s.run(1, "PATH= ./shop.test -test.run Mutex"), "incomplete:",
		siteOf("mutex_test.go", read(t, s.path("mutex_test.go")), "mutex"), "install Go and put it in PATH")
}

func TestModuleUnderFlags(t *testing.T) {
	if !*long {
		t.Skip("needs -long, since each flag compiles everything again")
	}
	t.Parallel()
	for _, flag := range []string{"-race", "-cover"} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, flag)
			s.run(0, "./shop.test -test.count 2 -test.shuffle on -test.run Ordinary|KnownFlaw")
			s.run(1, "./shop.test -test.run ^TestPrices$")
			s.run(0, "cp", s.only("testdata/cachecheck/TestPrices/*.json"), "testdata/stale.json")
			out := s.run(1, "./shop.test -test.run Replay$")
			if mentions(t, out, "reproduces"); strings.Contains(out, "DATA RACE") {
				t.Error(out)
			}
		})
	}
}

func TestManualQuotesTheModule(t *testing.T) {
	source := read(t, "testdata/shop/prices_test.go")
	snippets := strings.Split(read(t, "../../README.md")+read(t, "../../docs/your-code.md"), "```go\n")[1:]
	for _, snippet := range snippets {
		if snippet, _, _ = strings.Cut(snippet, "```"); !strings.Contains(source, snippet) {
			t.Errorf("not in the module:\n%s", snippet)
		}
	}
	if len(snippets) == 0 {
		t.Error("the manual has no snippet")
	}
}
