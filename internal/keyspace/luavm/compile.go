package luavm

import (
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

// Script is a compiled script.
type Script struct {
	SHA   string
	Err   error // why it cannot run, if it cannot
	proto *lua.FunctionProto
	// sharesVariable says that some variable may be both captured by a function and reassigned.
	sharesVariable bool
}

const chunkName = "user_script"

// Compile compiles a script.
func Compile(body string) *Script {
	s := &Script{SHA: sha1Hex(body)}
	if strings.HasPrefix(body, "#!") {
		s.Err = errors.New("a Lua script with #! flags")
		return s
	}
	if err := s.compile(body); err != nil {
		s.Err = fmt.Errorf("a Lua script that does not compile (%s)", strings.Join(strings.Fields(err.Error()), " "))
	}
	return s
}

func (s *Script) compile(body string) error {
	chunk, err := parse.Parse(strings.NewReader(body), chunkName)
	if err != nil {
		return err
	}
	assigned, err := rewrite(chunk)
	if err != nil {
		return err
	}
	if s.proto, err = lua.Compile(chunk, chunkName); err != nil {
		return err
	}
	s.sharesVariable = captures(s.proto, assigned)
	return nil
}

// captures reports whether f, or a function inside it, captures a variable with one of the names.
func captures(f *lua.FunctionProto, names []string) bool {
	return slices.ContainsFunc(f.DbgUpvalues, func(name string) bool { return slices.Contains(names, name) }) ||
		slices.ContainsFunc(f.FunctionPrototypes, func(inner *lua.FunctionProto) bool { return captures(inner, names) })
}

func sha1Hex(text string) string {
	sum := sha1.Sum([]byte(text))
	return hex.EncodeToString(sum[:])
}
