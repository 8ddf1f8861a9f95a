package instance

import "reflect"

// afterFuncs counts the functions that context.AfterFunc will start when a context ends. It takes
// a pointer to one of package context's own types, and follows those derived from it.
func afterFuncs(ctx reflect.Value) (n int) {
	if ctx.Kind() != reflect.Pointer || ctx.Type().Elem().PkgPath() != "context" {
		return 0
	}
	if ctx.Type().Elem().Name() == "afterFuncCtx" {
		return 1
	}
	for child := range ctx.Elem().FieldByName("children").Seq() {
		n += afterFuncs(child.Elem())
	}
	return n
}
