package entry

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/hibana-go/hibana/internal/shell/twin"
)

// This file decides where an entry may be compiled against package twin's types. They differ from the real ones
// only by name, which a program can learn through an interface or a type parameter, and in ways that the compiler refuses.

// twinSlot follows, in text, each name that has a twin. No Go file can hold it.
const twinSlot = "\x00"

func withRealTypes(source string) string { return strings.ReplaceAll(source, twinSlot, "") }
func withTwins(source string) string     { return strings.ReplaceAll(source, twinSlot, twin.Suffix) }

func hasTwin(object types.Object) bool {
	return object != nil && object.Pkg() != nil && object.Pkg().Path() == rddPath && object.Parent() == object.Pkg().Scope() &&
		object.Parent().Lookup(object.Name()+twin.Suffix) != nil
}

// changesWithTwins reports whether a type with a twin is part of how t is written.
func changesWithTwins(t types.Type) bool {
	return t != nil && slices.ContainsFunc(qualifiedName.FindAllStringSubmatch(types.TypeString(t, fencedPath), -1), func(match []string) bool {
		return match[1] == rddPath && twin.IsType(match[2])
	})
}

// needsRealTypes reports whether twins could change what the code of a symbol, or of statements, does.
// Only a function's code may differ from plugin to plugin: the dynamic linker would mix up the rest.
func (c *checked) needsRealTypes(node ast.Node, kind symbolKind) (needs bool) {
	ast.PreorderStack(node, nil, func(n ast.Node, outer []ast.Node) bool {
		x, _ := n.(ast.Expr)
		if id, ok := n.(*ast.Ident); ok {
			if arguments := c.info.Instances[id].TypeArgs; arguments != nil {
				needs = needs || slices.ContainsFunc(slices.Collect(arguments.Types()), changesWithTwins)
			}
		}
		if t := c.info.Types[x].Type; changesWithTwins(t) {
			needs = needs || kind != function || !c.keepsItsType(x, t, outer)
		}
		return !needs
	})
	return needs
}

// keepsItsType reports whether x is in one of the usual places, and no interface receives it there.
func (c *checked) keepsItsType(x ast.Expr, t types.Type, outer []ast.Node) bool {
	var receivers []types.Type
	switch parent := outer[len(outer)-1].(type) {
	case *ast.SelectorExpr, *ast.ExprStmt, *ast.ParenExpr, *ast.Field, *ast.FuncLit:
	case *ast.StarExpr, *ast.UnaryExpr, *ast.ArrayType, *ast.MapType, *ast.Ellipsis: // each is checked in its turn
	case *ast.RangeStmt:
		return parent.Tok != token.ASSIGN
	case *ast.IndexExpr:
		return parent.X == x
	case *ast.IndexListExpr:
		return parent.X == x
	case *ast.CompositeLit:
		slice, ok := c.info.TypeOf(parent).(*types.Slice)
		if !ok {
			return false
		}
		receivers = append(receivers, slice.Elem())
	case *ast.AssignStmt:
		for _, target := range parent.Lhs {
			receivers = append(receivers, c.info.TypeOf(target))
		}
	case *ast.ValueSpec:
		receivers = append(receivers, c.info.TypeOf(parent.Names[0]))
	case *ast.CallExpr:
		if parent.Fun == x {
			return true
		}
		signature, ok := c.info.TypeOf(parent.Fun).(*types.Signature)
		if !ok {
			return false
		}
		for parameter := range signature.Params().Variables() {
			receivers = append(receivers, parameter.Type())
			if slice, ok := parameter.Type().(*types.Slice); ok && signature.Variadic() {
				receivers = append(receivers, slice.Elem())
			}
		}
	case *ast.ReturnStmt:
		for result := range c.innermostFunction(outer).Results().Variables() {
			receivers = append(receivers, result.Type())
		}
	default:
		return false
	}
	return !slices.ContainsFunc(receivers, func(r types.Type) bool { return r != nil && types.IsInterface(r) && mayHold(r, t) })
}

func mayHold(receiver, t types.Type) bool {
	if results, ok := t.(*types.Tuple); ok {
		return slices.ContainsFunc(slices.Collect(results.Variables()), func(v *types.Var) bool { return mayHold(receiver, v.Type()) })
	}
	return changesWithTwins(t) && types.AssignableTo(t, receiver)
}

func (c *checked) innermostFunction(outer []ast.Node) *types.Signature {
	for _, n := range slices.Backward(outer) {
		if literal, ok := n.(*ast.FuncLit); ok {
			return c.info.TypeOf(literal).(*types.Signature)
		}
	}
	return c.info.Defs[outer[0].(*ast.FuncDecl).Name].Type().(*types.Signature)
}
