package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// Summary is what a function's callers need to know of it. Its exported fields hold in any process.
type Summary struct {
	Effects []Effect
	// Callbacks describes the parameters that the function calls.
	Callbacks []Callback
	// Ships has the parameters that become task functions.
	Ships []Shipment
	// NeedsOrder has the parameters that reach an operation which needs the same order each time.
	NeedsOrder []OrderNeed

	// Result is the memory that the first result always shares, if there is any.
	Result *Memory
	// ResultOrder says what decides the order of the first result, if that is a slice, a sequence or an RDD.
	ResultOrder Order
	// Closure describes the first result, if that is a function.
	Closure *Summary
	// Wraps has the parameters that are functions, and that the first result captures.
	Wraps []int

	// Refused has the captured variables that cannot travel.
	Refused []Refusal
}

// Site is a place in the source.
type Site struct {
	// Where is the file and line.
	Where string
	// Callee is set if pos is not that line, but a call of this function that leads to it.
	Callee string

	// pos is valid in one package.
	pos token.Pos
	in  *types.Package
}

// OwnerKind says whose memory something is.
type OwnerKind uint8

// The kinds of owners. Only a function's own walk sees local memory.
const (
	local OwnerKind = iota
	parameter
	captured
	global
	broadcast
)

// receiver is the index of a method's receiver among its parameters.
const receiver = -1

// Owner is a parameter, a variable or a broadcast, from which some memory is reached.
type Owner struct {
	Kind OwnerKind
	// Index is a parameter's. A package-level variable's Name has its import path.
	Index int
	Name  string

	variable *types.Var
}

// Memory is what some steps lead to from an owner.
type Memory struct {
	Owner Owner
	Steps steps
}

// Guard is what keeps a write apart from those of other goroutines.
type Guard uint8

const (
	unguarded Guard = iota
	atomically
	underLock
	underOnce
)

// Effect is a read or a write.
type Effect struct {
	Memory
	Write bool
	Guard Guard
	Site  Site
}

// Callback is a parameter that a function calls, as it would emit or yield.
type Callback struct {
	Param int
	// Reused is where the function changes memory that it has passed to the callback.
	Reused *Site
	// Order says what decides the order of the calls.
	Order Order
}

// Shipment is a parameter that becomes a task function.
type Shipment struct {
	Param int
	Role  Role
}

// Order says what decides the order of some values. The zero value is an order that is always the same.
type Order struct {
	// MapRange is a range over a map.
	MapRange *Site
	// Params are those whose order the values follow.
	Params []int
	// Within is a range over a map that decides the order inside each value, which is a slice.
	Within *Site
}

// OrderNeed is a parameter that must come in the same order each time.
type OrderNeed struct {
	Param     int
	Operation string
	Site      Site
}

// Refusal is a captured variable that cannot travel.
type Refusal struct {
	Site    Site
	Message string
}

// IsEmpty reports whether the function does nothing that matters to its callers.
func (s *Summary) IsEmpty() bool {
	return len(s.Effects)+len(s.Callbacks)+len(s.Ships)+len(s.NeedsOrder)+len(s.Refused) == 0 &&
		s.Result == nil && s.Closure == nil && s.ResultOrder.isFixed()
}

// callback returns the entry for a parameter, which it adds if need be.
func (s *Summary) callback(param int) *Callback {
	i := slices.IndexFunc(s.Callbacks, func(c Callback) bool { return c.Param == param })
	if i < 0 {
		i, s.Callbacks = len(s.Callbacks), append(s.Callbacks, Callback{Param: param})
	}
	return &s.Callbacks[i]
}

// summarize walks a function declaration or literal, once. A call of a function whose walk is under way does nothing.
func (c *checker) summarize(function ast.Node) *Summary {
	if s := c.summaries[function]; s != nil {
		return s
	}
	c.summaries[function] = new(Summary)
	var signature *types.Signature
	var body *ast.BlockStmt
	switch f := function.(type) {
	case *ast.FuncDecl:
		if object, ok := c.Info.Defs[f.Name].(*types.Func); ok {
			signature, body = object.Signature(), f.Body
		}
	case *ast.FuncLit:
		signature, _ = c.Info.TypeOf(f).(*types.Signature)
		body = f.Body
	}
	if signature != nil && body != nil {
		s := c.walk(signature, body)
		s.Ships = c.shippedParameters(signature, body)
		s.Refused = c.refusedCaptures(function, s)
		c.summaries[function] = s
	}
	return c.summaries[function]
}

// summaryOf returns what is known of a named function, or nil.
func (c *checker) summaryOf(f *types.Func) *Summary {
	if declaration := c.declarations[f]; declaration != nil {
		return c.summarize(declaration)
	}
	if s := librarySummary(f); s != nil {
		return s
	}
	return c.SummaryOf(f)
}
