// Package origin knows where the running binary came from, and runs the go tool there.
package origin

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
	"sync"
)

// Taken at start-up, since tests may change both.
var (
	dir, _  = os.Getwd() // if it fails, "" still means the working directory
	environ = os.Environ()
)

// Dir returns the working directory at start-up. Under go test it is the tested package's.
func Dir() string { return dir }

// Info returns the binary's build information, which is empty if it has none.
var Info = sync.OnceValue(func() *debug.BuildInfo {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info
	}
	return &debug.BuildInfo{}
})

// Tested returns the import path of the package under test, or "" if this is no test binary.
func Tested() string {
	if path, ok := strings.CutSuffix(Info().Path, ".test"); ok {
		return path
	}
	return ""
}

// Setting returns a build setting such as "-race", or "".
func Setting(key string) string {
	for _, s := range Info().Settings {
		if s.Key == key {
			return s.Value
		}
	}
	return ""
}

// Tags returns the tags given to the build.
func Tags() []string { return strings.Fields(strings.ReplaceAll(Setting("-tags"), ",", " ")) }

// Run runs a go tool in Dir, with env added to the environment, and returns its trimmed output.
func Run(ctx context.Context, tool string, env []string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, tool, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(append(cmd.Env, environ...), env...)
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(bytes.TrimSpace(out)), nil
}
