//go:build compat && unix

package compat

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// apiFacts lists every public name with its type, much as the Go project's api folder does.
func apiFacts(t *testing.T, _ release, _ func(string) bool) []string {
	a := api{public: map[*types.TypeName]string{}}
	packages := importPackages(t, module+"/rdd", module+"/rddtest", module+"/accesslog", module+"/sketch", module+"/sqldb")
	var objects []types.Object
	for _, pkg := range packages {
		for _, name := range pkg.Scope().Names() {
			if !token.IsExported(name) {
				continue
			}
			object := pkg.Scope().Lookup(name)
			objects = append(objects, object)
			if _, isType := object.(*types.TypeName); !isType {
				continue
			}
			// A type may move to an internal package and leave an alias, so it goes by its public name.
			if named, ok := types.Unalias(object.Type()).(*types.Named); ok && (named.Obj() == object || isHidden(named.Obj())) {
				a.public[named.Obj()] = pkg.Name() + "." + name
			}
		}
	}
	for _, object := range objects {
		name := object.Pkg().Name() + "." + object.Name()
		switch object := object.(type) {
		case *types.Const:
			a.add("const %s %s = %s", name, a.spell(object.Type()), object.Val().ExactString())
		case *types.Var:
			a.add("var %s %s", name, a.spell(object.Type()))
		case *types.Func:
			a.add("func %s%s", name, a.signature(object.Signature()))
		case *types.TypeName:
			a.addType(name, types.Unalias(object.Type()))
		}
	}
	return a.facts
}

// cloudFacts lists the schemes that importing package cloud switches on. The package exports no names.
func cloudFacts(t *testing.T, r release, _ func(string) bool) []string {
	if testing.Short() {
		t.Skip("the cloud vendors' libraries take minutes to compile")
	}
	// A path without a bucket is refused before any connection is made, and differently if its scheme is unknown.
	refusal := func(program, path string) string {
		output, _ := command(t, program, "count", path).CombinedOutput()
		return strings.TrimPrefix(string(output), filepath.Base(program))
	}
	withCloud := build(t, "cloud-program-"+string(r), r.path("program"), "compat")
	var f facts
	for _, scheme := range []string{"s3", "s3a", "gs", "azblob"} {
		if refusal(withCloud, scheme+":///key") != refusal(r.program(t), scheme+":///key") {
			f.add("importing cloud switches on %s://", scheme)
		}
	}
	return f
}

func importPackages(t *testing.T, paths ...string) (packages []*types.Package) {
	list := goCommand(append([]string{"list", "-tags", "nocloud", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}, paths...)...)
	exports := map[string]string{}
	for _, line := range lines(run(t, list)) {
		path, file, _ := strings.Cut(line, " ")
		exports[path] = file
	}
	from := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for _, path := range paths {
		pkg, err := from.Import(path)
		check(t, err)
		packages = append(packages, pkg)
	}
	return packages
}

// isHidden reports whether a user's program is unable to name a type.
func isHidden(name *types.TypeName) bool {
	return name.Pkg() != nil && (!name.Exported() || strings.HasPrefix(name.Pkg().Path(), module+"/") && strings.Contains(name.Pkg().Path(), "/internal/"))
}

// api spells types without the names that are free to change: those of parameters, type parameters and hidden types.
type api struct {
	facts
	public map[*types.TypeName]string
	// own holds the type parameters of the function being spelled. Any others are its receiver's.
	own []*types.TypeParam
}

func (a *api) addType(name string, typ types.Type) {
	params := ""
	if named, ok := typ.(*types.Named); ok {
		params = a.typeParams(named.TypeParams())
	}
	if s, ok := typ.Underlying().(*types.Struct); !ok {
		a.add("type %s%s %s", name, params, a.spell(typ.Underlying()))
	} else {
		a.add("type %s%s struct", name, params)
		a.addFields(name, typ, s)
		// Small generic structs such as Pair are written without field names, so they cannot grow.
		if params != "" && !slices.ContainsFunc(slices.Collect(s.Fields()), func(f *types.Var) bool { return !f.Exported() }) {
			a.add("type %s is exactly %s", name, a.spell(s))
		}
	}
	if types.Comparable(typ) {
		a.add("type %s is comparable", name)
	}
	// A method set includes the methods that are promoted from embedded types.
	for receiver, typ := range map[string]types.Type{name: typ, "*" + name: types.NewPointer(typ)} {
		for selection := range types.NewMethodSet(typ).Methods() {
			if method := selection.Obj().(*types.Func); method.Exported() {
				a.add("method (%s) %s%s", receiver, method.Name(), a.signature(method.Signature()))
			}
		}
	}
}

func (a *api) addFields(name string, outer types.Type, s *types.Struct) {
	for field := range s.Fields() {
		if found, _, _ := types.LookupFieldOrMethod(outer, true, nil, field.Name()); field.Exported() && found == field {
			a.add("field %s.%s %s", name, field.Name(), a.spell(field.Type()))
		}
		typ := field.Type()
		if pointer, ok := typ.(*types.Pointer); ok {
			typ = pointer.Elem()
		}
		if embedded, ok := typ.Underlying().(*types.Struct); ok && field.Embedded() {
			a.addFields(name, outer, embedded)
		}
	}
}

func (a *api) typeParams(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	var params []string
	for param := range list.TypeParams() {
		params = append(params, a.spell(param)+" "+a.spell(param.Constraint()))
	}
	return "[" + strings.Join(params, ", ") + "]"
}

func (a *api) signature(s *types.Signature) string {
	if s.TypeParams().Len() > 0 {
		a.own = slices.Collect(s.TypeParams().TypeParams())
		defer func() { a.own = nil }()
	}
	params := a.tuple(s.Params())
	if s.Variadic() {
		params[len(params)-1] = "..." + strings.TrimPrefix(params[len(params)-1], "[]")
	}
	text := a.typeParams(s.TypeParams()) + "(" + strings.Join(params, ", ") + ")"
	if results := a.tuple(s.Results()); len(results) > 0 {
		text += " (" + strings.Join(results, ", ") + ")"
	}
	return text
}

func (a *api) tuple(tuple *types.Tuple) (spelled []string) {
	for v := range tuple.Variables() {
		spelled = append(spelled, a.spell(v.Type()))
	}
	return spelled
}

func (a *api) spell(typ types.Type) string {
	var parts []string
	switch typ := types.Unalias(typ).(type) {
	case *types.TypeParam:
		if slices.Contains(a.own, typ) {
			return fmt.Sprint("F", typ.Index())
		}
		return fmt.Sprint("T", typ.Index())
	case *types.Named:
		return a.spellNamed(typ)
	case *types.Pointer:
		return "*" + a.spell(typ.Elem())
	case *types.Slice:
		return "[]" + a.spell(typ.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", typ.Len(), a.spell(typ.Elem()))
	case *types.Map:
		return fmt.Sprintf("map[%s]%s", a.spell(typ.Key()), a.spell(typ.Elem()))
	case *types.Chan:
		return map[types.ChanDir]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[typ.Dir()] + a.spell(typ.Elem())
	case *types.Signature:
		return "func" + a.signature(typ)
	case *types.Struct:
		for field := range typ.Fields() {
			if field.Exported() {
				parts = append(parts, field.Name()+" "+a.spell(field.Type()))
			}
		}
		return "struct{" + strings.Join(parts, "; ") + "}"
	case *types.Union:
		for term := range typ.Terms() {
			parts = append(parts, map[bool]string{true: "~"}[term.Tilde()]+a.spell(term.Type()))
		}
		return strings.Join(parts, " | ")
	case *types.Interface:
		return a.spellInterface(typ)
	default:
		return typ.String()
	}
}

func (a *api) spellNamed(typ *types.Named) string {
	name, isPublic := a.public[typ.Obj()]
	switch {
	case isPublic:
	case isHidden(typ.Obj()):
		return a.spell(typ.Underlying())
	case typ.Obj().Pkg() == nil:
		name = typ.Obj().Name()
	default:
		name = typ.Obj().Pkg().Path() + "." + typ.Obj().Name()
	}
	var args []string
	for arg := range typ.TypeArgs().Types() {
		args = append(args, a.spell(arg))
	}
	if args != nil {
		name += "[" + strings.Join(args, ", ") + "]"
	}
	return name
}

// spellInterface gives all methods in one fact, because a new one breaks the types that implement the interface.
func (a *api) spellInterface(typ *types.Interface) string {
	var parts []string
	for embedded := range typ.EmbeddedTypes() {
		if other, ok := embedded.Underlying().(*types.Interface); !ok || !other.IsMethodSet() {
			parts = append(parts, a.spell(embedded))
		}
	}
	for method := range typ.Methods() {
		if method.Exported() {
			parts = append(parts, method.Name()+a.signature(method.Signature()))
		} else {
			parts = append(parts, "unexported")
		}
	}
	if parts == nil {
		return "any"
	}
	return "interface{" + strings.Join(slices.Compact(parts), "; ") + "}"
}
