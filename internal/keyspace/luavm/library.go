package luavm

import (
	"maps"

	lua "github.com/yuin/gopher-lua"
)

type (
	members map[string]lua.LValue
	// function is a library function with one result.
	function func(*lua.LState) lua.LValue
	// stockLibrary returns gopher-lua's own function of a name.
	stockLibrary func(name string) lua.LGFunction
)

func one(f function) lua.LGFunction {
	return func(l *lua.LState) int {
		l.Push(f(l))
		return 1
	}
}

func (vm *VM) wrap(f function) *lua.LFunction { return vm.state.NewFunction(one(f)) }

func onlyArgument(l *lua.LState) lua.LValue {
	if l.GetTop() != 1 {
		l.RaiseError("wrong number of arguments")
	}
	return l.Get(1)
}

// typed converts the arguments of f by Lua's rules. The signature has a letter for each: s for a
// string, n for a number, i for an integer, t for a table without holes, v for anything. The last
// letter repeats.
func (vm *VM) typed(signature string, f lua.LGFunction) *lua.LFunction {
	return vm.state.NewFunction(func(l *lua.LState) int {
		for i := 1; i <= l.GetTop(); i++ {
			switch signature[min(i, len(signature))-1] {
			case 's':
				l.Replace(i, vm.asText(l.Get(i)))
				vm.spend(len(lua.LVAsString(l.Get(i))))
			case 'n':
				l.Replace(i, asNumber(l.Get(i)))
			case 'i':
				l.Replace(i, vm.asPosition(l.Get(i)))
			case 't':
				vm.checkHoles(l.CheckTable(i))
			}
		}
		return f(l)
	})
}

// openLibraries builds the allow-list of what a script can reach.
func (vm *VM) openLibraries() {
	l := vm.state
	open := func(library lua.LGFunction) stockLibrary {
		l.Push(l.NewFunction(library))
		l.Call(0, 1)
		functions := l.Get(-1)
		l.Pop(1)
		return func(name string) lua.LGFunction { return l.GetField(functions, name).(*lua.LFunction).GFunction }
	}
	vm.globals = vm.baseLibrary(open(lua.OpenBase))
	maps.Copy(vm.globals, vm.operators())
	text := vm.stringLibrary(open(lua.OpenString))
	vm.libraries = map[string]*lua.LTable{}
	for name, library := range map[string]members{
		"redis":  vm.redisLibrary(),
		"cjson":  vm.jsonLibrary(),
		"string": text,
		"table":  vm.tableLibrary(open(lua.OpenTable)),
		"math":   vm.mathLibrary(open(lua.OpenMath)),
	} {
		vm.libraries[name] = vm.readOnly(name+".", func(member string) lua.LValue { return library[member] })
	}
	vm.globalsMeta = vm.readOnly("", vm.global)
	l.SetMetatable(lua.LString(""), vm.readOnly("string.", func(method string) lua.LValue {
		if f, ok := text[method]; ok || method == "dump" || method == "gfind" {
			return f
		}
		return lua.LNil // scripts test reply.err without knowing the reply's type
	}))
}

func (vm *VM) baseLibrary(stock stockLibrary) members {
	l := vm.state
	library := members{
		"assert":   vm.typed("vs", stock("assert")),
		"error":    vm.typed("vi", stock("error")),
		"select":   vm.typed("iv", stock("select")),
		"unpack":   vm.typed("ti", vm.unpack(stock("unpack"))),
		"pcall":    l.NewFunction(vm.pcall),
		"tonumber": vm.wrap(vm.toNumber),
		"tostring": vm.wrap(vm.toString),
	}
	for _, name := range []string{"ipairs", "next", "pairs", "rawequal", "type"} {
		library[name] = l.GetGlobal(name)
	}
	return library
}

// pcall is Redis's version of Lua's, which gives the error of a redis.call as a string.
func (vm *VM) pcall(l *lua.LState) int {
	l.CheckAny(1)
	raised := vm.protect(l.GetTop()-1, lua.MultRet)
	if raised == nil {
		l.Insert(lua.LTrue, 1)
		return l.GetTop()
	}
	if vm.script.sharesVariable { // an error makes gopher-lua give each function its own copy
		vm.refuse("an error caught by Lua pcall, in a script whose functions share a reassigned variable")
	}
	if text, ok := tagOf(raised, "err"); ok {
		raised = lua.LString(text)
	}
	l.Push(lua.LFalse)
	l.Push(raised)
	return 2
}

func (vm *VM) toString(l *lua.LState) lua.LValue {
	v := vm.asText(l.CheckAny(1))
	if t := v.Type(); t != lua.LTString && t != lua.LTBool && t != lua.LTNil {
		vm.abort("Lua tostring of a %s", t) // it would print an address
	}
	return lua.LString(v.String())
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
	return vm.globals[name]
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
