package overlay

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestEndToEnd(t *testing.T) {
	temporary := t.TempDir()
	cmd := exec.Command("go", "test", "-count=1", "-tags=subject_tag", "-run=^TestStock$", "./testdata/subject")
	cmd.Env = append(os.Environ(), "TMPDIR="+temporary)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	_, err := compile(t.Context(), "", nil)
	wantError(t, err, "not the test binary")

	_, err = patch(fstest.MapFS{"runtime/runtime2.go": {Data: []byte("package runtime")}})
	wantError(t, err, "runtime/runtime2.go does not contain")

	t.Setenv("PATH", "")
	_, err = compile(t.Context(), "example.com/cache", nil)
	wantError(t, err, "put it in PATH")
}

func TestCancellingIsNotRemembered(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, _, err := Build(ctx, func(string) { cancel() })
	if !errors.Is(err, context.Canceled) || process.err != nil {
		t.Errorf("got %v, and kept %v", err, process.err)
	}
}

func TestStableLink(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	dir := t.TempDir()
	first, _ := stableLink(dir)
	second, err := stableLink(dir)
	if target, _ := os.Readlink(first); err != nil || first != second || target != filepath.Clean(dir) {
		t.Errorf("%s and %s lead to %s: %v", first, second, target, err)
	}
}
