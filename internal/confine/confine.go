// Package confine rewrites Redis commands and scripts so that they reach only the keys and channels
// under one prefix, and refuses those that could do more. It can also put them on virtual time.
package confine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cachecheck/cachecheck/internal/resp"
)

// refusalCode starts the error reply of a script that the sandbox stopped.
const refusalCode = "CACHECHECK "

// Guard rewrites commands. It is safe for concurrent use.
type Guard struct {
	// Prefix goes before every key and channel. It holds no glob characters.
	Prefix string
	// TrustScripts sends scripts as they are, with only their declared keys prefixed.
	TrustScripts bool

	mu      sync.Mutex
	scripts Scripts
}

// Clock is a moment of virtual time. Under it, a key that is to expire at the virtual time T gets
// the real expiry time T + Shift. With that far ahead, no key expires as real time passes.
type Clock struct {
	Now   time.Time
	Shift time.Duration
}

// Rewrite returns the one command to send in place of the given one. A nil clock is real time.
func (g *Guard) Rewrite(command []string, clock *Clock) ([]string, error) {
	name := Name(command)
	switch name {
	case "EVAL", "EVAL_RO", "EVALSHA", "EVALSHA_RO":
		return g.eval(name, command, clock), nil
	case "SCRIPT":
		return g.manageScripts(command)
	}
	l, ok := allowed[name]
	if !ok || l.maxWords != 0 && len(command) > l.maxWords {
		return nil, refuse(name)
	}
	wholeKeyspace := name == "KEYS" || name == "SCAN" || name == "DBSIZE"
	if wholeKeyspace || clock != nil && timed[name] != 0 && len(command) >= timed[name] {
		return g.sandboxed("EVAL", "return redis.pcall(unpack(ARGV))", clock, 0, command), nil
	}
	return l.prefixed(g.Prefix, command), nil
}

// Refusal returns the error for a reply that says that the sandbox stopped a script, or nil.
func Refusal(reply resp.Value) error {
	if what, ok := strings.CutPrefix(reply.Text, refusalCode); ok && reply.Kind == resp.Error {
		return fmt.Errorf("stopped a script that %.200q", what)
	}
	for _, item := range reply.Items {
		if err := Refusal(item); err != nil {
			return err
		}
	}
	return nil
}

func refuse(name string) error {
	return fmt.Errorf("refused to send %.40q: only commands that stay within cachecheck's own keys are allowed", name)
}

// sandboxed returns the command that runs source in sandbox.lua. The first keys of args are its KEYS.
func (g *Guard) sandboxed(eval, source string, clock *Clock, keys int, args []string) []string {
	var now, shift string
	if clock != nil {
		now, shift = strconv.FormatInt(clock.Now.UnixMicro(), 10), strconv.FormatInt(clock.Shift.Milliseconds(), 10)
	}
	return slices.Concat([]string{eval, sandbox, "0", source, meterName, g.Prefix, now, shift, strconv.Itoa(keys)}, args)
}
