package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A walker follows one function's statements in order, and notes their effects in its summary.
type walker struct {
	*checker
	state
	summary *Summary

	serial    int
	variables map[*types.Var]*root
	owners    map[Owner]*root
	recorded  map[effectKey]bool
	// orders has the slices, sequences and RDDs whose order is known to depend on something.
	orders map[path]Order

	guard Guard
	// frames has the function itself, and then the literals that are being walked as a part of it.
	frames []*frame
	// loops has the loops, switches and selects around the current statement, and depth counts the loops.
	loops []*loop
	depth int
}

// frame is one call of a function.
type frame struct {
	literal   *ast.FuncLit
	signature *types.Signature
	// returns has the state at each return, and results the first result there unless that is nil.
	returns []state
	results []path
}

// loop is a statement that break can leave.
type loop struct {
	repeats           bool
	breaks, continues []state
	// order is that of the iterations, and serial the walker's when they began.
	order  Order
	serial int
}

// These limits keep the time for a function in proportion to its size.
const (
	maxRepeatedDepth = 3 // of the loops whose bodies are walked twice
	maxFrames        = 5
)

func (c *checker) walk(signature *types.Signature, body *ast.BlockStmt) *Summary {
	w := &walker{
		checker: c, state: state{cells: map[path]path{}, emitted: map[path]int{}}, summary: new(Summary),
		variables: map[*types.Var]*root{}, owners: map[Owner]*root{}, recorded: map[effectKey]bool{}, orders: map[path]Order{},
	}
	parameterValue := func(i int, v *types.Var) path {
		w.inJob = w.inJob || isDriverType(v.Type())
		return w.owned(Owner{Kind: parameter, Index: i, Name: v.Name()})
	}
	if v := signature.Recv(); v != nil {
		w.declare(v, parameterValue(receiver, v))
	}
	var args []path
	for i := range signature.Params().Len() {
		args = append(args, parameterValue(i, signature.Params().At(i)))
	}
	result := w.enter(&frame{signature: signature}, body, args)
	if result.root.Kind != local {
		w.summary.Result = &Memory{result.root.Owner, result.steps}
	}
	return w.summary
}

// enter walks a function's body, and returns its first result.
func (w *walker) enter(f *frame, body *ast.BlockStmt, args []path) path {
	for i := range f.signature.Params().Len() {
		if i < len(args) {
			w.declare(f.signature.Params().At(i), args[i])
		} else {
			w.declare(f.signature.Params().At(i), w.fresh())
		}
	}
	for v := range f.signature.Results().Variables() {
		w.declare(v, w.fresh())
	}
	guard := w.guard
	w.frames = append(w.frames, f)
	w.statements(body.List)
	w.frames, w.guard = w.frames[:len(w.frames)-1], guard
	w.join(append(f.returns, w.state)...)

	if len(f.results) == 0 {
		return w.fresh()
	}
	result := f.results[0]
	for _, other := range f.results[1:] {
		result = w.either(result, other)
	}
	return result
}

// inline walks a function literal as a part of the function that calls it, so that they share their variables.
func (w *walker) inline(literal *ast.FuncLit, args []path) path {
	signature, ok := w.Info.TypeOf(literal).(*types.Signature)
	if !ok || len(w.frames) == maxFrames || slices.ContainsFunc(w.frames, func(f *frame) bool { return f.literal == literal }) {
		return w.fresh()
	}
	if signature.Variadic() {
		args = args[:min(len(args), signature.Params().Len()-1)]
	}
	return w.enter(&frame{literal: literal, signature: signature}, literal.Body, args)
}

// declare makes a new variable, as each run of a declaration does.
func (w *walker) declare(v *types.Var, value path) {
	variable := w.fresh()
	w.variables[v] = variable.root
	w.store(variable, value)
}

func (w *walker) statements(list []ast.Stmt) {
	for _, s := range list {
		w.statement(s)
	}
}

func (w *walker) statement(s ast.Stmt) {
	switch s := s.(type) {
	case *ast.BlockStmt:
		w.statements(s.List)
	case *ast.LabeledStmt:
		w.unreachable = false
		w.statement(s.Stmt)
	case *ast.ExprStmt:
		w.value(s.X)
	case *ast.GoStmt:
		w.value(s.Call)
	case *ast.DeferStmt:
		w.value(s.Call)
	case *ast.SendStmt:
		w.values(s.Chan, s.Value)
	case *ast.IncDecStmt:
		w.assign(s.X, w.fresh())
	case *ast.AssignStmt:
		w.assignment(s)
	case *ast.DeclStmt:
		w.declaration(s.Decl.(*ast.GenDecl))
	case *ast.ReturnStmt:
		w.returns(s)
	case *ast.BranchStmt:
		w.jump(s)
	case *ast.IfStmt:
		w.branch(s)
	case *ast.SwitchStmt:
		w.statement(s.Init)
		w.clauses(s.Body, w.value(s.Tag))
	case *ast.TypeSwitchStmt:
		w.statement(s.Init)
		if a, ok := s.Assign.(*ast.AssignStmt); ok {
			w.clauses(s.Body, w.value(a.Rhs[0]))
		} else {
			w.clauses(s.Body, w.value(s.Assign.(*ast.ExprStmt).X))
		}
	case *ast.SelectStmt:
		w.clauses(s.Body, w.fresh())
	case *ast.ForStmt:
		w.forLoop(s)
	case *ast.RangeStmt:
		w.rangeLoop(s)
	}
}

func (w *walker) branch(s *ast.IfStmt) {
	w.statement(s.Init)
	w.value(s.Cond)
	before := w.clone()
	w.statement(s.Body)
	then := w.state
	w.state = before
	w.statement(s.Else)

	// Code that replaces a value only if it is nil means to go on with the one that it has.
	if test, ok := s.Cond.(*ast.BinaryExpr); ok && test.Op == token.EQL && w.Info.Types[test.Y].IsNil() && s.Else == nil && w.variableOf(test.X) != nil {
		place := w.place(test.X)
		defer w.store(place, w.load(place))
	}
	w.join(then, w.state)
}

func (w *walker) assignment(s *ast.AssignStmt) {
	values := w.values(s.Rhs...)
	for i, target := range s.Lhs {
		if i < len(values) && (s.Tok == token.ASSIGN || s.Tok == token.DEFINE) {
			w.assign(target, values[i])
		} else {
			w.assign(target, w.fresh())
		}
	}
}

func (w *walker) declaration(d *ast.GenDecl) {
	if d.Tok != token.VAR {
		return
	}
	for _, spec := range d.Specs {
		spec := spec.(*ast.ValueSpec)
		values := w.values(spec.Values...)
		for i, name := range spec.Names {
			if i >= len(values) {
				values = append(values, w.fresh())
			}
			w.assign(name, values[i])
		}
	}
}

// assign gives a value to a target, which may be nil, blank, or a variable that is being declared.
func (w *walker) assign(target ast.Expr, value path) {
	if name, ok := target.(*ast.Ident); ok {
		if v, declared := w.Info.Defs[name].(*types.Var); declared {
			w.declare(v, value)
			return
		}
	}
	if target != nil {
		place, guard := w.place(target), w.guard
		if guard == underLock && cannotTravel(w.Info.TypeOf(target)) { // a process opens its own connection
			guard = underOnce
		}
		w.write(place, guard, w.siteAt(target.Pos()))
		w.store(place, value)
	}
}

func (w *walker) returns(s *ast.ReturnStmt) {
	f, values := w.frames[len(w.frames)-1], w.values(s.Results...)
	if results := f.signature.Results(); len(values) == 0 && results.Len() > 0 {
		values = append(values, w.load(path{root: w.variables[results.At(0)]}))
	}
	if len(values) > 0 && (len(s.Results) == 0 || !w.Info.Types[s.Results[0]].IsNil()) {
		f.results = append(f.results, values[0])
		if len(w.frames) == 1 {
			w.noteResult(f.signature.Results().At(0).Type(), values[0], s.Results)
		}
	}
	f.returns = append(f.returns, w.clone())
	w.unreachable = true
}

// noteResult adds to the summary what one return gives as the first result.
func (w *walker) noteResult(t types.Type, value path, results []ast.Expr) {
	s := w.summary
	s.ResultOrder = s.ResultOrder.and(w.orderOf(value))
	if !is[*types.Signature](t) || len(results) == 0 {
		return
	}
	if closure := w.resolve(results[0]); closure != nil && s.Closure == nil {
		s.Closure = closure
	}
	if literal, ok := ast.Unparen(results[0]).(*ast.FuncLit); ok {
		s.Wraps = append(s.Wraps, w.functionsUsed(literal, w.frames[0].signature)...)
	}
	if isSequence(t) { // whoever asks for a sequence runs it
		w.callUnknownTimes(value, results[0].Pos())
		if s.Closure != nil {
			for _, yield := range s.Closure.Callbacks {
				s.ResultOrder = s.ResultOrder.and(Order{MapRange: yield.Order.MapRange})
			}
		}
	}
}

// jump follows a plain break or continue. The state at any other jump is forgotten.
func (w *walker) jump(s *ast.BranchStmt) {
	for _, l := range slices.Backward(w.loops) {
		if s.Label == nil && s.Tok == token.BREAK {
			l.breaks = append(l.breaks, w.clone())
			break
		}
		if s.Label == nil && s.Tok == token.CONTINUE && l.repeats {
			l.continues = append(l.continues, w.clone())
			break
		}
	}
	w.unreachable = true
}

// clauses walks the body of a switch or a select. A type switch gives its variable the subject.
func (w *walker) clauses(body *ast.BlockStmt, subject path) {
	l, before, hasDefault := new(loop), w.state, false
	w.loops = append(w.loops, l)
	for _, clause := range body.List {
		w.state = before.clone()
		if v, ok := w.Info.Implicits[clause].(*types.Var); ok {
			w.declare(v, subject)
		}
		switch clause := clause.(type) {
		case *ast.CaseClause:
			hasDefault = hasDefault || clause.List == nil
			w.values(clause.List...)
			w.statements(clause.Body)
		case *ast.CommClause:
			hasDefault = true
			w.statement(clause.Comm)
			w.statements(clause.Body)
		}
		l.breaks = append(l.breaks, w.state)
	}
	w.loops = w.loops[:len(w.loops)-1]
	if !hasDefault {
		l.breaks = append(l.breaks, before)
	}
	w.join(l.breaks...)
}

// repeat walks a loop's body twice, so that the second time sees what the first has left.
func (w *walker) repeat(order Order, body func()) {
	l := &loop{repeats: true, breaks: []state{w.clone()}, order: order, serial: w.serial}
	w.loops = append(w.loops, l)
	w.depth++
	for round := 0; round == 0 || round == 1 && w.depth <= maxRepeatedDepth; round++ {
		body()
		w.join(append(l.continues, w.state)...)
		l.continues = nil
	}
	w.depth--
	w.loops = w.loops[:len(w.loops)-1]
	w.join(append(l.breaks, w.state)...)
}

func (w *walker) forLoop(s *ast.ForStmt) {
	w.statement(s.Init)
	begun := false
	w.repeat(Order{}, func() {
		if begun {
			w.renewVariables(s.Init)
			w.statement(s.Post)
		}
		begun = true
		w.value(s.Cond)
		w.statement(s.Body)
	})
}

// renewVariables makes the copies of a loop's variables that each iteration has.
func (w *walker) renewVariables(init ast.Stmt) {
	if a, ok := init.(*ast.AssignStmt); ok && a.Tok == token.DEFINE {
		for _, name := range a.Lhs {
			w.assign(name, w.value(name))
		}
	}
}

func (w *walker) rangeLoop(s *ast.RangeStmt) {
	t, over := w.Info.TypeOf(s.X), w.value(s.X)
	order, item := w.orderOf(over), w.elementOf(over, t)
	w.read(item, w.siteAt(s.X.Pos()))
	if is[*types.Map](t) {
		order = w.mapOrderAt(s.For)
	}
	reused := w.reuseIn(s)
	if reused != nil {
		item = w.fresh()
	}
	w.repeat(order, func() {
		if reused != nil {
			for _, place := range references(item, w.Info.TypeOf(s.Key)) {
				w.write(place, w.guard, *reused)
			}
		}
		if is[*types.Signature](t) {
			w.assign(s.Key, item)
		} else {
			w.assign(s.Key, w.fresh())
		}
		w.assign(s.Value, item)
		w.statement(s.Body)
	})
}

// reuseIn returns where the sequence of a loop changes the value that it has yielded, or nil.
func (w *walker) reuseIn(s *ast.RangeStmt) *Site {
	x, isCall := ast.Unparen(s.X).(*ast.CallExpr)
	if !isCall || s.Key == nil || s.Value != nil || w.functionOf(x.Fun) == nil {
		return nil
	}
	if sequence := w.resolve(x); sequence != nil && len(sequence.Callbacks) > 0 && sequence.Callbacks[0].Reused != nil {
		return new(w.seenFrom(*sequence.Callbacks[0].Reused, w.functionOf(x.Fun), x.Pos(), true))
	}
	return nil
}
