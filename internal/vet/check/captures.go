package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/hibana-go/hibana/internal/data/closure"
	"github.com/hibana-go/hibana/internal/data/codec"
)

// refusedCaptures returns the variables that a function captures and a cluster would refuse.
func (c *checker) refusedCaptures(function ast.Node, s *Summary) (refused []Refusal) {
	if _, isLiteral := function.(*ast.FuncLit); !isLiteral && !c.Prompt {
		return nil
	}
	seen := map[types.Object]bool{}
	for n := range ast.Preorder(function) {
		name, _ := n.(*ast.Ident)
		object := c.Info.Uses[name]
		if object == nil || seen[object] || function.Pos() <= object.Pos() && object.Pos() < function.End() {
			continue
		}
		seen[object] = true
		v, isVariable := object.(*types.Var)
		switch {
		case isVariable && (v.IsField() || c.isGlobal(v)):
		case is[*types.Signature](object.Type()) && !cannotTravel(object.Type()):
			if inner := c.resolve(name); inner != nil {
				refused = append(refused, inner.Refused...)
			}
		case isVariable:
			refused = append(refused, c.refusal(Owner{Kind: captured, Name: v.Name(), variable: v}, v.Type(), name.Pos(), s)...)
		}
	}
	return refused
}

// refusal returns what is wrong with capturing a value of type t in the function that s describes, if anything is.
func (c *checker) refusal(owner Owner, t types.Type, pos token.Pos, s *Summary) []Refusal {
	if definition := c.definitionOf(owner.variable); definition != nil && types.IsInterface(t) {
		if call, ok := definition.(*ast.CallExpr); ok && isEmptyContext(c.functionOf(call.Fun)) {
			return nil
		}
		t = c.Info.TypeOf(definition)
	}
	search := refusalSearch{checker: c, seen: map[types.Type]bool{}}
	for _, e := range s.Effects {
		if e.Write && e.Owner == owner && (e.Guard == underOnce || e.Guard == underLock) {
			search.setLater = append(search.setLater, e.Steps.fields())
		}
	}
	fields, found := search.find(t, "")
	if c.isFilledPool(owner.variable) {
		found = t
	}
	if found == nil || c.silenced[c.lineOf(pos)] {
		return nil
	}
	advice := closure.Advice(nameOf(pointee(found)))
	if is[*types.Chan](found) {
		advice = closure.ChannelAdvice
	}
	if fields != "" {
		advice = fmt.Sprintf("copy the fields that it needs into local variables, since all of %s travels; if it needs this one, %s", owner.Name, advice)
	}
	return []Refusal{{c.siteAt(pos), fmt.Sprintf("%s%s, of type %s, which cannot be sent to executors, so on a cluster the job fails; %s",
		owner.Name, fields, c.typeName(found), advice)}}
}

// isFilledPool reports whether v is a sync.Pool that has a New function. Only a zero one travels.
func (c *checker) isFilledPool(v *types.Var) bool {
	definition := c.definitionOf(v)
	if pointer, ok := definition.(*ast.UnaryExpr); ok {
		definition = pointer.X
	}
	literal, ok := definition.(*ast.CompositeLit)
	return ok && len(literal.Elts) > 0 && isNamed(c.Info.TypeOf(literal), "sync", "Pool")
}

func isEmptyContext(f *types.Func) bool {
	return f != nil && (f.FullName() == "context.Background" || f.FullName() == "context.TODO")
}

// A refusalSearch looks through a type for one that cannot travel.
type refusalSearch struct {
	*checker
	seen map[types.Type]bool
	// setLater has the fields that the task sets on first use. They are nil when they travel, which any type may be.
	setLater []string
}

// find returns such a type and the fields that lead to it, or nil.
func (s *refusalSearch) find(t types.Type, fields string) (string, types.Type) {
	if t == nil || s.seen[t] || slices.Contains(s.setLater, fields) {
		return "", nil
	}
	s.seen[t] = true
	if cannotTravel(t) {
		return fields, t
	}
	switch u := underlying(t).(type) {
	case *types.Pointer:
		return s.find(u.Elem(), fields)
	case *types.Slice:
		return s.find(u.Elem(), fields+"[…]")
	case *types.Map:
		return s.find(u.Elem(), fields+"[…]")
	case *types.Struct:
		return s.findInStruct(t, u, fields)
	}
	return "", nil
}

func (s *refusalSearch) findInStruct(t types.Type, u *types.Struct, fields string) (string, types.Type) {
	all := slices.Collect(u.Fields())
	isLazy := slices.ContainsFunc(all, func(f *types.Var) bool { return isNamed(f.Type(), "sync", "Once") })
	if isLazy || hiddenFieldsOwner(u) != "" || isNamed(t, rddPath, "Broadcast", "Accumulator") {
		return "", nil
	}
	for _, f := range all {
		// A field that another package keeps to itself is presumably set by that package.
		if len(s.assigned[f.Origin()]) == 0 && (f.Exported() || f.Pkg() == s.Types) && !is[*types.Struct](f.Type()) {
			continue
		}
		if way, found := s.find(f.Type(), fields+"."+f.Name()); found != nil {
			return way, found
		}
	}
	return "", nil
}

// cannotTravel reports whether a value of type t that is in use is refused.
func cannotTravel(t types.Type) bool {
	pkg, name := nameOf(pointee(t))
	switch {
	case is[*types.Chan](t), isDriverType(t), pkg == rddPath && name == "Task", isNamed(t, "context", "CancelFunc", "CancelCauseFunc"):
		return true
	case is[*types.Interface](t):
		return statefulInterfaces[pkg+"."+name]
	case pkg == "sync": // all but this are of use when they are zero
		return name == "Cond"
	}
	s, ok := underlying(pointee(t)).(*types.Struct)
	if !ok || !is[*types.Pointer](t) {
		return false
	}
	owner := hiddenFieldsOwner(s)
	return owner != "" && !isTime(pointee(t)) && !codec.TravelsByName(owner, name)
}

// statefulInterfaces are those whose usual implementations all belong to one process.
var statefulInterfaces = words(`context.Context net.Conn net.Listener net.PacketConn log/slog.Handler io/fs.File
	math/rand.Source math/rand/v2.Source hash.Hash hash.Hash32 hash.Hash64 net/http.ResponseWriter testing.TB`)
