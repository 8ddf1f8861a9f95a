package realredis

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/cachecheck/cachecheck/internal/confine"
	"github.com/cachecheck/cachecheck/internal/resp"
)

var errReset = &net.OpError{Op: "write", Net: "redis", Err: syscall.ECONNRESET}

// guardedConn is an instance's connection. It confines and counts commands, and injects faults.
type guardedConn struct {
	net.Conn
	instance *instance
	unsent   string // the start of a command
}

func (in *instance) dial(context.Context, string, string) (net.Conn, error) {
	// One caller's deadline is no failure of the server.
	socket, err := in.cluster.server.address.DialSocket(in.cluster.ctx)
	if err != nil {
		in.cluster.fail(err)
		return nil, err
	}
	return &guardedConn{Conn: socket, instance: in}, nil
}

func (c *guardedConn) Write(data []byte) (int, error) {
	cluster := c.instance.cluster
	if cluster.down.Load() || c.instance.crashed.Load() {
		return 0, errReset
	}
	c.unsent += string(data)
	var out []byte
	for c.unsent != "" {
		command, rest, err := resp.Cut(c.unsent)
		if errors.Is(err, resp.ErrShort) {
			break
		}
		words := command.Words()
		if err == nil && !isHandshake(words) {
			cluster.commands.Add(1)
			words, err = cluster.guard.Rewrite(words, nil)
		}
		if err != nil {
			cluster.fail(err)
			return 0, err
		}
		out, c.unsent = append(out, resp.Strings(words...).Encode()...), rest
	}
	if _, err := c.Conn.Write(out); err != nil {
		return 0, c.noted(err)
	}
	return len(data), nil
}

func (c *guardedConn) Read(data []byte) (int, error) {
	n, err := c.Conn.Read(data)
	return n, c.noted(err)
}

// noted ends the run if err is the server's doing.
func (c *guardedConn) noted(err error) error {
	if err != nil && !errors.Is(err, net.ErrClosed) && !errors.Is(err, os.ErrDeadlineExceeded) {
		cluster := c.instance.cluster
		cluster.fail(cluster.server.address.Lost(err))
	}
	return err
}

// isHandshake says whether a command only describes its own connection.
func isHandshake(words []string) bool {
	name := confine.Name(words)
	return name == "HELLO" || name == "CLIENT" && len(words) > 1 &&
		slices.Contains([]string{"SETINFO", "SETNAME", "MAINT_NOTIFICATIONS"}, strings.ToUpper(words[1]))
}
