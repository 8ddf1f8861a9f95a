package redisconn

import (
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/cachecheck/cachecheck/internal/resp"
)

const timeout = 10 * time.Second

// Conn is one connection. It never retries, and is not safe for concurrent use.
type Conn struct {
	socket  net.Conn
	address Address
	unread  string
}

// Send pipelines the commands and returns a reply to each, which may be an error reply.
func (c *Conn) Send(commands ...[]string) ([]resp.Value, error) {
	replies, err := c.exchange(commands)
	if err != nil {
		_ = c.Close() // a late reply would be taken for that of the next command
		return nil, c.address.Lost(err)
	}
	return replies, nil
}

// Do is Send for commands that must succeed.
func (c *Conn) Do(commands ...[]string) ([]resp.Value, error) {
	replies, err := c.Send(commands...)
	for i, reply := range replies {
		if reply.Kind == resp.Error {
			return nil, fmt.Errorf("the Redis at %s answered %s with %q", c.address, commands[i][0], reply.Text)
		}
	}
	return replies, err
}

// Close closes the connection.
func (c *Conn) Close() error { return c.socket.Close() }

// Quit closes the connection once the server has, and so has dropped its subscriptions.
func (c *Conn) Quit() error {
	defer c.Close()
	_ = c.socket.SetDeadline(time.Now().Add(timeout))
	_, err := io.WriteString(c.socket, resp.Strings("QUIT").Encode())
	if err == nil {
		_, err = io.Copy(io.Discard, c.socket)
	}
	return err
}

// Lost returns the error for a server that failed an open connection.
func (a Address) Lost(cause error) error {
	return fmt.Errorf("the Redis at %s stopped answering: %w", a, cause)
}

func (c *Conn) exchange(commands [][]string) ([]resp.Value, error) {
	if len(commands) == 0 {
		return nil, nil
	}
	var request strings.Builder
	for _, command := range commands {
		request.WriteString(resp.Strings(command...).Encode())
	}
	_ = c.socket.SetDeadline(time.Now().Add(timeout))
	defer func() { _ = c.socket.SetDeadline(time.Time{}) }()
	if _, err := c.socket.Write([]byte(request.String())); err != nil {
		return nil, err
	}
	replies := make([]resp.Value, 0, len(commands))
	for len(replies) < len(commands) {
		reply, rest, err := resp.Cut(c.unread)
		switch {
		case err == nil:
			replies, c.unread = append(replies, reply), rest
		case errors.Is(err, resp.ErrShort):
			chunk := make([]byte, max(4096, len(c.unread)))
			n, err := c.socket.Read(chunk)
			if n == 0 && err != nil {
				return nil, err
			}
			c.unread += string(chunk[:n])
		default:
			return nil, err
		}
	}
	return replies, nil
}
