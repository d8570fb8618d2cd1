package check

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
)

// A call is a function's arguments, and the place where it gets them.
type call struct {
	pos token.Pos
	// args has the receiver too, if there is one.
	args map[int]path
}

func (w *walker) call(x *ast.CallExpr) path {
	if w.Info.Types[x.Fun].IsType() {
		return w.value(x.Args[0])
	}
	if builtin, ok := w.objectOf(x.Fun).(*types.Builtin); ok {
		return w.callBuiltin(builtin.Name(), x)
	}
	callee, args := w.value(x.Fun), w.values(x.Args...)
	if callee.root.Kind == parameter && callee.steps == "" {
		for i, arg := range args {
			w.emit(callee.root.Index, arg, w.Info.TypeOf(x.Args[i]))
		}
		w.noteCallback(callee.root.Index, Callback{})
	}
	if literal := w.literalOf(callee); literal != nil {
		return w.inline(literal, args)
	}
	f := callee.root.function
	if f == nil || callee.steps != "" {
		return w.callUnknown(x, args)
	}

	c := w.bind(callee, args, x)
	if isAPI(f) {
		return w.callAPI(f, c, x)
	}
	if isSyncFunction(f, "Lock") {
		w.guard = max(w.guard, underLock)
	}
	if isSyncFunction(f, "Do", "OnceFunc", "OnceValue", "OnceValues") {
		defer func(guard Guard) { w.guard = guard }(w.guard)
		w.guard = underOnce
	}
	summary := w.summaryOf(f)
	if summary == nil {
		return w.callLibrary(f, c, x, args)
	}
	result := w.apply(f, summary, c)
	for i, arg := range args {
		if !summary.ships(i) {
			w.callUnknownTimes(arg, x.Args[i].Pos())
		}
	}
	return result
}

// bind matches arguments with parameters. Those that are gathered in a variadic parameter's slice are left out.
func (w *walker) bind(callee path, args []path, x *ast.CallExpr) call {
	c, signature := call{x.Pos(), map[int]path{}}, callee.root.function.Signature()
	if selector, _ := w.selectionOf(x.Fun); selector != nil {
		c.pos = selector.Sel.Pos() // a chain of calls may span lines
	}
	if callee.root.receiver != nil {
		c.args[receiver] = *callee.root.receiver
	} else if signature.Recv() != nil && len(args) > 0 {
		c.args[receiver], args = args[0], args[1:]
	}
	for i, arg := range args {
		if !signature.Variadic() || i < signature.Params().Len()-1 || x.Ellipsis.IsValid() {
			c.args[i] = arg
		}
	}
	return c
}

// literalOf returns the function literal that a value is known to be, or nil.
func (w *walker) literalOf(value path) *ast.FuncLit {
	if value.steps != "" {
		return nil
	}
	v := value.root.variable
	if name, own := cutPackage(value.root.Name, w.Types); own && value.root.Kind == global {
		v, _ = w.Types.Scope().Lookup(name).(*types.Var)
	}
	defined, _ := w.definitionOf(v).(*ast.FuncLit)
	return cmp.Or(value.root.literal, defined)
}

// callUnknownTimes walks a value, if it is a function, as if it were called in a loop with arguments of its own.
func (w *walker) callUnknownTimes(value path, pos token.Pos) {
	if literal := w.literalOf(value); literal != nil {
		w.repeat(Order{}, func() { w.inline(literal, nil) })
	} else if f := value.root.function; f != nil && value.steps == "" {
		c := call{pos, map[int]path{}}
		if value.root.receiver != nil {
			c.args[receiver] = *value.root.receiver
		}
		if summary := w.summaryOf(f); summary != nil {
			w.apply(f, summary, c)
		}
	}
}

// callUnknown takes a function to read its arguments, to call those that are functions, and to replace what lies
// at the addresses that it is given.
func (w *walker) callUnknown(x *ast.CallExpr, args []path) path {
	for i, arg := range args {
		w.readAll(arg, w.siteAt(x.Args[i].Pos()))
		w.callUnknownTimes(arg, x.Args[i].Pos())
		if _, isAddress := arg.steps.without(address); isAddress && arg.root.Kind == local {
			w.store(arg.target(), w.fresh())
		}
	}
	return w.fresh()
}

// readAll notes that the function uses a value and what it refers to.
func (w *walker) readAll(value path, site Site) {
	w.read(value, site)
	w.read(w.load(value.target()), site)
}

// apply carries out the summary of f for one call, and returns the first result.
func (w *walker) apply(f *types.Func, s *Summary, c call) path {
	var written []path
	for _, e := range s.Effects {
		site := w.seenFrom(e.Site, f, c.pos, e.Owner.Kind == parameter)
		p, isPlace := w.locate(e.Memory, c)
		switch {
		case e.Write && isPlace:
			w.write(p, max(e.Guard, w.guard), site)
			written = append(written, p)
		case !e.Write:
			w.read(w.valueAt(p, "", isPlace), site)
		}
	}
	result := w.fresh()
	if s.Result != nil {
		p, isPlace := w.locate(*s.Result, c)
		result = w.valueAt(p, "", isPlace)
	}
	w.applyOrder(f, s, c, result)
	for _, place := range written {
		w.store(place, w.fresh())
		w.forgetOrder(place)
	}
	for _, callback := range s.Callbacks {
		if arg, ok := c.args[callback.Param]; ok && arg.root.Kind == parameter && arg.steps == "" {
			if callback.Reused != nil {
				callback.Reused = new(w.seenFrom(*callback.Reused, f, c.pos, false))
			}
			callback.Order = w.orderAtCall(callback.Order, f, c)
			w.noteCallback(arg.root.Index, callback)
		}
	}
	return result
}

// locate returns what a callee's memory is to its caller.
func (w *walker) locate(m Memory, c call) (_ path, isPlace bool) {
	if m.Owner.Kind != parameter {
		return w.follow(w.owned(m.Owner), m.Steps, m.Owner.Kind != broadcast)
	}
	if arg, ok := c.args[m.Owner.Index]; ok {
		return w.follow(arg, m.Steps, false)
	}
	return w.fresh(), false
}

// seenFrom returns a site in f as a finding should show it: at the call if the site is in another package, or if
// it is the caller's argument that makes it a mistake.
func (w *walker) seenFrom(site Site, f *types.Func, pos token.Pos, blameCaller bool) Site {
	if w.isLocal(site) && !blameCaller {
		return site
	}
	here := w.siteAt(pos)
	here.Where, here.Callee = cmp.Or(site.Where, here.Where), w.functionName(f)
	return here
}

func (c *checker) functionName(f *types.Func) string {
	if f.Signature().Recv() != nil || f.Pkg() == c.Types {
		return f.Name()
	}
	return f.Pkg().Name() + "." + f.Name()
}

// noteCallback records a call of a parameter, with what a callee has done with it.
func (w *walker) noteCallback(param int, inner Callback) {
	own := w.summary.callback(param)
	own.Reused = cmp.Or(own.Reused, inner.Reused)
	own.Order = own.Order.and(inner.Order)
	for _, l := range w.loops {
		if w.lastCallback > l.serial { // a loop that ends at its first call puts nothing in order
			own.Order = own.Order.and(l.order)
		}
	}
	w.lastCallback = w.fresh().root.serial
}

func (w *walker) callBuiltin(name string, x *ast.CallExpr) path {
	args, site := w.values(x.Args...), w.siteAt(x.Pos())
	switch name {
	case "append":
		return w.appendTo(args, x, site)
	case "copy", "clear", "delete":
		w.write(args[0].target().then(element), w.guard, site)
	case "len":
		if is[*types.Map](w.Info.TypeOf(x.Args[0])) {
			w.readAll(args[0], site)
		}
	case "panic":
		w.unreachable = true
	}
	return w.fresh()
}

func (w *walker) appendTo(args []path, x *ast.CallExpr, site Site) path {
	slice := args[0].whole()
	if slice != args[0] {
		w.write(slice.target().then(element), w.guard, site)
		w.forgetOrder(slice.target())
	}
	order := w.orderOf(slice).and(w.loopOrder(slice.root.serial))
	if x.Ellipsis.IsValid() {
		order = order.and(w.orderOf(args[len(args)-1]))
	}
	w.setOrder(slice, order)
	return slice
}
