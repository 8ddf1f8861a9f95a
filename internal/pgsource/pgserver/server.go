// Package pgserver starts a private PostgreSQL on a unix socket, for tests and benchmarks.
package pgserver

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/jackc/pgx/v5"

	"github.com/cachecheck/cachecheck/internal/tether"
)

// Server is a running private PostgreSQL.
type Server struct {
	URL string

	process *tether.Process
}

// Start returns once the server accepts connections. The context bounds only the start.
func Start(ctx context.Context) (*Server, error) {
	bin, err := findBinaries()
	if err != nil {
		return nil, err
	}
	dir, err := tether.TempDir()
	if err != nil {
		return nil, err
	}
	data := filepath.Join(dir, "data")
	initdb := exec.CommandContext(ctx, filepath.Join(bin, "initdb"), "-D", data, "-U", "cachecheck", "-A", "trust", "--no-sync", "--no-locale")
	postgres := exec.Command(filepath.Join(bin, "postgres"), "-D", data, "-k", dir, "-p", "5432", "-c", "listen_addresses=",
		"-c", "fsync=off", "-c", "shared_buffers=16MB")
	if err := initialize(dir, initdb, postgres); err != nil {
		_ = os.RemoveAll(dir)
		return nil, err
	}
	s := &Server{URL: "postgres://cachecheck@/postgres?port=5432&host=" + url.QueryEscape(dir)}
	// SIGQUIT is PostgreSQL's immediate shutdown, which still ends its children and frees its shared memory.
	if s.process, err = tether.Start(postgres, dir, syscall.SIGQUIT); err == nil {
		err = s.process.Await(ctx, func() bool {
			conn, err := pgx.Connect(ctx, s.URL)
			return err == nil && conn.Close(ctx) == nil
		})
	}
	if err != nil {
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	return s, nil
}

// Stop ends the server and removes its directory. It may be called more than once.
func (s *Server) Stop() { s.process.Stop() }

func initialize(dir string, initdb, postgres *exec.Cmd) error {
	initdb.Dir, postgres.Dir = dir, dir
	if err := dropRoot(dir, initdb, postgres); err != nil {
		return fmt.Errorf("PostgreSQL will not run as root: %w", err)
	}
	if output, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w: %s", err, output)
	}
	return nil
}

func findBinaries() (dir string, err error) {
	if initdb, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(initdb), nil
	}
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(debian) == 0 {
		return "", fmt.Errorf("initdb: %w or /usr/lib/postgresql; install PostgreSQL (apt install postgresql)", exec.ErrNotFound)
	}
	return filepath.Dir(debian[len(debian)-1]), nil
}
