package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// index is what one pass over a package's syntax tells.
type index struct {
	declarations map[*types.Func]*ast.FuncDecl
	// assigned has the values that each variable or field is given. One that is not an expression of its own is nil.
	assigned map[*types.Var][]ast.Expr
	// lastUse is where each variable is last mentioned outside the task functions of operations.
	lastUse map[*types.Var]token.Pos
	// inTasks has the syntax of those.
	inTasks  map[ast.Node]bool
	silenced map[line]bool
}

type line struct {
	file   *token.File
	number int
}

func (c *checker) lineOf(pos token.Pos) line {
	return line{c.Fset.File(pos), c.Fset.PositionFor(pos, false).Line}
}

func (c *checker) buildIndex() {
	c.index = index{map[*types.Func]*ast.FuncDecl{}, map[*types.Var][]ast.Expr{}, map[*types.Var]token.Pos{}, map[ast.Node]bool{}, map[line]bool{}}
	for _, file := range c.Files {
		c.noteSilenced(file)
		for n := range ast.Preorder(file) {
			c.indexNode(n)
		}
	}
}

func (c *checker) indexNode(n ast.Node) {
	switch n := n.(type) {
	case *ast.FuncDecl:
		if f, ok := c.Info.Defs[n.Name].(*types.Func); ok && n.Body != nil {
			c.declarations[f] = n
		}
	case *ast.CallExpr:
		if isAPI(c.functionOf(n.Fun)) {
			c.shippedArguments(n, func(arg ast.Expr, _ Role) {
				for inner := range ast.Preorder(arg) {
					c.inTasks[inner] = true
				}
			})
		}
	case *ast.Ident:
		if v, ok := c.Info.Uses[n].(*types.Var); ok && !c.inTasks[n] {
			c.lastUse[v] = max(c.lastUse[v], n.Pos())
		}
	case *ast.AssignStmt:
		for i, target := range n.Lhs {
			c.noteAssigned(c.variableOf(target), n.Rhs, i, len(n.Lhs))
		}
	case *ast.ValueSpec:
		for i, name := range n.Names {
			c.noteAssigned(c.variableOf(name), n.Values, i, len(n.Names))
		}
	case *ast.CompositeLit:
		if s, ok := underlying(pointee(c.Info.TypeOf(n))).(*types.Struct); ok {
			for i, element := range n.Elts {
				field, value := c.fieldOf(s, i, element)
				c.noteAssigned(field, []ast.Expr{value}, 0, 1)
			}
		}
	}
}

func (c *checker) noteAssigned(v *types.Var, values []ast.Expr, i, targets int) {
	if v == nil || len(values) == 0 {
		return
	}
	var value ast.Expr
	if len(values) == targets {
		value = values[i]
	}
	if value == nil || !c.Info.Types[value].IsNil() {
		c.assigned[v.Origin()] = append(c.assigned[v.Origin()], value)
	}
}

// fieldOf returns the field that the i'th element of a struct literal sets, and its value.
func (c *checker) fieldOf(s *types.Struct, i int, element ast.Expr) (*types.Var, ast.Expr) {
	if pair, ok := element.(*ast.KeyValueExpr); ok {
		return c.variableOf(pair.Key), pair.Value
	}
	return s.Field(i), element
}

// variableOf returns the variable or field that x names, or nil.
func (c *checker) variableOf(x ast.Expr) *types.Var {
	v, _ := c.objectOf(x).(*types.Var)
	return v
}

func (c *checker) objectOf(x ast.Expr) types.Object {
	switch x := ast.Unparen(x).(type) {
	case *ast.Ident:
		return c.Info.ObjectOf(x)
	case *ast.SelectorExpr:
		return c.Info.Uses[x.Sel]
	}
	return nil
}

// functionOf returns the function or method that x names, without its type arguments, or nil.
func (c *checker) functionOf(x ast.Expr) *types.Func {
	if f, ok := c.objectOf(withoutTypeArguments(x)).(*types.Func); ok {
		return f.Origin()
	}
	return nil
}

func withoutTypeArguments(x ast.Expr) ast.Expr {
	switch x := ast.Unparen(x).(type) {
	case *ast.IndexExpr:
		return ast.Unparen(x.X)
	case *ast.IndexListExpr:
		return ast.Unparen(x.X)
	default:
		return x
	}
}

// definitionOf returns the only value that a variable ever gets, or nil.
func (c *checker) definitionOf(v *types.Var) ast.Expr {
	if v == nil || v.Kind() != types.LocalVar && v.Kind() != types.PackageVar || len(c.assigned[v]) != 1 {
		return nil
	}
	return ast.Unparen(c.assigned[v][0])
}

// isGlobal reports whether v is a variable of which each process has its own.
func (c *checker) isGlobal(v *types.Var) bool {
	return v.Pkg() != nil && v.Parent() == v.Pkg().Scope() && (!c.Prompt || v.Pkg() != c.Types)
}

const silencer = "//hibana:ignore"

// noteSilenced finds the lines that end in the silencing comment, or follow one that stands alone.
func (c *checker) noteSilenced(file *ast.File) {
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if directive, _, _ := strings.Cut(comment.Text, " "); directive != silencer {
				continue
			}
			silenced := c.lineOf(comment.Pos())
			if !c.hasCode(file, silenced) {
				silenced = c.lineOf(group.End())
				silenced.number++
			}
			c.silenced[silenced] = true
		}
	}
}

func (c *checker) hasCode(file *ast.File, l line) bool {
	for n := range ast.Preorder(file) {
		switch n.(type) {
		case *ast.Comment, *ast.CommentGroup:
		default:
			if n.Pos().IsValid() && (c.lineOf(n.Pos()) == l || c.lineOf(n.End()) == l) {
				return true
			}
		}
	}
	return false
}
