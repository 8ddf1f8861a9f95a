// Package redistest starts private Redis servers for tests.
package redistest

import (
	"errors"
	"os"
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

// Require ends the test if a server did not start. Outside CI, one that is not installed is a skip.
func Require(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, redisserver.ErrNotInstalled) && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}
