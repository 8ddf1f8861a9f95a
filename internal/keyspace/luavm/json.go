package luavm

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"
)

func (vm *VM) jsonLibrary() members {
	return members{
		"null":   vm.null,
		"encode": vm.wrap(func(l *lua.LState) lua.LValue { return lua.LString(vm.encode(onlyArgument(l), 0)) }),
		"decode": vm.typed("s", one(func(l *lua.LState) lua.LValue {
			onlyArgument(l)
			return vm.decode(l.CheckString(1))
		})),
	}
}

// lenient matches text that may not be JSON and yet suit cjson: numbers as C spells them, and
// control characters.
var lenient = regexp.MustCompile(`(?i)(^|[\[,:])\s*(\+|-\.|-?(inf|nan|0[0-9x]|\d+\.(\D|$)))|[\x00-\x1f]`)

func (vm *VM) decode(text string) lua.LValue {
	if !json.Valid([]byte(text)) {
		if lenient.MatchString(text) {
			vm.abort("Lua cjson.decode of text that is nearly JSON")
		}
		vm.state.RaiseError("Expected value but found invalid token")
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return vm.decodeValue(decoder, 0)
}

// decodeValue reads the next value of valid JSON.
func (vm *VM) decodeValue(d *json.Decoder, depth int) lua.LValue {
	token, _ := d.Token()
	switch token := token.(type) {
	case bool:
		return lua.LBool(token)
	case json.Number:
		return asNumber(lua.LString(token))
	case string:
		if strings.ContainsRune(token, utf8.RuneError) {
			vm.abort("Lua cjson.decode of text that is not UTF-8")
		}
		return lua.LString(token)
	case json.Delim:
		t := vm.state.CreateTable(0, 0)
		for d.More() && vm.descend(depth) {
			if token == '[' {
				t.Append(vm.decodeValue(d, depth+1))
			} else {
				t.RawSet(vm.decodeValue(d, depth+1), vm.decodeValue(d, depth+1))
			}
		}
		_, _ = d.Token() // the closing bracket
		return t
	}
	return vm.null
}

// jsonEscapes are cjson's, which differ from encoding/json's and leave bytes above 127 alone.
var jsonEscapes = func() *strings.Replacer {
	pairs := []string{`"`, `\"`, `\`, `\\`, "/", `\/`, "\b", `\b`, "\t", `\t`, "\n", `\n`, "\f", `\f`, "\r", `\r`, "\x7f", `\u007f`}
	for c := range ' ' {
		pairs = append(pairs, string(c), fmt.Sprintf(`\u%04x`, c))
	}
	return strings.NewReplacer(pairs...)
}()

func (vm *VM) encode(v lua.LValue, depth int) string {
	if !vm.descend(depth) {
		return ""
	}
	switch v := v.(type) {
	case lua.LString:
		vm.spend(len(v))
		return `"` + jsonEscapes.Replace(string(v)) + `"`
	case lua.LBool:
		return v.String()
	case lua.LNumber:
		if isFinite(v) {
			return vm.formatNumber(v, 14)
		}
	case *lua.LTable:
		return vm.encodeTable(v, depth)
	}
	if v != lua.LNil && v != vm.null {
		vm.state.RaiseError("Cannot serialise %s", v.Type())
	}
	return "null"
}

// encodeTable sorts an object's fields, whose order Lua leaves undefined.
func (vm *VM) encodeTable(t *lua.LTable, depth int) string {
	vm.checkHoles(t)
	fields := map[string]lua.LValue{}
	for key, value := t.Next(lua.LNil); key != lua.LNil; key, value = t.Next(key) {
		name, ok := vm.asText(key).(lua.LString)
		if !ok {
			vm.state.RaiseError("Cannot serialise %s: table key must be a number or string", key.Type())
		}
		if _, repeated := fields[string(name)]; repeated || key.Type() == lua.LTNumber && lua.LVAsNumber(key) > lua.LNumber(t.Len()) {
			vm.abort("Lua cjson.encode of a sparse table")
		}
		fields[string(name)] = value
	}
	var parts []string
	if len(fields) > 0 && len(fields) == t.Len() {
		for i := range t.Len() {
			parts = append(parts, vm.encode(t.RawGetInt(i+1), depth+1))
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		parts = append(parts, vm.encode(lua.LString(name), depth)+":"+vm.encode(fields[name], depth+1))
	}
	return "{" + strings.Join(parts, ",") + "}"
}
