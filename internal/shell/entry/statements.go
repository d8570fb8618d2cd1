package entry

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// defined returns the variables that the part's statements define at the top level, in order.
func (c *checked) defined() (variables []types.Object) {
	scope := c.info.Scopes[c.file.Decls[len(c.file.Decls)-1].(*ast.FuncDecl).Type]
	for _, name := range scope.Names() {
		variables = append(variables, scope.Lookup(name))
	}
	slices.SortFunc(variables, func(a, b types.Object) int { return int(a.Pos() - b.Pos()) })
	return variables
}

func (c *checked) translateStatements(e *Entry) error {
	body := c.body()
	if pos := findReturn(body); pos.IsValid() {
		return c.errorAt(pos, "return is outside a function")
	}
	c.noteLocalTypes(body)
	var edits []edit
	for _, s := range body.List {
		if x, ok := s.(*ast.ExprStmt); ok {
			edits = append(edits, c.show(x.X)...)
		}
	}
	for _, a := range c.unchecked {
		edits = append(edits, c.wrap(a.Rhs[0], "Must")...)
	}
	run := append(text{{literal: c.directive(c.start)}}, c.capture(body, c.start, body.Rbrace, edits...)...)

	for _, v := range c.defined() {
		typ, err := c.spell(v.Type())
		if err != nil {
			return c.errorAt(v.Pos(), fmt.Sprintf("cannot keep %s for later entries: %v; declare it with an interface type", v.Name(), err))
		}
		s := c.newSymbol(variable, v.Name())
		s.head, s.cell = typ, c.nextCell
		c.nextCell++
		e.names[s.name], e.Variables = s, append(e.Variables, Variable{s.name, c.describe(v.Type()), s.cell})
		run = append(run, piece{literal: "\n"}, piece{symbol: c.packageAt(promptPath)}, piece{literal: fmt.Sprintf(".Keep(%d, &%s)", s.cell, s.name)})
	}
	c.writeProgram(e, run, nil, c.needsRealTypes(body, function))
	return nil
}

func findReturn(body *ast.BlockStmt) (pos token.Pos) {
	ast.Inspect(body, func(n ast.Node) bool {
		if r, ok := n.(*ast.ReturnStmt); ok {
			pos = r.Pos()
		}
		_, isFunction := n.(*ast.FuncLit)
		return !isFunction
	})
	return pos
}

// show returns the edits that print the value of x, if it has one.
func (c *checked) show(x ast.Expr) []edit {
	call, isCall := ast.Unparen(x).(*ast.CallExpr)
	switch result := c.info.Types[x]; {
	case result.IsVoid() || isCall && c.isPrint(call):
		return nil
	case isCall && endsInError(result.Type):
		return c.wrap(x, "ShowChecked")
	}
	return c.wrap(x, "Show")
}

// isPrint reports whether call is one like fmt.Println, whose results nobody wants to see.
func (c *checked) isPrint(call *ast.CallExpr) bool {
	selector, ok := call.Fun.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	f, ok := c.info.Uses[selector.Sel].(*types.Func)
	return ok && (strings.HasPrefix(f.FullName(), "fmt.Print") || strings.HasPrefix(f.FullName(), "fmt.Fprint"))
}

// wrap passes x to a function of package prompt.
func (c *checked) wrap(x ast.Expr, function string) []edit {
	return []edit{
		{x.Pos(), x.Pos(), text{{symbol: c.packageAt(promptPath)}, {literal: "." + function + "("}}},
		{x.End(), x.End(), text{{literal: ")"}}},
	}
}
