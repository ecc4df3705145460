package graphs

import (
	"reflect"

	"github.com/gomlx/gomlx/pkg/core/graph"
)

// hideScalars empties a graph's cache of constants until the result is called. GoMLX keeps one
// cache for the whole graph, and would hand a loop's body a constant from outside it, or the reverse.
func hideScalars(g *graph.Graph) (restore func()) {
	hidden := field(reflect.ValueOf(g), "scalars")
	cache := reflect.NewAt(hidden.Type(), hidden.Addr().UnsafePointer()).Elem()
	outer := reflect.ValueOf(cache.Interface())
	cache.Set(reflect.MakeMap(cache.Type()))
	return func() { cache.Set(outer) }
}

// aliasOutput tells XLA to write an output over a parameter, and reports whether it could.
//
// XLA reuses a donated buffer only if the program carries this attribute, and GoMLX v0.27 has no
// call that sets it, so it is set by reflection. Without it every update of the weights goes to
// freshly mapped memory: the numbers are the same, but a step is slower. GoMLX's Go backend has no
// such attribute and needs none.
func aliasOutput(parameter *graph.Node, output int) bool {
	ops := field(reflect.ValueOf(parameter), "outputOps")
	if ops.Kind() != reflect.Slice || ops.Len() != 1 {
		return false
	}
	attributes := field(field(ops.Index(0), "value"), "Attributes")
	if !attributes.IsValid() || attributes.Type() != reflect.TypeFor[map[string]any]() {
		return false
	}
	*(*map[string]any)(attributes.Addr().UnsafePointer()) = map[string]any{"tf.aliasing_output": int32(output)}
	return true
}

// field follows pointers and interfaces to a struct and returns its field, or the zero Value.
func field(v reflect.Value, name string) reflect.Value {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if v.Kind() != reflect.Struct {
		return reflect.Value{}
	}
	return v.FieldByName(name)
}
