// Package redisserver starts a private Redis that listens on a unix socket only and saves nothing.
package redisserver

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/cachecheck/cachecheck/internal/tether"
)

// BinaryVariable is the environment variable that names the server's program.
const BinaryVariable = "CACHECHECK_REDIS_SERVER"

// Server is a running private Redis.
type Server struct {
	// Socket is the path of the unix socket.
	Socket string

	process *tether.Process
}

// Start returns once the server answers. The context bounds only the start. Any settings, such as
// "--requirepass", "secret", follow the defaults on the server's command line.
func Start(ctx context.Context, settings ...string) (*Server, error) {
	binary, err := findBinary()
	if err != nil {
		return nil, err
	}
	dir, err := tether.TempDir()
	if err != nil {
		return nil, fmt.Errorf("make a directory for %s: %w", binary, err)
	}
	s := &Server{Socket: filepath.Join(dir, "redis.sock")}
	cmd := exec.Command(binary, append([]string{
		"--port", "0", "--unixsocket", s.Socket, "--unixsocketperm", "700", "--dir", dir,
		"--save", "", "--appendonly", "no", "--loglevel", "warning",
	}, settings...)...)
	if s.process, err = tether.Start(cmd, dir, syscall.SIGKILL); err == nil {
		err = s.process.Await(ctx, s.answers)
	}
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", binary, err)
	}
	return s, nil
}

// Stop ends the server and removes its directory. It may be called more than once.
func (s *Server) Stop() { s.process.Stop() }

// answers waits for any reply, because the socket opens before the server has finished starting.
func (s *Server) answers() bool {
	conn, err := net.Dial("unix", s.Socket)
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	if _, err = conn.Write([]byte("PING\r\n")); err == nil {
		_, err = conn.Read(make([]byte, 1))
	}
	return err == nil
}

func findBinary() (string, error) {
	if chosen := os.Getenv(BinaryVariable); chosen != "" {
		path, err := exec.LookPath(chosen)
		if err != nil {
			return "", fmt.Errorf("%s: %w", BinaryVariable, err)
		}
		return path, nil
	}
	for _, name := range []string{"redis-server", "valkey-server"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("redis-server: %w; install it (apt install redis-server, brew install redis, or "+
		"conda install -c conda-forge redis-server), or set %s to its path", exec.ErrNotFound, BinaryVariable)
}
