package check

import (
	"go/ast"
	"go/token"
	"go/types"
)

func (w *walker) values(list ...ast.Expr) (values []path) {
	for _, x := range list {
		values = append(values, w.value(x))
	}
	return values
}

// value evaluates x, which may be nil. Of several results it returns the first.
func (w *walker) value(x ast.Expr) path {
	if x == nil || w.Info.Types[x].IsType() || w.Info.Types[x].Value != nil {
		return w.fresh()
	}
	value, t := w.evaluate(x), w.Info.TypeOf(x)
	if !is[*types.Struct](t) { // of a struct, only the fields that are used count
		w.read(value, w.siteAt(x.Pos()))
	}
	if is[*types.Basic](t) {
		return w.fresh()
	}
	return value
}

func (w *walker) evaluate(x ast.Expr) path {
	if f := w.functionOf(x); f != nil {
		return w.namedFunction(f, x)
	}
	switch x := x.(type) {
	case *ast.Ident:
		return w.load(w.place(x))
	case *ast.ParenExpr:
		return w.value(x.X)
	case *ast.TypeAssertExpr:
		return w.value(x.X)
	case *ast.SelectorExpr:
		selection := w.Info.Selections[x]
		if selection == nil {
			return w.load(w.place(x.Sel))
		}
		way, _ := wayThrough(w.Info.TypeOf(x.X), selection.Index())
		return w.valueAt(w.value(x.X), way, false)
	case *ast.IndexExpr:
		return w.elementOf(w.values(x.X, x.Index)[0], w.Info.TypeOf(x.X))
	case *ast.StarExpr:
		return w.load(w.value(x.X).target())
	case *ast.SliceExpr:
		return w.slice(x)
	case *ast.UnaryExpr:
		if x.Op == token.AND {
			return w.place(x.X).then(address)
		}
		w.value(x.X)
	case *ast.BinaryExpr:
		w.values(x.X, x.Y)
	case *ast.CompositeLit:
		return w.composite(x)
	case *ast.FuncLit:
		f := w.fresh()
		f.root.literal = x
		return f
	case *ast.CallExpr:
		return w.call(x)
	}
	return w.fresh()
}

func (w *walker) valueAt(from path, way steps, isPlace bool) path {
	p, isPlace := w.follow(from, way, isPlace)
	if isPlace {
		return w.load(p)
	}
	return p
}

// place returns where x lies. Anything that is not a variable, or within one, gets a place of its own.
func (w *walker) place(x ast.Expr) path {
	switch x := ast.Unparen(x).(type) {
	case *ast.Ident:
		if v := w.variableOf(x); v != nil {
			return w.placeOfVariable(v)
		}
		return w.fresh()
	case *ast.SelectorExpr:
		selection := w.Info.Selections[x]
		if selection == nil {
			return w.place(x.Sel)
		}
		way, _ := wayThrough(w.Info.TypeOf(x.X), selection.Index())
		place, _ := w.follow(w.place(x.X), way, true)
		return place
	case *ast.IndexExpr:
		w.value(x.Index)
		if is[*types.Array](w.Info.TypeOf(x.X)) {
			return w.place(x.X).then(element)
		}
		return w.value(x.X).target().then(element)
	case *ast.StarExpr:
		return w.value(x.X).target()
	}
	temporary := w.fresh()
	w.store(temporary, w.value(x))
	return temporary
}

func (w *walker) placeOfVariable(v *types.Var) path {
	switch {
	case w.variables[v] != nil:
		return path{root: w.variables[v]}
	case w.isGlobal(v):
		return w.owned(globalOwner(v))
	}
	return w.owned(Owner{Kind: captured, Name: v.Name(), variable: v})
}

func globalOwner(v *types.Var) Owner {
	return Owner{Kind: global, Name: v.Pkg().Path() + "." + v.Name()}
}

// owned returns the one root of an owner.
func (w *walker) owned(o Owner) path {
	if w.owners[o] == nil {
		w.owners[o] = &root{Owner: o}
	}
	return path{root: w.owners[o]}
}

// wayThrough returns the steps from a value of type t through the fields with some indexes, and the type at their end.
func wayThrough(t types.Type, indexes []int) (way steps, _ types.Type) {
	for _, i := range indexes {
		if is[*types.Pointer](t) {
			way, t = way+indirect, pointee(t)
		}
		s, ok := underlying(t).(*types.Struct)
		if !ok {
			break
		}
		way, t = way+fieldStep(s.Field(i).Name()), s.Field(i).Type()
	}
	return way, t
}

// elementOf returns any element of a collection or a sequence of type t.
func (w *walker) elementOf(collection path, t types.Type) path {
	switch underlying(t).(type) {
	case *types.Array:
		return collection.field(element)
	case *types.Slice, *types.Map, *types.Pointer, *types.Signature:
		return w.load(collection.target().then(element))
	}
	return w.fresh()
}

func (w *walker) slice(x *ast.SliceExpr) path {
	w.values(x.Low, x.High, x.Max)
	var s path
	if is[*types.Array](w.Info.TypeOf(x.X)) {
		s = w.place(x.X).then(address)
	} else {
		s = w.value(x.X)
	}
	switch {
	case x.Slice3: // append then copies
		return w.fresh()
	case x.Low != nil && !w.isZero(x.Low):
		return s.sliced(part)
	case x.High != nil:
		return s.sliced(shortened)
	}
	return s
}

func (w *walker) isZero(x ast.Expr) bool {
	constant := w.Info.Types[x].Value
	return constant != nil && constant.String() == "0"
}

func (w *walker) composite(x *ast.CompositeLit) path {
	value := w.fresh()
	s, isStruct := underlying(w.Info.TypeOf(x)).(*types.Struct)
	for i, e := range x.Elts {
		if isStruct {
			field, given := w.fieldOf(s, i, e)
			value = w.replaced(value, fieldStep(field.Name()), w.value(given))
		} else if pair, ok := e.(*ast.KeyValueExpr); ok {
			w.values(pair.Key, pair.Value)
		} else {
			w.value(e)
		}
	}
	return value
}

// namedFunction returns the value of x, which names f. A method value gets its receiver.
func (w *walker) namedFunction(f *types.Func, x ast.Expr) path {
	value := w.fresh()
	value.root.function = f
	selector, selection := w.selectionOf(x)
	if selection == nil || selection.Kind() != types.MethodVal {
		return value
	}
	way, t := wayThrough(w.Info.TypeOf(selector.X), selection.Index()[:len(selection.Index())-1])
	switch has, wants := is[*types.Pointer](t), is[*types.Pointer](f.Signature().Recv().Type()); {
	case wants && !has:
		value.root.receiver = new(w.valueAt(w.place(selector.X), way+address, true))
	case has && !wants:
		value.root.receiver = new(w.valueAt(w.value(selector.X), way+indirect, false))
	default:
		value.root.receiver = new(w.valueAt(w.value(selector.X), way, false))
	}
	return value
}

// selectionOf returns the field or method that x selects, if it does.
func (c *checker) selectionOf(x ast.Expr) (*ast.SelectorExpr, *types.Selection) {
	selector, _ := withoutTypeArguments(x).(*ast.SelectorExpr)
	return selector, c.Info.Selections[selector]
}
