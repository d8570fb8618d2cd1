package check

import (
	"go/ast"
	"go/types"
)

// The operations that compare by content, by what they compare.
var (
	comparesKeys = words(`ReduceByKey FoldByKey AggregateByKey CombineByKey TopPerKey GroupByKey MapGroups CoGroup Join LeftOuterJoin
		RightOuterJoin FullOuterJoin SubtractByKey PartitionBy SortByKey RepartitionAndSortWithinPartitions CountByKey Lookup SampleByKey`)
	comparesRecords = words("Distinct Intersection Subtract Top TakeOrdered Min Max TopByValue CountApproxDistinct CountApproxDistinctByKey")
	comparesResults = words("GroupBy CountBy SortBy SortValuesBy")
)

// checkKeys reports an operation whose keys the first action will refuse.
func (c *checker) checkKeys(x *ast.CallExpr) {
	f := c.functionOf(x.Fun)
	if !isAPI(f) {
		return
	}
	pos, records := x.Pos(), []types.Type(nil)
	if selector, selection := c.selectionOf(x.Fun); selection != nil {
		pos, records = selector.Sel.Pos(), typeArguments(pointee(selection.Recv()))
	}
	var keys []types.Type
	switch name := f.Name(); {
	case comparesRecords[name], name == "TopPerKey" && len(x.Args) == 1:
		keys = records
	case comparesKeys[name] && len(records) > 0:
		keys = records[:1]
	case comparesResults[name]:
		for _, arg := range x.Args {
			if key, ok := underlying(c.Info.TypeOf(arg)).(*types.Signature); ok && key.Results().Len() == 1 {
				keys = append(keys, key.Results().At(0).Type())
			}
		}
	}
	for _, key := range keys {
		if fault := keyFault(key, "", map[types.Type]bool{}); fault != "" {
			c.report(Keys, pos, "%s compares values of type %s by content, so the first action will fail: %s", f.Name(), c.typeName(key), fault)
		}
	}
}

// keyFault says why a type cannot be a key, as package codec will, or returns "".
func keyFault(t types.Type, fields string, seen map[types.Type]bool) string {
	if _, isParameter := types.Unalias(t).(*types.TypeParam); isParameter || seen[t] {
		return ""
	}
	seen[t] = true
	subject := "it is "
	if fields != "" {
		subject = "key" + fields + " is "
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return ""
	case *types.Array:
		return keyFault(u.Elem(), fields+"[…]", seen)
	case *types.Slice:
		return keyFault(u.Elem(), fields+"[…]", seen)
	case *types.Pointer:
		return subject + "a pointer; use the value that it points to"
	case *types.Interface:
		return subject + "an interface; use a concrete type"
	case *types.Struct:
		switch {
		case isValueType(t):
			return ""
		case hiddenFieldsOwner(u) != "":
			return subject + "a library type with hidden fields; use a string or number made from it"
		}
		for f := range u.Fields() {
			if fault := keyFault(f.Type(), fields+"."+f.Name(), seen); fault != "" && holdsData(f) {
				return fault
			}
		}
		return ""
	}
	return subject + "a map, a channel or a function, which has no order; use a string or a struct made from it"
}

// holdsData reports whether a field is part of its struct's value.
func holdsData(f *types.Var) bool {
	switch u := f.Type().Underlying().(type) {
	case *types.Array:
		return f.Name() != "_" && u.Len() > 0
	case *types.Struct:
		return f.Name() != "_" && u.NumFields() > 0
	}
	return f.Name() != "_"
}
