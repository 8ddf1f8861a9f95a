// Package overlay rebuilds the running test binary on a patched Go runtime, for code that the stock
// runtime cannot run repeatably. The patch is a build overlay: GOROOT is only read.
//
// Inside a synctest bubble, the patched runtime counts a wait for a mutex as idle and takes its
// random choices from the seeds given to [Reseed]. It is repeatable only with GOMAXPROCS=1.
package overlay

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/cachecheck/cachecheck/internal/origin"
)

// executableName has the suffix that Windows needs and other systems ignore.
const executableName = "worker.test.exe"

// process holds the binary in memory, since no hook could remove a file when the process exits.
var process = struct {
	turn     chan struct{} // a lock that a context can give up on
	notified sync.Once
	binary   []byte
	err      error
}{turn: make(chan struct{}, 1)}

// Build returns the running test binary, built on the patched runtime. The first call compiles it,
// after telling notify. Each call gets a copy of its own, which release removes.
func Build(ctx context.Context, notify func(string)) (executable string, release func(), err error) {
	binary, err := compileOnce(ctx, notify)
	if err != nil {
		return "", nil, fmt.Errorf("cannot build on the patched Go runtime: %w", err)
	}
	dir, err := os.MkdirTemp("", "cachecheck-worker-")
	if err != nil {
		return "", nil, err
	}
	executable, release = filepath.Join(dir, executableName), func() { os.RemoveAll(dir) }
	// A process forked now would keep the file open for writing, and running it would fail.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(executable, binary, 0o700); err != nil {
		release()
		return "", nil, err
	}
	return executable, release, nil
}

func compileOnce(ctx context.Context, notify func(string)) ([]byte, error) {
	select {
	case process.turn <- struct{}{}:
		defer func() { <-process.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if process.binary == nil && process.err == nil {
		binary, err := compile(ctx, origin.Tested(), notify)
		if err != nil && ctx.Err() != nil {
			return nil, ctx.Err() // the next caller may have more time
		}
		process.binary, process.err = binary, err
	}
	return process.binary, process.err
}

func compile(ctx context.Context, pkg string, notify func(string)) ([]byte, error) {
	if pkg == "" || pkg == "command-line-arguments" {
		return nil, errors.New("this is not the test binary of a package; run the check with go test and a package path")
	}
	tools, err := findToolchain(ctx)
	if err != nil {
		return nil, err
	}
	src := filepath.Join(tools.GOROOT, "src")
	patched, err := patch(os.DirFS(src))
	if err != nil {
		return nil, fmt.Errorf("the source of %s does not take the patch (%w); use Go 1.26", tools.GOVERSION, err)
	}
	dir, err := os.MkdirTemp("", "cachecheck-build-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	overlay, err := writeOverlay(dir, src, patched)
	if err != nil {
		return nil, err
	}
	process.notified.Do(func() {
		notify("building this test on a patched Go runtime; the first build takes about a minute")
	})
	executable := filepath.Join(dir, executableName)
	args := []string{
		"test", "-c", "-o", executable, "-overlay", overlay, "-vet=off", "-race=false", "-cover=false",
		"-tags=" + strings.Join(append(origin.Tags(), "cachecheck_patched"), ","),
		"-ldflags=" + origin.Setting("-ldflags"),
	}
	if origin.Setting("-trimpath") == "true" {
		args = append(args, "-trimpath")
	}
	env := []string{"GOROOT=" + tools.GOROOT, "GOTOOLCHAIN=local", "GOTMPDIR=" + dir}
	if _, err := origin.Run(ctx, filepath.Join(tools.GOROOT, "bin", "go"), env, append(args, pkg)...); err != nil {
		return nil, fmt.Errorf("%w\nrun the test in its package's directory, with Go 1.26", err)
	}
	return os.ReadFile(executable)
}

type toolchain struct{ GOROOT, GOMODCACHE, GOVERSION string }

func findToolchain(ctx context.Context) (tools toolchain, err error) {
	out, err := origin.Run(ctx, "go", nil, "env", "-json", "GOROOT", "GOMODCACHE", "GOVERSION")
	if err != nil {
		return tools, fmt.Errorf("%w; install Go and put it in PATH", err)
	}
	if err := json.Unmarshal([]byte(out), &tools); err != nil {
		return tools, fmt.Errorf("go env: %w", err)
	}
	// Go takes no overlay for a path in the module cache, where GOTOOLCHAIN puts what it downloads.
	if below, err := filepath.Rel(tools.GOMODCACHE, tools.GOROOT); err == nil && filepath.IsLocal(below) {
		if tools.GOROOT, err = stableLink(tools.GOROOT); err != nil {
			return tools, fmt.Errorf("the toolchain is inside the module cache and cannot be linked to (%w); "+
				"install %s outside it", err, tools.GOVERSION)
		}
	}
	return tools, nil
}

// stableLink returns a symbolic link to dir whose path is always the same, as the build cache needs.
func stableLink(dir string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(dir))
	link := filepath.Join(cache, "cachecheck", fmt.Sprintf("goroot-%x", sum[:8]))
	if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
		return "", err
	}
	if err := os.Symlink(dir, link); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return link, nil
}
