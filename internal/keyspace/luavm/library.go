package luavm

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// function is a library function with one result.
type function func(*lua.LState) lua.LValue

func (vm *VM) wrap(f function) *lua.LFunction {
	return vm.state.NewFunction(func(l *lua.LState) int {
		l.Push(f(l))
		return 1
	})
}

// openLibraries builds the allow-list of what a script can reach.
func (vm *VM) openLibraries() {
	l := vm.state
	for _, open := range []lua.LGFunction{lua.OpenBase, lua.OpenTable, lua.OpenString, lua.OpenMath} {
		l.Push(l.NewFunction(open))
		l.Call(0, 0)
	}
	stock := func(library, names string) map[string]lua.LValue {
		members := map[string]lua.LValue{}
		for name := range strings.FieldsSeq(names) {
			members[name] = l.GetField(l.GetGlobal(library), name)
		}
		return members
	}
	vm.functions = stock("_G", "assert error ipairs next pairs pcall select type unpack tonumber")
	vm.functions["tostring"] = vm.wrap(func(l *lua.LState) lua.LValue { return lua.LString(asText(l.CheckAny(1)).String()) })
	vm.functions[textOperand] = vm.wrap(func(l *lua.LState) lua.LValue { return asText(l.Get(1)) })
	vm.functions[numberOperand] = vm.wrap(func(l *lua.LState) lua.LValue { return asNumber(l.Get(1)) })
	vm.libraries = map[string]*lua.LTable{}
	for name, members := range map[string]map[string]lua.LValue{
		"redis":  vm.redisLibrary(),
		"string": stock("string", "byte char find format gmatch gsub len lower match rep reverse sub upper"),
		"table":  stock("table", "concat getn insert remove sort"),
		"math":   stock("math", "abs ceil floor fmod huge max min pow sqrt"),
	} {
		vm.libraries[name] = vm.readOnly(name+".", func(member string) lua.LValue { return members[member] })
	}
	vm.globalsMeta = vm.readOnly("", vm.global)
}

func (vm *VM) global(name string) lua.LValue {
	switch name {
	case "KEYS":
		return vm.keys
	case "ARGV":
		return vm.args
	}
	if meta, ok := vm.libraries[name]; ok {
		return vm.view(meta)
	}
	return vm.functions[name]
}

// readOnly returns the metatable of a table whose members come from lookup.
func (vm *VM) readOnly(prefix string, lookup func(string) lua.LValue) *lua.LTable {
	meta := vm.state.CreateTable(0, 2)
	meta.RawSetString("__index", vm.wrap(func(l *lua.LState) lua.LValue {
		member := lookup(l.ToString(2))
		if member == nil {
			vm.abort("Lua %s%s", prefix, l.ToString(2))
		}
		return member
	}))
	meta.RawSetString("__newindex", vm.state.NewFunction(func(l *lua.LState) int {
		l.RaiseError("Attempt to modify a readonly table")
		return 0
	}))
	return meta
}

// view returns an empty table with the given metatable. It is new each time, so that a raw write
// cannot outlast the run.
func (vm *VM) view(meta *lua.LTable) *lua.LTable {
	t := vm.state.CreateTable(0, 0)
	t.Metatable = meta
	return t
}
