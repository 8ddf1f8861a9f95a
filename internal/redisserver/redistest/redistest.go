// Package redistest starts private Redis servers for tests.
package redistest

import (
	"errors"
	"os"
	"os/exec"
	"testing"

	"github.com/cachecheck/cachecheck/internal/redisserver"
)

// Start returns a server that stops when the test ends.
func Start(t testing.TB, settings ...string) *redisserver.Server {
	t.Helper()
	server, err := redisserver.Start(t.Context(), settings...)
	Require(t, err)
	t.Cleanup(server.Stop)
	return server
}

// Require ends the test if a program did not run. Outside CI, one that is not installed is a skip.
func Require(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, exec.ErrNotFound) && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}
