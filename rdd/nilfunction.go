package rdd

import (
	"errors"
	"reflect"
	"slices"

	"github.com/hibana-go/hibana/internal/engine/operator"
)

var errNilFunction = errors.New("a function argument is nil")

// checkFunctions refuses an operator, or a typed half of one, that holds a nil function in a field not tagged optional.
// The mistake is then reported with the line that made it, and not as a panic in some task.
func checkFunctions(op any) error {
	if holdsNilFunction(reflect.ValueOf(op)) {
		return errNilFunction
	}
	return nil
}

// ownPackages are those whose structs are looked into. A user's own, such as a [Source], may hold what it likes.
var ownPackages = []string{reflect.TypeFor[loop]().PkgPath(), reflect.TypeFor[operator.Keyed]().PkgPath()}

func holdsNilFunction(op reflect.Value) bool {
	v := reflect.Indirect(op)
	if v.Kind() == reflect.Func && v.Type().Name() == "" { // a named one may be a user's Source or Partitioner
		return v.IsNil()
	}
	if v.Kind() != reflect.Struct || !slices.Contains(ownPackages, v.Type().PkgPath()) {
		return false
	}
	for i := range v.NumField() {
		f := v.Field(i)
		if f.Kind() == reflect.Func && f.IsNil() && v.Type().Field(i).Tag.Get("rdd") != "optional" ||
			f.Kind() == reflect.Interface && holdsNilFunction(f.Elem()) {
			return true
		}
	}
	return false
}
