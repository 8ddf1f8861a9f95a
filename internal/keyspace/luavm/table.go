package luavm

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

func (vm *VM) tableLibrary(stock stockLibrary) members {
	insert, remove := stock("insert"), stock("remove")
	return members{
		"getn":   vm.typed("tv", stock("getn")),
		"concat": vm.typed("tsi", one(vm.concat)),
		"sort":   vm.typed("tv", vm.sort),
		"insert": vm.typed("tv", func(l *lua.LState) int {
			if l.GetTop() > 2 {
				l.Replace(2, vm.asPosition(l.Get(2)))
				if i := l.CheckInt(2); l.GetTop() > 3 || i < 1 || i > l.CheckTable(1).Len()+1 {
					vm.abort("Lua table.insert outside the table")
				}
			}
			return insert(l)
		}),
		"remove": vm.typed("ti", func(l *lua.LState) int {
			length := l.CheckTable(1).Len()
			i := l.OptInt(2, length)
			if i < 1 || i > length {
				return 0
			}
			l.SetTop(1)
			l.Push(lua.LNumber(i))
			return remove(l)
		}),
	}
}

// checkHoles refuses a table with a nil among its elements, whose length Lua leaves undefined.
func (vm *VM) checkHoles(t *lua.LTable) {
	length := t.Len()
	vm.spend(length)
	for i := 1; i < length; i++ {
		if t.RawGetInt(i) == lua.LNil {
			vm.abort("the length of a Lua table with holes")
		}
	}
}

func (vm *VM) checkIndex(key lua.LValue) {
	if n, ok := key.(lua.LNumber); ok && n > maxIndex && n < lua.LNumber(lua.MaxArrayIndex) {
		vm.abort("a Lua table index between %d and %d", maxIndex, lua.MaxArrayIndex)
	}
}

func (vm *VM) unpack(stock lua.LGFunction) lua.LGFunction {
	return func(l *lua.LState) int {
		if l.OptNumber(3, lua.LNumber(l.CheckTable(1).Len()))-l.OptNumber(2, 1) >= maxUnpacked {
			vm.abort("Lua unpack of over %d values", maxUnpacked)
		}
		return stock(l)
	}
}

func (vm *VM) concat(l *lua.LState) lua.LValue {
	t, separator := l.CheckTable(1), l.OptString(2, "")
	var parts []string
	for i, last := l.OptInt(3, 1), l.OptInt(4, t.Len()); i <= last; i++ {
		part, ok := vm.asText(t.RawGet(lua.LNumber(i))).(lua.LString)
		if !ok || !vm.spend(len(part)+len(separator)) {
			l.RaiseError("invalid value at index %d in table for 'concat'", i)
		}
		parts = append(parts, string(part))
	}
	return lua.LString(strings.Join(parts, separator))
}

// sort refuses to order distinct elements that compare equal: Lua's sort is not stable.
func (vm *VM) sort(l *lua.LState) int {
	t, less := l.CheckTable(1), l.LessThan
	if f := l.OptFunction(2, nil); f != nil {
		less = func(a, b lua.LValue) bool {
			l.Push(f)
			l.Push(a)
			l.Push(b)
			l.Call(2, 1)
			holds := l.ToBool(-1)
			l.Pop(1)
			return holds
		}
	}
	elements := make([]lua.LValue, t.Len())
	for i := range elements {
		elements[i] = t.RawGetInt(i + 1)
	}
	slices.SortFunc(elements, func(a, b lua.LValue) int {
		before, after := less(a, b), less(b, a)
		switch {
		case before && !after:
			return -1
		case after && !before:
			return 1
		case before || a != b:
			vm.abort("Lua table.sort with ties")
		}
		return 0
	})
	for i, element := range elements {
		t.RawSetInt(i+1, element)
	}
	return 0
}
