package closure

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
)

// capturedName returns the name of one of the count variables that a function literal captures, or "" if it is not
// known. The binary has no such names, so this needs the source. The compiler numbers them by their first use.
func capturedName(file string, line, index, count int) string {
	fset := token.NewFileSet()
	syntax, err := parser.ParseFile(fset, file, nil, 0)
	if err != nil {
		return ""
	}
	// The line is that of the function's first instruction. In a function that calls nothing, it lies in the body.
	var starting, innermost []*ast.FuncLit
	for n := range ast.Preorder(syntax) {
		literal, ok := n.(*ast.FuncLit)
		switch {
		case !ok:
		case fset.Position(literal.Pos()).Line == line:
			starting = append(starting, literal)
		case fset.Position(literal.Pos()).Line < line && line <= fset.Position(literal.End()).Line:
			innermost = []*ast.FuncLit{literal}
		}
	}
	if starting == nil {
		starting = innermost
	}
	var candidates []string
	for _, literal := range starting {
		if names := freeVariables(literal, syntax); len(names) == count {
			candidates = append(candidates, names[index])
		}
	}
	if candidates = slices.Compact(candidates); len(candidates) != 1 {
		return ""
	}
	return candidates[0]
}

// freeVariables returns the local variables of outer functions that a literal uses.
// The parser's own resolution of names is enough for local variables, and needs no type checker.
func freeVariables(literal *ast.FuncLit, file *ast.File) (names []string) {
	fieldNames := map[ast.Node]bool{}
	for n := range ast.Preorder(literal.Body) {
		switch n := n.(type) {
		case *ast.CompositeLit:
			_, isMap := n.Type.(*ast.MapType)
			for _, element := range n.Elts {
				if pair, ok := element.(*ast.KeyValueExpr); ok && !isMap {
					fieldNames[pair.Key] = true
				}
			}
		case *ast.Ident:
			if v := n.Obj; v != nil && v.Kind == ast.Var && !fieldNames[n] && v != file.Scope.Lookup(n.Name) &&
				(v.Pos() < literal.Pos() || v.Pos() >= literal.End()) && n.Name != "_" && !slices.Contains(names, n.Name) {
				names = append(names, n.Name)
			}
		}
	}
	return names
}
