package luavm

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/cachecheck/cachecheck/internal/resp"
)

func (vm *VM) redisLibrary() map[string]lua.LValue {
	return map[string]lua.LValue{
		"call": vm.wrap(func(l *lua.LState) lua.LValue {
			reply := vm.command(l)
			if reply.Kind == resp.Error {
				l.Error(vm.fromReply(reply), 0)
			}
			return vm.fromReply(reply)
		}),
		"pcall":              vm.wrap(func(l *lua.LState) lua.LValue { return vm.fromReply(vm.command(l)) }),
		"status_reply":       vm.wrap(func(l *lua.LState) lua.LValue { return vm.tagged("ok", vm.message(l)) }),
		"error_reply":        vm.wrap(vm.errorTable),
		"sha1hex":            vm.typed("s", one(func(l *lua.LState) lua.LValue { return lua.LString(sha1Hex(lua.LVAsString(onlyArgument(l)))) })),
		"replicate_commands": vm.wrap(func(*lua.LState) lua.LValue { return lua.LTrue }),
		"log":                vm.state.NewFunction(func(*lua.LState) int { return 0 }),
		"LOG_DEBUG":          lua.LNumber(0),
		"LOG_VERBOSE":        lua.LNumber(1),
		"LOG_NOTICE":         lua.LNumber(2),
		"LOG_WARNING":        lua.LNumber(3),
	}
}

// command executes the arguments on the stack.
func (vm *VM) command(l *lua.LState) resp.Value {
	words := make([]string, l.GetTop())
	if len(words) == 0 {
		return resp.Value{Kind: resp.Error, Text: "ERR Please specify at least one argument for this redis lib call"}
	}
	for i := range words {
		switch arg := l.Get(i + 1).(type) {
		case lua.LString:
			words[i] = string(arg)
		case lua.LNumber:
			words[i] = vm.formatNumber(arg, 17)
		default:
			return resp.Value{Kind: resp.Error, Text: "ERR Lua redis lib command arguments must be strings or integers"}
		}
		vm.spend(len(words[i]))
	}
	reply, err := vm.call(words)
	if err != nil {
		vm.abort("%w", err)
	}
	return reply
}

// errorTable is redis.error_reply, which gives a code to a message of one word.
func (vm *VM) errorTable(l *lua.LState) lua.LValue {
	text := strings.TrimPrefix(vm.message(l), "-")
	if !strings.Contains(text, " ") {
		text = "ERR " + text
	}
	return vm.tagged("err", text)
}

// message returns the one argument of redis.status_reply or redis.error_reply.
func (vm *VM) message(l *lua.LState) string {
	text, ok := l.Get(1).(lua.LString)
	if !ok || l.GetTop() != 1 {
		vm.abort("Lua redis.status_reply or redis.error_reply without exactly one string")
	}
	return string(text)
}
