// Package redisconn talks to a real Redis in raw RESP2, and keeps its password out of every error.
package redisconn

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/internal/resp"
)

// The parsers' own errors quote the URL, and so its password.
var errBadURL = errors.New("the Redis URL is not of the form redis://[user:password@]host[:port][/db], " +
	"rediss://... or unix://[user:password@]/path[?db=N] (percent-encode any / ? # or @ in a password)")

// Address is the way to one database of one server.
type Address struct{ options *redis.Options }

// Socket returns the address of a server on a unix socket, with no password.
func Socket(path string) Address { return Address{&redis.Options{Network: "unix", Addr: path}} }

// ParseURL reads a redis://, rediss:// or unix:// URL.
func ParseURL(text string) (Address, error) {
	u, err := url.Parse(text)
	// An @ past the host means that a part of the password was taken for the host or the path.
	if err != nil || u.Opaque != "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return Address{}, errBadURL
	}
	options, err := redis.ParseURL(text)
	if err != nil {
		return Address{}, errBadURL
	}
	return Address{options}, nil
}

// String names the server, without its credentials.
func (a Address) String() string { return a.options.Addr }

// Database returns the database's number.
func (a Address) Database() int { return a.options.DB }

// Dial returns a connection that has logged in and chosen its database.
func (a Address) Dial(ctx context.Context) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	socket, err := redis.NewDialer(a.options)(ctx, a.options.Network, a.options.Addr)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to Redis at %s: %w", a, err)
	}
	conn := &Conn{socket: socket, address: a}
	keep := context.AfterFunc(ctx, func() { _ = socket.Close() })
	err = a.greet(conn)
	if !keep() {
		err = fmt.Errorf("no answer from Redis at %s: %w", a, ctx.Err())
	}
	if err != nil {
		_ = socket.Close()
		return nil, err
	}
	return conn, nil
}

// DialSocket is Dial for a client that speaks the protocol itself.
func (a Address) DialSocket(ctx context.Context) (net.Conn, error) {
	conn, err := a.Dial(ctx)
	if err != nil {
		return nil, err
	}
	return conn.socket, nil
}

func (a Address) greet(conn *Conn) error {
	if user, password := a.options.Username, a.options.Password; password != "" {
		auth := []string{"AUTH", password}
		if user != "" {
			auth = []string{"AUTH", user, password}
		}
		replies, err := conn.Send(auth)
		if err != nil {
			return err
		}
		if replies[0].Kind == resp.Error { // its text may echo the arguments
			return fmt.Errorf("the Redis at %s refused the URL's user name or password", a)
		}
	}
	hello := []string{"PING"}
	if a.options.DB != 0 {
		hello = []string{"SELECT", strconv.Itoa(a.options.DB)}
	}
	_, err := conn.Do(hello)
	return err
}
