package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"github.com/hibana-go/hibana/internal/format"
)

var tagKeys = map[string]format.TagKey{
	"CSV": format.CSVTag, "JSONLines": format.JSONTag, "Parquet": format.ParquetTag,
	"SaveAsCSV": format.CSVTag, "SaveAsJSONLines": format.JSONTag, "SaveAsParquet": format.ParquetTag,
}

// checkFields reports what [format.WarnOfType] will warn of when a call reads or saves files.
func (c *checker) checkFields(x *ast.CallExpr) {
	f := c.functionOf(x.Fun)
	selector, selection := c.selectionOf(x.Fun)
	if !isAPI(f) || tagKeys[f.Name()] == "" || selection == nil {
		return
	}
	dataset := c.Info.TypeOf(x)
	if !isDriverType(dataset) {
		dataset = pointee(selection.Recv())
	}
	table := table{c, f.Name(), selector.Sel.Pos(), tagKeys[f.Name()], map[types.Type]bool{}}
	for _, record := range typeArguments(dataset) {
		table.check(record)
	}
}

// table is one call that reads or saves files.
type table struct {
	*checker
	operation string
	pos       token.Pos
	key       format.TagKey
	seen      map[types.Type]bool
}

func (t table) check(record types.Type) {
	record = innermost(record)
	if t.seen[record] || !isGroup(record) || isNamed(record, rddPath, "Row") || t.key == format.JSONTag && isJSON(record) {
		return
	}
	t.seen[record] = true
	s := record.Underlying().(*types.Struct)
	for i := range s.NumFields() {
		f, text := s.Field(i), reflect.StructTag(s.Tag(i))
		switch {
		case text.Get(string(t.key)) == "-" || !holdsData(f):
		case !f.Exported() && (!f.Embedded() || !isGroup(innermost(f.Type()))):
			t.report(Fields, t.placeOf(f), "the field %s of %s is unexported, so %s (%s) neither reads nor saves it; "+
				"start its name with a capital, or give it the tag `%s:\"-\"`", f.Name(), t.typeName(record), t.operation, t.where(t.pos), t.key)
		default:
			_, tag := format.ParseTag(reflect.StructField{Tag: text, Type: standIn(innermost(f.Type()))}, t.key)
			for _, ignored := range tag.Ignored() {
				t.report(Fields, t.placeOf(f), "in the %s tag of the field %s of %s, the option %s", t.key, f.Name(), t.typeName(record), ignored)
			}
			if !tag.JSON {
				t.check(f.Type())
			}
		}
	}
}

// placeOf returns the declaration of a field if it is in the files that are being checked, and else the call.
func (t table) placeOf(f *types.Var) token.Pos {
	inFile := func(file *ast.File) bool { return file.FileStart <= f.Pos() && f.Pos() <= file.FileEnd }
	if f.Pkg() == t.Types && slices.ContainsFunc(t.Files, inFile) {
		return f.Pos()
	}
	return t.pos
}

// standIn returns a type for which tags have the same options as for t.
func standIn(t types.Type) reflect.Type {
	_, isParameter := types.Unalias(t).(*types.TypeParam)
	basic, isBasic := t.Underlying().(*types.Basic)
	switch {
	case isNamed(t, "time", "Time") || isParameter:
		return format.TimeType
	case isText(t) || isBasic && basic.Info()&types.IsOrdered != 0:
		return reflect.TypeFor[string]()
	}
	return reflect.TypeFor[bool]()
}

// innermost returns the type of the values that t holds, within any pointers, Optionals and collections.
func innermost(t types.Type) types.Type {
	for seen := map[types.Type]bool{}; !seen[t] && !isText(t); {
		seen[t] = true
		if isOptional(t) {
			t = t.Underlying().(*types.Struct).Field(0).Type()
		} else if holder, ok := t.Underlying().(interface{ Elem() types.Type }); ok && !isBytes(t) {
			t = holder.Elem()
		}
	}
	return t
}

func isBytes(t types.Type) bool {
	return types.Identical(t.Underlying(), types.NewSlice(types.Typ[types.Byte]))
}

func isOptional(t types.Type) bool {
	pkg, _ := nameOf(t)
	s, ok := t.Underlying().(*types.Struct)
	return ok && (isNamed(t, rddPath, "Optional") || pkg == "database/sql" && s.NumFields() == 2)
}

func isGroup(t types.Type) bool {
	_, isStruct := t.Underlying().(*types.Struct)
	return isStruct && !isText(t)
}

func isText(t types.Type) bool { return hasMethod(t, "MarshalText", "UnmarshalText") }

func isJSON(t types.Type) bool {
	return hasMethod(t, "MarshalJSON", "UnmarshalJSON", "MarshalJSONTo", "UnmarshalJSONFrom")
}

// hasMethod reports whether t, which is no pointer, has any of some methods.
func hasMethod(t types.Type, names ...string) bool {
	return !is[*types.Pointer](t) && slices.ContainsFunc(names, func(name string) bool { return methodOf(t, name) != nil })
}
