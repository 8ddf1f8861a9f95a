package keyspace

import (
	"errors"
	"slices"
	"strings"

	"github.com/cachecheck/cachecheck/internal/keyspace/luavm"
	"github.com/cachecheck/cachecheck/internal/resp"
)

func (m *Machine) closeLua() {
	if m.lua != nil {
		m.lua.Close()
		m.lua = nil
	}
}

func (m *Machine) script(body string) *luavm.Script {
	s, ok := m.scripts[body]
	if !ok {
		s = luavm.Compile(body)
		m.scripts[body] = s
	}
	return s
}

// loaded returns the body of the script with the given SHA-1.
func (e *execution) loaded(sha string) (body string, found bool) {
	for _, body := range e.State.Scripts {
		if strings.EqualFold(e.script(body).SHA, sha) {
			return body, true
		}
	}
	return "", false
}

func (e *execution) keep(body string) {
	if i, found := slices.BinarySearch(e.State.Scripts, body); !found {
		e.State.Scripts = slices.Insert(slices.Clone(e.State.Scripts), i, body)
	}
}

// compiled returns a script that can run, and refuses any other: the two Lua parsers differ, so a
// syntax error here does not prove one in Redis.
func (e *execution) compiled(body string) *luavm.Script {
	s := e.script(body)
	if s.Err != nil {
		refuse("%v", s.Err)
	}
	return s
}

func (e *execution) scriptCommand(c call) resp.Value {
	subcommand, args := strings.ToUpper(c.args[0]), c.args[1:]
	switch {
	case subcommand == "LOAD" && len(args) == 1:
		e.keep(args[0])
		return bulk(e.compiled(args[0]).SHA)
	case subcommand != "EXISTS" || len(args) == 0:
		refuse("SCRIPT %s", subcommand)
	}
	replies := make([]resp.Value, len(args))
	for i, sha := range args {
		replies[i] = integer(0)
		if _, found := e.loaded(sha); found {
			replies[i] = integer(1)
		}
	}
	return array(replies...)
}

func (e *execution) eval(c call) resp.Value {
	body, args := c.args[0], c.args[2:]
	keyCount, ok := parseInteger(c.args[1])
	switch {
	case !ok:
		return notAnInteger
	case keyCount > int64(len(args)):
		return failure("ERR Number of keys can't be greater than number of args")
	case keyCount < 0:
		return failure("ERR Number of keys can't be negative")
	}
	if strings.HasPrefix(c.name, "EVALSHA") {
		if body, ok = e.loaded(body); !ok {
			return failure("NOSCRIPT No matching script. Please use EVAL.")
		}
	} else if e.request.KeepScript {
		e.keep(body)
	}
	if e.lua == nil {
		e.lua = luavm.New()
	}
	client := scriptClient{execution: e, readOnly: strings.HasSuffix(c.name, "_RO")}
	reply, err := e.lua.Run(e.compiled(body), args[:keyCount], args[keyCount:], client.call)
	if err != nil {
		refuse("%v", err)
	}
	return reply
}

// scriptClient runs the commands of one script.
type scriptClient struct {
	*execution
	readOnly bool
	wrote    bool // Redis lets a script that has begun to write finish, even when memory is full
}

func (s *scriptClient) call(words []string) (reply resp.Value, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = errors.New(explain(cause))
		}
	}()
	c := parse(words)
	switch {
	case !c.hasArity():
		return failure("ERR Wrong number of args calling Redis command from script"), nil
	case c.flags&noScript != 0:
		return failure("ERR This Redis command is not allowed from script"), nil
	case s.readOnly && (c.flags&writes != 0 || c.name == "PUBLISH"):
		return failure("ERR Write commands are not allowed from read-only scripts."), nil
	case c.flags&grows != 0 && s.request.Full && !s.wrote:
		return s.outOfMemory(), nil
	}
	s.wrote = s.wrote || c.flags&writes != 0
	return s.run(c), nil
}
