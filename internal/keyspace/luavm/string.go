package luavm

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/pm"
)

func (vm *VM) stringLibrary(stock stockLibrary) members {
	bytes, char, rep, match := stock("byte"), stock("char"), stock("rep"), stock("match")
	return members{
		"len":     vm.typed("s", stock("len")),
		"reverse": vm.typed("s", stock("reverse")),
		"sub":     vm.typed("si", stock("sub")),
		"lower":   vm.typed("s", one(recase('A', 'Z'))),
		"upper":   vm.typed("s", one(recase('a', 'z'))),
		"format":  vm.typed("sv", one(vm.format)),
		"find":    vm.typed("ssiv", vm.find(stock("find"))),
		"gsub":    vm.typed("sssi", vm.gsub(stock("gsub"))),
		"gmatch":  vm.typed("s", one(vm.gmatch(match, stock("find")))),
		"match": vm.typed("ssi", func(l *lua.LState) int {
			vm.checkSearch(l, l.OptInt(3, 1), false)
			return max(match(l), 1) // gopher-lua pushes nil for no match, but does not count it
		}),
		"byte": vm.typed("si", func(l *lua.LState) int {
			first := l.OptInt(2, 1)
			last := l.OptInt(3, first)
			l.SetTop(1)
			l.Push(lua.LNumber(first))
			l.Push(lua.LNumber(last))
			if first == 0 {
				l.Replace(2, lua.LNumber(1))
			}
			return bytes(l)
		}),
		"char": vm.typed("i", func(l *lua.LState) int {
			for i := 1; i <= l.GetTop(); i++ {
				if code := l.CheckInt(i); code < 0 || code > math.MaxUint8 {
					l.ArgError(i, "invalid value")
				}
			}
			return char(l)
		}),
		"rep": vm.typed("si", func(l *lua.LState) int {
			if !vm.spend(len(l.CheckString(1)) * min(max(l.CheckInt(2), 0), maxBytes+1)) {
				return 0
			}
			return rep(l)
		}),
	}
}

// recase flips the case of the bytes in a range. Go's functions would treat them as UTF-8.
func recase(first, last byte) function {
	return func(l *lua.LState) lua.LValue {
		text := []byte(l.CheckString(1))
		for i, c := range text {
			if first <= c && c <= last {
				text[i] ^= 'a' - 'A'
			}
		}
		return lua.LString(text)
	}
}

// checkSearch refuses the searches that gopher-lua gets wrong.
func (vm *VM) checkSearch(l *lua.LState, start int, plain bool) {
	text, pattern := l.CheckString(1), l.CheckString(2)
	if pattern == "" || start > len(text)+1 {
		vm.abort("a Lua search for nothing, or beyond the end of its string")
	}
	if plain {
		return
	}
	_, malformed := pm.Find(pattern, nil, 0, 1)
	if unescaped := strings.ReplaceAll(pattern, "%%", ""); malformed != nil ||
		strings.HasSuffix(unescaped, "%") || strings.Contains(unescaped, "%f") || strings.Contains(pattern, "\x00") {
		vm.abort("the Lua pattern %q", pattern)
	}
}

func (vm *VM) find(stock lua.LGFunction) lua.LGFunction {
	return func(l *lua.LState) int {
		plain := l.ToBool(4) || !strings.ContainsAny(l.CheckString(2), "^$*+?.([%-")
		vm.checkSearch(l, l.OptInt(3, 1), plain)
		l.SetTop(3)
		l.Push(lua.LBool(plain))
		return stock(l)
	}
}

// plainReplacement matches a replacement whose only escapes are %% and captures.
var plainReplacement = regexp.MustCompile(`^([^%]|%[%0-9])*$`)

func (vm *VM) gsub(stock lua.LGFunction) lua.LGFunction {
	return func(l *lua.LState) int {
		vm.checkSearch(l, 1, false)
		replacement, ok := l.Get(3).(lua.LString)
		if !ok || !plainReplacement.MatchString(string(replacement)) || l.OptInt(4, 1) < 1 {
			vm.abort("Lua string.gsub with a function, a table, an unknown escape or a limit below 1")
		}
		if !vm.spend(len(l.CheckString(1)) * len(replacement)) {
			return 0
		}
		return stock(l)
	}
}

// gmatch returns an iterator that needs no arguments, which gopher-lua's does.
func (vm *VM) gmatch(match, find lua.LGFunction) function {
	return func(l *lua.LState) lua.LValue {
		vm.checkSearch(l, 1, false)
		text, pattern, start := l.CheckString(1), l.CheckString(2), 1
		if pattern[0] == '^' {
			pattern = "%" + pattern // here it is no anchor
		}
		search := func(l *lua.LState, f lua.LGFunction) int {
			l.SetTop(0)
			l.Push(lua.LString(text))
			l.Push(lua.LString(pattern))
			l.Push(lua.LNumber(start))
			return f(l)
		}
		return l.NewFunction(func(l *lua.LState) int {
			if start > len(text)+1 || search(l, find) == 1 {
				return 0
			}
			next := max(l.ToInt(4), l.ToInt(5)) + 1
			results := search(l, match)
			start = next
			return results
		})
	}
}

var (
	directive = regexp.MustCompile(`%[^%a-zA-Z]*[%a-zA-Z]?`)
	// supportedDirective matches the directives that mean the same to Go as to C.
	supportedDirective = regexp.MustCompile(`^%(%|-?\d{0,2}[xX]|[-+]?\d{0,2}[di]|[-+]?\d{0,2}(\.\d{1,2})?[efg]|-?([1-9]\d?)?(\.\d{1,2})?s)$`)
)

func (vm *VM) format(l *lua.LState) lua.LValue {
	arg := 1
	return lua.LString(directive.ReplaceAllStringFunc(l.CheckString(1), func(d string) string {
		if !supportedDirective.MatchString(d) {
			vm.abort("Lua string.format with %s", d)
		}
		if d == "%%" {
			return "%"
		}
		arg++
		return vm.formatArgument(l, arg, d[:len(d)-1], d[len(d)-1:])
	}))
}

func (vm *VM) formatArgument(l *lua.LState, arg int, options, verb string) string {
	if verb == "s" {
		l.Replace(arg, vm.asText(l.CheckAny(arg)))
		text := l.CheckString(arg)
		if strings.Contains(text, "\x00") || options != "%" && utf8.RuneCountInString(text) != len(text) {
			vm.abort("Lua string.format with %ss on binary text", options)
		}
		vm.spend(len(text))
		return fmt.Sprintf(options+verb, text)
	}
	l.Replace(arg, asNumber(l.CheckAny(arg)))
	n := l.CheckNumber(arg)
	switch {
	case verb == "d" || verb == "i":
		return fmt.Sprintf(options+"d", vm.truncate(n))
	case !isFinite(n) || n < 0 && strings.EqualFold(verb, "x"):
		vm.abort("Lua string.format with %%%s on %v", verb, n)
	case strings.EqualFold(verb, "x"):
		return fmt.Sprintf(options+verb, vm.truncate(n))
	case !strings.Contains(options, "."):
		options += ".6"
	}
	return fmt.Sprintf(options+verb, float64(n))
}

func isFinite(n lua.LNumber) bool { return math.Abs(float64(n)) <= math.MaxFloat64 }
