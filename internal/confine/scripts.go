package confine

import (
	"crypto/sha1"
	_ "embed"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"
)

var (
	//go:embed clock.lua
	clockLua string
	//go:embed sandbox.lua
	sandboxLua string

	sandbox = luaCommands() + clockLua + sandboxLua
)

// noScript is a digest that no script has, so that Redis itself answers NOSCRIPT.
var noScript = []string{"EVALSHA", strings.Repeat("0", 2*sha1.Size), "0"}

type script struct {
	metered string
	loaded  bool // by SCRIPT LOAD, and not merely left behind by EVAL
}

// Scripts is a guard's own script cache, by SHA-1. It alone decides when EVALSHA answers NOSCRIPT,
// so the server's cache never needs a flush.
type Scripts map[string]script

// Scripts returns a copy of the script cache.
func (g *Guard) Scripts() Scripts {
	g.mu.Lock()
	defer g.mu.Unlock()
	return maps.Clone(g.scripts)
}

// SetScripts replaces the script cache.
func (g *Guard) SetScripts(scripts Scripts) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.scripts = scripts
}

// ForgetEvaluated forgets the scripts that only EVAL left behind, as Redis may at any time.
func (g *Guard) ForgetEvaluated() {
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.scripts, func(_ string, s script) bool { return !s.loaded })
}

// Remember notes the script that the command would leave in the cache, if any, and sends nothing.
func (g *Guard) Remember(command []string) { _, _ = g.Rewrite(command, nil) }

func (g *Guard) store(body string, loaded bool) (digest string, s script) {
	sum := sha1.Sum([]byte(body))
	digest = hex.EncodeToString(sum[:])
	g.mu.Lock()
	defer g.mu.Unlock()
	s, known := g.scripts[digest]
	if !known {
		s.metered = meter(body)
	}
	s.loaded = s.loaded || loaded
	if g.scripts == nil {
		g.scripts = Scripts{}
	}
	g.scripts[digest] = s
	return digest, s
}

func (g *Guard) lookUp(digest string) (script, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	s, known := g.scripts[strings.ToLower(digest)]
	return s, known
}

func (g *Guard) eval(name string, command []string, clock *Clock) []string {
	if g.TrustScripts {
		return layout{count: 2}.prefixed(g.Prefix, command)
	}
	if len(command) < 3 {
		return []string{name} // Redis names the mistake
	}
	keys, err := strconv.Atoi(command[2])
	if err != nil || keys < 0 || keys > len(command)-3 {
		return []string{"EVAL", "", "-1"}
	}
	var s script
	if strings.HasPrefix(name, "EVALSHA") {
		var known bool
		if s, known = g.lookUp(command[1]); !known {
			return noScript
		}
	} else {
		_, s = g.store(command[1], false)
	}
	return g.sandboxed(strings.Replace(name, "SHA", "", 1), s.metered, clock, keys, command[3:])
}

func (g *Guard) manageScripts(command []string) ([]string, error) {
	action := Name(command[1:])
	switch {
	case action != "LOAD" && action != "EXISTS":
		return nil, refuse("SCRIPT " + action)
	case g.TrustScripts:
		return slices.Clone(command), nil
	case action == "LOAD" && len(command) == 3:
		digest, s := g.store(command[2], true)
		compile := "local _ = function(...) " + s.metered + " end return ARGV[1]"
		// The text could close the function early, but then runs in the sandbox like any other.
		return g.sandboxed("EVAL_RO", compile, nil, 0, []string{digest}), nil
	case action == "EXISTS" && len(command) > 2:
		answers := make([]string, len(command)-2)
		for i, digest := range command[2:] {
			answers[i] = "0"
			if _, known := g.lookUp(digest); known {
				answers[i] = "1"
			}
		}
		return g.sandboxed("EVAL_RO", "return {"+strings.Join(answers, ",")+"}", nil, 0, nil), nil
	}
	return []string{"SCRIPT", action}, nil // Redis names the mistake
}
