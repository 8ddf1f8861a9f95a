package luavm

import (
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"reflect"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

// Script is a compiled script.
type Script struct {
	SHA   string
	Err   error // why it cannot run, if it cannot
	proto *lua.FunctionProto
}

const chunkName = "user_script"

// Globals that compiled code calls. No script can spell their names.
const (
	textOperand   = "(text)"
	numberOperand = "(number)"
)

// Compile compiles a script.
func Compile(body string) *Script {
	s := &Script{SHA: sha1Hex(body)}
	if strings.HasPrefix(body, "#!") {
		s.Err = errors.New("a Lua script with #! flags")
		return s
	}
	chunk, err := parse.Parse(strings.NewReader(body), chunkName)
	if err == nil {
		rewrite(reflect.ValueOf(chunk))
		s.proto, err = lua.Compile(chunk, chunkName)
	}
	if err != nil {
		s.Err = fmt.Errorf("a Lua script that does not compile (%s)", strings.Join(strings.Fields(err.Error()), " "))
	}
	return s
}

func sha1Hex(text string) string {
	sum := sha1.Sum([]byte(text))
	return hex.EncodeToString(sum[:])
}

// rewrite routes the conversions between numbers and strings that operators make through our own
// functions, since gopher-lua makes them by Go's rules. Its ast package has no walker.
func rewrite(v reflect.Value) {
	switch v.Kind() {
	case reflect.Slice:
		for i := range v.Len() {
			rewrite(v.Index(i))
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if !field.Anonymous {
				rewrite(value)
			}
		}
	case reflect.Interface:
		rewrite(v.Elem())
	case reflect.Pointer:
		rewrite(v.Elem())
		switch node := v.Interface().(type) {
		case *ast.StringConcatOpExpr:
			node.Lhs, node.Rhs = through(textOperand, node.Lhs), through(textOperand, node.Rhs)
		case *ast.ArithmeticOpExpr:
			node.Lhs, node.Rhs = through(numberOperand, node.Lhs), through(numberOperand, node.Rhs)
		case *ast.UnaryMinusOpExpr:
			node.Expr = through(numberOperand, node.Expr)
		}
	}
}

func through(global string, operand ast.Expr) ast.Expr {
	name := &ast.IdentExpr{Value: global}
	call := &ast.FuncCallExpr{Func: name, Args: []ast.Expr{operand}, AdjustRet: true}
	for _, node := range []ast.Expr{name, call} {
		node.SetLine(operand.Line())
		node.SetLastLine(operand.LastLine())
	}
	return call
}
