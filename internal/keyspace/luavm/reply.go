package luavm

import (
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/cachecheck/cachecheck/internal/resp"
)

var oneLine = strings.NewReplacer("\r", " ", "\n", " ")

func (vm *VM) stringTable(texts []string) *lua.LTable {
	t := vm.state.CreateTable(len(texts), 0)
	for _, text := range texts {
		t.Append(lua.LString(text))
	}
	return t
}

// tagged returns the table that stands for a status ("ok") or an error ("err").
func (vm *VM) tagged(tag, text string) *lua.LTable {
	t := vm.state.CreateTable(0, 1)
	t.RawSetString(tag, lua.LString(text))
	return t
}

func tagOf(v lua.LValue, tag string) (string, bool) {
	t, ok := v.(*lua.LTable)
	if !ok {
		return "", false
	}
	text, ok := t.RawGetString(tag).(lua.LString)
	return string(text), ok
}

func (vm *VM) fromReply(v resp.Value) lua.LValue {
	switch {
	case v.Null:
		return lua.LFalse
	case v.Kind == resp.Status:
		return vm.tagged("ok", v.Text)
	case v.Kind == resp.Error:
		return vm.tagged("err", v.Text)
	case v.Kind == resp.Integer:
		n, _ := parseNumber(v.Text)
		return n
	case v.Kind == resp.Bulk:
		vm.spend(len(v.Text))
		return lua.LString(v.Text)
	}
	t := vm.state.CreateTable(len(v.Items), 0)
	for _, item := range v.Items {
		t.Append(vm.fromReply(item))
	}
	return t
}

func (vm *VM) toReply(v lua.LValue, depth int) resp.Value {
	switch v := v.(type) {
	case lua.LString:
		vm.spend(len(v))
		return resp.Value{Kind: resp.Bulk, Text: string(v)}
	case lua.LNumber:
		return resp.Value{Kind: resp.Integer, Text: strconv.FormatInt(vm.truncate(v), 10)}
	case lua.LBool:
		if v {
			return resp.Value{Kind: resp.Integer, Text: "1"}
		}
	case *lua.LTable:
		return vm.tableToReply(v, depth)
	}
	return resp.Value{Kind: resp.Bulk, Null: true}
}

func (vm *VM) tableToReply(t *lua.LTable, depth int) resp.Value {
	if text, ok := tagOf(t, "err"); ok {
		return resp.Value{Kind: resp.Error, Text: oneLine.Replace(text)}
	}
	if text, ok := tagOf(t, "ok"); ok {
		return resp.Value{Kind: resp.Status, Text: oneLine.Replace(text)}
	}
	for _, tag := range []string{"double", "big_number", "verbatim_string", "map", "set"} {
		if t.RawGetString(tag) != lua.LNil {
			vm.refuse("a Lua reply of the RESP3 type %s", tag)
		}
	}
	reply := resp.Value{Kind: resp.Array}
	for i := 1; t.RawGetInt(i) != lua.LNil && vm.descend(depth); i++ {
		reply.Items = append(reply.Items, vm.toReply(t.RawGetInt(i), depth+1))
	}
	return reply
}

// descend reports whether a walk over nested tables may visit one more value.
func (vm *VM) descend(depth int) bool {
	if depth > maxDepth {
		vm.refuse("Lua tables nested over %d deep", maxDepth)
	}
	return vm.state.Context().Done() == nil
}

// truncate converts as C does, where C defines the result.
func (vm *VM) truncate(n lua.LNumber) int64 {
	if !(n >= math.MinInt64 && n < math.MaxInt64) {
		vm.refuse("a Lua number beyond 64 bits used as an integer")
	}
	return int64(n)
}

// errorReply is the reply of a script that raised an error.
func (vm *VM) errorReply(raised lua.LValue) resp.Value {
	text, ok := tagOf(raised, "err")
	if !ok {
		if !lua.LVCanConvToString(raised) {
			vm.refuse("a Lua error of type %s", raised.Type())
		}
		text = "ERR " + lua.LVAsString(raised)
	}
	return resp.Value{Kind: resp.Error, Text: oneLine.Replace(text) + " script: " + vm.script.SHA}
}
