package realredis

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cachecheck/cachecheck/internal/confine"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/redisconn"
)

// maxConns keeps a trace from using up a server's connections.
const maxConns = 256

var errTooManyConns = fmt.Errorf("the trace needs more than %d connections at once", maxConns)

func commandsOf(step model.Step) [][]string {
	commands := make([][]string, len(step.Commands))
	for i, command := range step.Commands {
		commands[i] = model.Convert[string](command)
	}
	return commands
}

// sends says whether the step has a command whose name ends in one of the suffixes.
func sends(step model.Step, suffixes ...string) bool {
	return slices.ContainsFunc(commandsOf(step), func(command []string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(confine.Name(command), suffix) })
	})
}

func (r *replayer) execute(step model.Step) error {
	// A subscription shows only in the count that PUBLISH returns, so it is made for that step alone.
	if len(step.Commands) == 0 || sends(step, "SUBSCRIBE") {
		return nil
	}
	if strings.Contains(string(step.Reply), "-NOSCRIPT") {
		r.guard.ForgetEvaluated()
	}
	commands := commandsOf(step)
	for i, command := range commands {
		var err error
		if commands[i], err = r.guard.Rewrite(command, r.clock()); err != nil {
			return err
		}
	}
	conn, err := r.connection(step.Conn)
	if err != nil {
		return err
	}
	unsubscribe, err := r.subscribe(step.Subscribers)
	defer unsubscribe()
	if err != nil {
		return err
	}
	replies, err := conn.Send(commands...)
	if err != nil {
		return err
	}
	for _, reply := range replies {
		if err := confine.Refusal(reply); err != nil {
			return err
		}
	}
	r.releaseIfIdle(step)
	return r.compareReplies(step, replies)
}

// executeFull sends nothing, as filling a server would harm it. A script may have written before it failed.
func (r *replayer) executeFull(step model.Step) error {
	for _, command := range commandsOf(step) {
		r.guard.Remember(command)
	}
	r.releaseIfIdle(step)
	if step.State == nil {
		return nil
	}
	return r.keys.become(r.entries(step.State))
}

func (r *replayer) connection(name string) (*redisconn.Conn, error) {
	if conn, open := r.conns[name]; open {
		return conn, nil
	}
	if len(r.conns) == maxConns {
		return nil, errTooManyConns
	}
	conn, err := r.dial(context.Background())
	if err == nil {
		r.conns[name] = conn
	}
	return conn, err
}

// releaseIfIdle closes a watching connection once the step has ended its watches.
func (r *replayer) releaseIfIdle(step model.Step) {
	if sends(step, "EXEC", "DISCARD", "UNWATCH") {
		r.hangUp(step)
	}
}

// hangUp closes the step's own connection, if it has one, which ends its watches.
func (r *replayer) hangUp(step model.Step) {
	if conn, open := r.conns[step.Conn]; open && step.Conn != "" {
		_ = conn.Close()
		delete(r.conns, step.Conn)
	}
}

// subscribe holds each subscription on a connection of its own, until unsubscribe is called.
func (r *replayer) subscribe(subscriptions []model.Subscription) (unsubscribe func(), err error) {
	var conns []*redisconn.Conn
	unsubscribe = func() {
		for _, conn := range conns {
			_ = conn.Quit() // a mere Close might be noticed only after the next PUBLISH
		}
	}
	if len(subscriptions) > maxConns {
		return unsubscribe, errTooManyConns
	}
	for _, subscription := range subscriptions {
		conn, err := r.dial(context.Background())
		if err != nil {
			return unsubscribe, err
		}
		conns = append(conns, conn)
		command := "SUBSCRIBE"
		if subscription.Pattern {
			command = "PSUBSCRIBE"
		}
		if _, err := (ownKeys{conn, r.keys.prefix}).each(command, []string{string(subscription.Channel)}); err != nil {
			return unsubscribe, err
		}
	}
	return unsubscribe, nil
}
