package check

import (
	"go/types"
	"slices"

	"github.com/hibana-go/hibana/internal/data/codec"
)

// underlying is like t.Underlying, but sees through a type parameter such as S ~[]E. It accepts nil.
func underlying(t types.Type) types.Type {
	if t == nil {
		return nil
	}
	if _, ok := types.Unalias(t).(*types.TypeParam); ok {
		for embedded := range t.Underlying().(*types.Interface).EmbeddedTypes() {
			if union, ok := embedded.(*types.Union); ok && union.Len() == 1 {
				return union.Term(0).Type().Underlying()
			}
		}
	}
	return t.Underlying()
}

// is reports whether the underlying type of t is a T.
func is[T types.Type](t types.Type) bool {
	_, ok := underlying(t).(T)
	return ok
}

// pointee returns what t points to, or t if it is no pointer.
func pointee(t types.Type) types.Type {
	if p, ok := underlying(t).(*types.Pointer); ok {
		return p.Elem()
	}
	return t
}

// nameOf returns the package and name of a named type, or empty strings.
func nameOf(t types.Type) (pkg, name string) {
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		return named.Obj().Pkg().Path(), named.Obj().Name()
	}
	return "", ""
}

// isNamed reports whether t is one of some named types of a package.
func isNamed(t types.Type, pkg string, names ...string) bool {
	p, name := nameOf(t)
	return p == pkg && slices.Contains(names, name)
}

// typeArguments returns those of a named type, if it has any.
func typeArguments(t types.Type) []types.Type {
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return slices.Collect(named.TypeArgs().Types())
	}
	return nil
}

// methodOf returns an exported method of t or of a pointer to it, or nil.
func methodOf(t types.Type, name string) *types.Func {
	found, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	f, _ := found.(*types.Func)
	return f
}

// hiddenFieldsOwner returns the standard package that declared the unexported fields of s, if one did.
func hiddenFieldsOwner(s *types.Struct) string {
	for f := range s.Fields() {
		if !f.Exported() && f.Name() != "_" && f.Pkg() != nil && codec.IsStandard(f.Pkg().Path()) {
			return f.Pkg().Path()
		}
	}
	return ""
}

// isTime reports whether t is time.Time, or a type that is defined as it.
func isTime(t types.Type) bool {
	s, ok := underlying(t).(*types.Struct)
	return ok && hiddenFieldsOwner(s) == "time" && s.Field(0).Name() == "wall"
}

// isValueType reports whether t is a library's struct whose pointers lead to nothing that ever changes.
func isValueType(t types.Type) bool {
	s, ok := underlying(t).(*types.Struct)
	return ok && (isTime(t) || hiddenFieldsOwner(s) == "net/netip")
}

// isSequence reports whether t has the form of iter.Seq or iter.Seq2.
func isSequence(t types.Type) bool {
	s, ok := underlying(t).(*types.Signature)
	return ok && s.Params().Len() == 1 && s.Results().Len() == 0 && is[*types.Signature](s.Params().At(0).Type())
}
