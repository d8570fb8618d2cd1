package check

import (
	"go/ast"
	"go/types"
	"slices"
)

// This file has what is known of package rdd. Most of it is read from the signatures, and so holds for new operations.

const (
	module  = "github.com/hibana-go/hibana"
	rddPath = module + "/rdd"
)

func isAPI(f *types.Func) bool { return f != nil && f.Pkg() != nil && f.Pkg().Path() == rddPath }

// isDriverType reports whether values of type t exist only on the driver.
func isDriverType(t types.Type) bool {
	return isNamed(pointee(t), rddPath, "Context", "RDD", "PairRDD")
}

var (
	// runsOnDriver has the functions whose function arguments are no task functions.
	runsOnDriver = words("Main Run BeforeCommit")
	// accumulates has the operations whose functions of two arguments may change the first.
	accumulates = words("Reduce ReduceByKey Fold FoldByKey Aggregate AggregateByKey CombineByKey Accumulator")
	// taskMethods has, for each interface, the method that tasks call.
	taskMethods = map[string]string{"Source": "Read", "Sink": "Write", "Partitioner": "Partition"}
)

// Role is what an operation expects of a task function.
type Role struct {
	Operation string
	// Method is set if the operation takes a value with that method, and not a function.
	Method string
	// Records are the parameters that must not be changed, and Emits those that take the function's output.
	Records, Emits []int
	// Sequence says that the output is the sequence that the function returns.
	Sequence bool
}

// shipmentsOf returns the parameters of f that become task functions.
func (c *checker) shipmentsOf(f *types.Func) (shipments []Shipment) {
	if f == nil || isAPI(f) && runsOnDriver[f.Name()] {
		return nil
	}
	if !isAPI(f) {
		if s := c.summaryOf(f); s != nil {
			return s.Ships
		}
		return nil
	}
	for i := range f.Signature().Params().Len() {
		t, role := f.Signature().Params().At(i).Type(), Role{Operation: f.Name()}
		if pkg, name := nameOf(t); pkg == rddPath && taskMethods[name] != "" {
			role.Method = taskMethods[name]
			t = methodOf(t, role.Method).Type()
		}
		if signature, ok := t.(*types.Signature); ok {
			shipments = append(shipments, Shipment{i, role.of(signature)})
		}
	}
	return shipments
}

// of completes a role from the signature that the operation declares.
func (r Role) of(signature *types.Signature) Role {
	params := signature.Params()
	for i := range params.Len() {
		t := params.At(i).Type()
		_, isFunction := t.(*types.Signature)
		switch {
		case isFunction:
			r.Emits = append(r.Emits, i)
		case isNamed(pointee(t), rddPath, "Task"), i == 0 && params.Len() == 2 && accumulates[r.Operation]:
		default:
			r.Records = append(r.Records, i)
		}
	}
	r.Sequence = signature.Results().Len() > 0 && isSequence(signature.Results().At(0).Type())
	return r
}

func (s *Summary) ships(param int) bool {
	return slices.ContainsFunc(s.Ships, func(s Shipment) bool { return s.Param == param })
}

// shippedArguments calls visit for each argument of a call that becomes a task function.
func (c *checker) shippedArguments(x *ast.CallExpr, visit func(ast.Expr, Role)) {
	args := x.Args
	if _, selection := c.selectionOf(x.Fun); selection != nil && selection.Kind() == types.MethodExpr && len(args) > 0 {
		args = args[1:]
	}
	for _, s := range c.shipmentsOf(c.functionOf(x.Fun)) {
		if s.Param < len(args) {
			visit(args[s.Param], s.Role)
		}
	}
}

// shippedParameters returns the parameters that a function hands on as task functions.
func (c *checker) shippedParameters(signature *types.Signature, body *ast.BlockStmt) (shipments []Shipment) {
	params := slices.Collect(signature.Params().Variables())
	for n := range ast.Preorder(body) {
		x, ok := n.(*ast.CallExpr)
		if !ok {
			continue
		}
		c.shippedArguments(x, func(arg ast.Expr, role Role) {
			if i := slices.Index(params, c.variableOf(arg)); i >= 0 {
				shipments = append(shipments, Shipment{i, role})
			} else if literal, ok := ast.Unparen(arg).(*ast.FuncLit); ok {
				// A parameter that a task function calls travels with it, though nothing is known of its arguments.
				for _, i := range c.functionsUsed(literal, signature) {
					shipments = append(shipments, Shipment{i, Role{Operation: role.Operation}})
				}
			}
		})
	}
	return shipments
}

// functionsUsed returns the parameters of a signature that are functions, and that a literal mentions.
func (c *checker) functionsUsed(literal *ast.FuncLit, signature *types.Signature) (params []int) {
	for i := range signature.Params().Len() {
		if param := signature.Params().At(i); is[*types.Signature](param.Type()) && c.mentions(literal, param) {
			params = append(params, i)
		}
	}
	return params
}

func (c *checker) mentions(code ast.Node, v *types.Var) bool {
	for n := range ast.Preorder(code) {
		if name, ok := n.(*ast.Ident); ok && c.Info.Uses[name] == v {
			return true
		}
	}
	return false
}

func (w *walker) callAPI(f *types.Func, c call, x *ast.CallExpr) path {
	if r, ok := c.args[receiver]; ok {
		w.read(r, w.siteAt(c.pos))
	}
	switch owner, name := libraryName(f); {
	case owner == rddPath+".Broadcast" && name == "Value":
		return w.owned(Owner{Kind: broadcast})
	case name == "ServeIfExecutor": // an executor gets no further
		w.inJob = true
	case name == "Main" || name == "Run":
		w.inJob = true
		if job := c.args[f.Signature().Params().Len()-1]; job.root != nil && job.root.function != nil {
			w.callUnknownTimes(job, c.pos)
		}
	}
	result := w.fresh()
	w.setOrder(result, w.orderAfter(f, c, x))
	return result
}
