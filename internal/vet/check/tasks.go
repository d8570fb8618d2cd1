package check

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// taskFunction is an argument that tasks will run.
type taskFunction struct {
	arg     ast.Expr
	role    Role
	summary *Summary
}

// tasksOf returns the task functions of a call whose code is known.
func (c *checker) tasksOf(x *ast.CallExpr) (tasks []taskFunction) {
	c.shippedArguments(x, func(arg ast.Expr, role Role) {
		var summary *Summary
		if role.Method == "" {
			summary = c.resolve(arg)
		} else if method := methodOf(c.Info.TypeOf(arg), role.Method); method != nil {
			summary = c.methodValue(method.Origin(), arg)
		}
		if summary != nil {
			tasks = append(tasks, taskFunction{arg, role, summary})
			tasks = append(tasks, c.wrappedBy(arg, role.Operation)...)
		}
	})
	return tasks
}

// wrappedBy returns the functions that travel inside x, if that is a call such as withRetries(f).
// Nothing is known of their arguments.
func (c *checker) wrappedBy(x ast.Expr, operation string) (tasks []taskFunction) {
	call, ok := ast.Unparen(x).(*ast.CallExpr)
	if !ok || c.summaryOfMaker(call.Fun) == nil {
		return nil
	}
	for i, arg := range call.Args {
		if !slices.Contains(c.summaryOfMaker(call.Fun).Wraps, i) {
			continue
		}
		if summary := c.resolve(arg); summary != nil {
			tasks = append(tasks, taskFunction{arg, Role{Operation: operation}, summary})
			tasks = append(tasks, c.wrappedBy(arg, operation)...)
		}
	}
	return tasks
}

// resolve returns the summary of the function that x is, or nil if that is not known.
func (c *checker) resolve(x ast.Expr) *Summary {
	for seen := map[ast.Expr]bool{nil: true}; !seen[x]; x = c.definitionOf(c.variableOf(x)) {
		seen[x] = true
		switch x := ast.Unparen(x).(type) {
		case *ast.FuncLit:
			return c.summarize(x)
		case *ast.CallExpr:
			return c.resolveResult(x)
		}
		f := c.functionOf(x)
		switch selector, selection := c.selectionOf(x); {
		case f == nil:
		case selection == nil:
			return c.summaryOf(f)
		case selection.Kind() == types.MethodVal:
			return c.methodValue(f, selector.X)
		default:
			return methodExpression(c.summaryOf(f))
		}
	}
	return nil
}

// resolveResult returns the summary of the function that a call or a conversion gives, or nil.
func (c *checker) resolveResult(x *ast.CallExpr) *Summary {
	if c.Info.Types[x.Fun].IsType() {
		if literal, ok := ast.Unparen(x.Args[0]).(*ast.FuncLit); ok {
			return c.summarize(literal)
		}
	}
	maker := c.summaryOfMaker(x.Fun)
	if maker == nil {
		return nil
	}
	return maker.Closure
}

func (c *checker) summaryOfMaker(x ast.Expr) *Summary {
	if f := c.functionOf(x); f != nil {
		return c.summaryOf(f)
	}
	if literal, ok := c.definitionOf(c.variableOf(x)).(*ast.FuncLit); ok {
		return c.summarize(literal)
	}
	return nil
}

// methodValue returns the summary of a method that has captured its receiver.
func (c *checker) methodValue(method *types.Func, recv ast.Expr) *Summary {
	var s Summary
	if known := c.summaryOf(method); known != nil {
		s = *known
	}
	owner := Owner{Kind: captured, Name: c.spell(recv), variable: c.variableOf(recv)}
	s.Effects = slices.Clone(s.Effects)
	for i, e := range s.Effects {
		if e.Owner.Kind == parameter && e.Owner.Index == receiver {
			s.Effects[i].Owner = owner
		}
	}
	s.Refused = slices.Concat(s.Refused, c.refusal(owner, c.Info.TypeOf(recv), recv.Pos(), &s))
	return &s
}

// spell returns a short name for the value of x.
func (c *checker) spell(x ast.Expr) string {
	if c.variableOf(x) != nil {
		return types.ExprString(x)
	}
	return "(" + c.typeName(c.Info.TypeOf(x)) + ")"
}

// methodExpression returns the summary of a method whose receiver has become its first parameter.
func methodExpression(method *Summary) *Summary {
	if method == nil {
		return nil
	}
	s := *method
	s.Effects, s.Callbacks = slices.Clone(s.Effects), slices.Clone(s.Callbacks)
	for i, e := range s.Effects {
		if e.Owner.Kind == parameter {
			s.Effects[i].Owner.Index++
		}
	}
	for i := range s.Callbacks {
		s.Callbacks[i].Param++
		s.Callbacks[i].Order = s.Callbacks[i].Order.shifted()
	}
	s.ResultOrder = s.ResultOrder.shifted()
	return &s
}

// shifted returns an order in terms of parameters that begin with the receiver.
func (o Order) shifted() Order {
	o.Params = slices.Clone(o.Params)
	for i := range o.Params {
		o.Params[i]++
	}
	return o
}

// emitters returns the callbacks through which a task function's records leave it.
func (t taskFunction) emitters() (emitters []Callback) {
	for _, callback := range t.summary.Callbacks {
		if slices.Contains(t.role.Emits, callback.Param) {
			emitters = append(emitters, callback)
		}
	}
	if t.role.Sequence && t.summary.Closure != nil {
		emitters = append(emitters, t.summary.Closure.Callbacks...)
	}
	return emitters
}

// checkTasks holds the task functions of a call to their roles.
func (c *checker) checkTasks(x *ast.CallExpr) {
	for _, t := range c.tasksOf(x) {
		for _, r := range t.summary.Refused {
			c.reportAt(Captures, r.Site, t.arg.Pos(), "the function of %s captures %s", t.role.Operation, r.Message)
		}
		for _, emit := range t.emitters() {
			if emit.Reused != nil {
				c.reportAt(Reuse, *emit.Reused, t.arg.Pos(), "memory that was emitted is changed, and with it the records "+
					"that a later step still holds; make a new value for each record, or emit a copy")
			}
		}
		for _, e := range t.summary.Effects {
			c.checkEffect(t, e)
		}
	}
}

func (c *checker) checkEffect(t taskFunction, e Effect) {
	if e.Site.Where == "" { // the task function is the library's own
		e.Site = c.siteAt(t.arg.Pos())
	}
	switch {
	case e.Owner.Kind == global:
		c.noteTaskUse(t, e)
	case !e.Write:
	case e.Owner.Kind == parameter && e.Guard != underOnce && slices.Contains(t.role.Records, e.Owner.Index):
		c.reportAt(Inputs, e.Site, t.arg.Pos(), "the function of %s changes a record that it was given, which earlier steps and "+
			"other records may share; change a copy, such as one from slices.Clone", t.role.Operation)
	case e.Owner.Kind == captured && !c.isCache(t, e):
		c.reportAt(Writes, e.Site, t.arg.Pos(), "the function of %s changes the captured variable %s; on a cluster each executor "+
			"changes its own copy, and the driver's stays as it was; %s", t.role.Operation, e.Owner.Name, writeAdvice)
	}
}

// isCache reports whether a write to a captured variable is one that only the tasks of the same process need to see.
func (c *checker) isCache(t taskFunction, e Effect) bool {
	v := e.Owner.variable
	if v == nil || v.Kind() != types.PackageVar && v.Parent() != nil && !v.Parent().Contains(t.arg.Pos()) { // the job cannot name it
		return e.Guard == underOnce || e.Guard == underLock
	}
	driverLooks := c.lastUse[v] > t.arg.End() || v.Kind() == types.ResultVar
	switch e.Guard {
	case underOnce: // a value that sets itself up does so on the driver too
		return !driverLooks || e.Steps != "" || cannotTravel(v.Type())
	case underLock: // a function that gives no records has nothing to show but its writes
		callerLooks := (v.Kind() == types.ParamVar || v.Kind() == types.RecvVar) && strings.HasPrefix(t.role.Operation, "Foreach")
		return !driverLooks && !callerLooks && !c.Prompt
	default:
		return false
	}
}

const writeAdvice = "use an Accumulator such as sc.Counter, return the value as a record, or keep the variable inside MapPartitions"
