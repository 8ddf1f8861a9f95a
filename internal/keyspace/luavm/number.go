package luavm

import (
	"errors"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// formatNumber is C's %.*g.
func (vm *VM) formatNumber(n lua.LNumber, digits int) string {
	switch f := float64(n); {
	case math.IsNaN(f):
		vm.refuse("a Lua NaN as text") // its sign depends on the processor
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	}
	return strconv.FormatFloat(float64(n), 'g', digits, 64)
}

// parseNumber is C's strtod over a whole string.
func parseNumber(text string) (lua.LNumber, bool) {
	text = strings.Trim(text, " \t\n\v\f\r")
	if strings.ContainsAny(text, "xX") && !strings.ContainsAny(text, "pP") {
		text += "p0" // Go wants an exponent after hexadecimal digits
	}
	f, err := strconv.ParseFloat(text, 64)
	return lua.LNumber(f), !errors.Is(err, strconv.ErrSyntax) && !strings.Contains(text, "_")
}

// asText turns a number into a string, and leaves any other value as it is.
func (vm *VM) asText(v lua.LValue) lua.LValue {
	if n, ok := v.(lua.LNumber); ok {
		return lua.LString(vm.formatNumber(n, 14))
	}
	return v
}

// asNumber turns a string that spells a number into one, and leaves any other value as it is.
func asNumber(v lua.LValue) lua.LValue {
	if text, ok := v.(lua.LString); ok {
		if n, ok := parseNumber(string(text)); ok {
			return n
		}
	}
	return v
}

func (vm *VM) mathLibrary(stock stockLibrary) members {
	library := members{"huge": lua.LNumber(math.Inf(1)), "pi": lua.LNumber(math.Pi)}
	for _, name := range []string{"abs", "ceil", "floor", "fmod", "max", "min", "pow", "sqrt"} {
		library[name] = vm.typed("n", stock(name))
	}
	return library
}

func (vm *VM) toNumber(l *lua.LState) lua.LValue {
	if base := l.Get(2); base != lua.LNil && asNumber(base) != lua.LNumber(10) {
		n, err := strconv.ParseUint(lua.LVAsString(vm.asText(l.Get(1))), int(lua.LVAsNumber(base)), 64)
		if err != nil || lua.LVAsNumber(base) < 2 {
			vm.abort("Lua tonumber with a base, on anything but digits")
		}
		return lua.LNumber(n)
	}
	if n, ok := asNumber(l.CheckAny(1)).(lua.LNumber); ok {
		return n
	}
	return lua.LNil
}

// arithmetic replaces gopher-lua's operators, which read "010" as octal and lose the sign of zero.
var arithmetic = map[string]func(a, b float64) float64{
	"+": func(a, b float64) float64 { return a + b },
	"-": func(a, b float64) float64 { return a - b },
	"*": func(a, b float64) float64 { return a * b },
	"/": func(a, b float64) float64 { return a / b },
	"%": func(a, b float64) float64 { return a - float64(math.Floor(a/b)*b) }, // the conversion forbids a fused multiply-add
	"^": math.Pow,
}

func operand(l *lua.LState, i int) float64 {
	n, ok := asNumber(l.Get(i)).(lua.LNumber)
	if !ok {
		l.RaiseError("attempt to perform arithmetic on a %s value", l.Get(i).Type())
	}
	return float64(n)
}

// asPosition converts an argument that C keeps in an int.
func (vm *VM) asPosition(v lua.LValue) lua.LValue {
	n, ok := asNumber(v).(lua.LNumber)
	if !ok {
		return v
	}
	if !(n >= math.MinInt32 && n <= math.MaxInt32) {
		vm.abort("a Lua position or count beyond 32 bits")
	}
	return lua.LNumber(math.Trunc(float64(n)))
}
