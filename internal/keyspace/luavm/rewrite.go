package luavm

import (
	"errors"
	"math"
	"reflect"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// Globals that rewritten code calls. No script can spell their names.
const (
	textOperand   = "(text)"
	numberOperand = "(number)"
	lengthOperand = "(length)"
	indexOperand  = "(index)"
	valuesCall    = "(values)"
)

func (vm *VM) operators() members {
	first := func(l *lua.LState) lua.LValue { return l.Get(1) }
	operators := members{
		textOperand:   vm.typed("s", one(first)),
		numberOperand: vm.typed("n", one(first)),
		valuesCall:    vm.state.NewFunction((*lua.LState).GetTop),
		lengthOperand: vm.wrap(func(l *lua.LState) lua.LValue {
			if t, ok := first(l).(*lua.LTable); ok {
				vm.checkHoles(t)
			}
			return first(l)
		}),
		indexOperand: vm.wrap(func(l *lua.LState) lua.LValue {
			vm.checkIndex(first(l))
			return first(l)
		}),
	}
	for symbol, apply := range arithmetic {
		operators[symbol] = vm.wrap(func(l *lua.LState) lua.LValue { return lua.LNumber(apply(operand(l, 1), operand(l, 2))) })
	}
	return operators
}

// rewrite changes a script wherever gopher-lua would depart from Lua 5.1, above all in converting
// between numbers and strings. It returns the names of the variables that the script reassigns.
func rewrite(chunk []ast.Stmt) (assigned []string, err error) {
	var r rewriter
	r.walk(reflect.ValueOf(chunk))
	return r.assigned, r.err
}

type rewriter struct {
	assigned []string
	err      error
}

// walk visits children first. It reflects because the ast package has no walker.
func (r *rewriter) walk(v reflect.Value) {
	switch v.Kind() {
	case reflect.Slice:
		for i := range v.Len() {
			r.walk(v.Index(i))
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if !field.Anonymous {
				r.walk(value)
			}
		}
	case reflect.Pointer:
		r.walk(v.Elem())
	case reflect.Interface:
		r.walk(v.Elem())
		switch node := v.Interface().(type) {
		case ast.Expr:
			v.Set(reflect.ValueOf(r.expression(node)))
		case ast.Stmt:
			r.statement(node)
		}
	}
}

func (r *rewriter) expression(e ast.Expr) ast.Expr {
	switch e := e.(type) {
	case *ast.NumberExpr: // 010 is not octal
		if n, ok := constant(e); ok {
			e.Value = literal(n)
		}
	case *ast.StringConcatOpExpr:
		e.Lhs, e.Rhs = through(textOperand, e.Lhs), through(textOperand, e.Rhs)
	case *ast.ArithmeticOpExpr:
		return r.operation(e.Operator, e.Lhs, e.Rhs)
	case *ast.UnaryMinusOpExpr:
		return r.operation("*", e.Expr, &ast.NumberExpr{Value: "-1"})
	case *ast.UnaryLenOpExpr:
		e.Expr = through(lengthOperand, e.Expr)
	case *ast.TableExpr:
		for _, field := range e.Fields {
			field.Key = index(field.Key)
		}
	}
	return e
}

// operation folds constants, as Lua does, to catch a constant -0: Lua stores it in one slot with 0,
// so that either may take the other's sign.
func (r *rewriter) operation(symbol string, left, right ast.Expr) ast.Expr {
	a, leftKnown := constant(left)
	b, rightKnown := constant(right)
	n := arithmetic[symbol](a, b)
	if !leftKnown || !rightKnown || !isFinite(lua.LNumber(n)) {
		return through(symbol, left, right)
	}
	if n == 0 && math.Signbit(n) {
		r.err = errors.New("it has the constant -0")
	}
	return &ast.NumberExpr{ConstExprBase: left.(*ast.NumberExpr).ConstExprBase, Value: literal(n)}
}

func constant(e ast.Expr) (float64, bool) {
	number, ok := e.(*ast.NumberExpr)
	if !ok {
		return 0, false
	}
	n, ok := parseNumber(number.Value)
	return float64(n), ok
}

func literal(n float64) string { return strconv.FormatFloat(n, 'e', -1, 64) }

func (r *rewriter) statement(s ast.Stmt) {
	switch s := s.(type) {
	case *ast.AssignStmt:
		for _, target := range s.Lhs {
			r.assign(target)
		}
		if len(s.Lhs) > 1 { // gopher-lua would overwrite a before it reads it in a, b = b, a
			values := through(valuesCall, s.Rhs...)
			values.AdjustRet = false
			s.Rhs = []ast.Expr{values}
		}
	case *ast.FuncDefStmt:
		r.assign(s.Name.Func)
	case *ast.NumberForStmt:
		s.Init, s.Limit, s.Step = number(s.Init), number(s.Limit), number(s.Step)
	case *ast.GotoStmt, *ast.LabelStmt:
		r.err = errors.New("there is no goto in Lua 5.1")
	}
}

func (r *rewriter) assign(target ast.Expr) {
	switch target := target.(type) {
	case *ast.IdentExpr:
		r.assigned = append(r.assigned, target.Value)
	case *ast.AttrGetExpr:
		target.Key = index(target.Key)
	}
}

func number(e ast.Expr) ast.Expr {
	switch e.(type) {
	case nil, *ast.NumberExpr:
		return e
	}
	return through(numberOperand, e)
}

func index(e ast.Expr) ast.Expr {
	switch e.(type) {
	case nil, *ast.StringExpr:
		return e
	}
	return through(indexOperand, e)
}

func through(global string, operands ...ast.Expr) *ast.FuncCallExpr {
	name := &ast.IdentExpr{Value: global}
	call := &ast.FuncCallExpr{Func: name, Args: operands, AdjustRet: true}
	for _, node := range []ast.Expr{name, call} {
		node.SetLine(operands[0].Line())
		node.SetLastLine(operands[0].LastLine())
	}
	return call
}
