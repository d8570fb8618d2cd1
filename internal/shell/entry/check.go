package entry

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/hibana-go/hibana/internal/shell/build"
)

// checked is a part, as it was typed, after type checking against what the prompt has declared.
type checked struct {
	*Scope
	part Part
	fset *token.FileSet
	file *ast.File
	// start is the position of the part's first byte.
	start token.Pos

	// declares has the names that the part defines at package level, and its methods as "Type.name".
	declares map[string]bool
	// automatic has the imports that were added, by name.
	automatic map[string]string
	// unchecked are the assignments, such as "n := r.Count(ctx)", that leave out an error.
	unchecked []*ast.AssignStmt

	pkg     *types.Package
	info    *types.Info
	symbols map[types.Object]*symbol
	errors  Errors
}

const packageLine = "package " + build.EntryPackage + ";"

func (s *Scope) check(p Part) (*checked, error) {
	c, err := s.parse(p)
	if err == nil {
		c.checkTypes()
	}
	return c, err
}

// parse returns as much as it could read, even with an error.
func (s *Scope) parse(p Part) (*checked, error) {
	before, after := packageLine, "\n"
	if p.kind == statements {
		before, after = packageLine+"func _() {", "\n}"
	}
	c := &checked{Scope: s, part: p, fset: token.NewFileSet(), declares: map[string]bool{}, automatic: map[string]string{}}
	var err error
	c.file, err = parser.ParseFile(c.fset, "", before+p.text()+after, parser.ParseComments|parser.SkipObjectResolution)
	c.start = c.file.FileStart + token.Pos(len(before))
	if list, ok := errors.AsType[scanner.ErrorList](err); ok { // those after the first are mostly its echoes
		pos, message := c.file.FileStart+token.Pos(list[0].Pos.Offset), list[0].Msg
		if int(pos-c.start) > len(p.text()) {
			message = "unexpected end of input"
		}
		return c, c.errorAt(pos, "syntax error: "+message)
	}
	if p.kind == statements && len(c.file.Decls) > 1 {
		return c, c.errorAt(c.body().Rbrace, "syntax error: unexpected }")
	}
	if p.kind == declarations {
		c.noteDeclared()
	}
	return c, err
}

func (c *checked) body() *ast.BlockStmt {
	return c.file.Decls[len(c.file.Decls)-1].(*ast.FuncDecl).Body
}

func (c *checked) offset(pos token.Pos) int {
	return min(max(c.part.start+int(pos-c.start), c.part.start), c.part.end)
}

func (c *checked) errorAt(pos token.Pos, message string) Errors {
	return Errors{{c.part.input, c.offset(pos), message}}
}

// checkTypes mends what the prompt allows and Go does not, until nothing is left to mend.
func (c *checked) checkTypes() {
	needed := c.needed()
	environment, _ := parser.ParseFile(c.fset, "", c.environment(needed), parser.SkipObjectResolution) // made from what has been parsed
	var found []types.Error
	for again := true; again; again = c.importMissing() || c.dropErrors() {
		found, c.info = nil, &types.Info{
			Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
			Implicits: map[ast.Node]types.Object{}, Scopes: map[ast.Node]*types.Scope{}, Instances: map[*ast.Ident]types.Instance{},
			Selections: map[*ast.SelectorExpr]*types.Selection{},
		}
		config := types.Config{Importer: c.packages, Error: func(err error) {
			if e, ok := errors.AsType[types.Error](err); ok {
				found = append(found, e)
			}
		}}
		c.pkg, _ = config.Check(build.EntryPackage, c.fset, []*ast.File{environment, c.file}, c.info)
	}
	for _, e := range found {
		if !c.isAllowed(e) {
			c.errors = append(c.errors, c.errorAt(e.Pos, numbering.ReplaceAllString(e.Msg, "(earlier)"))...)
		}
	}
	c.symbols = map[types.Object]*symbol{}
	for _, s := range needed {
		if object := c.pkg.Scope().Lookup(c.nameOf(s)); object != nil && s.kind != method {
			c.symbols[object] = s
		}
	}
}

// isAllowed reports whether e is about something unused that a later entry may use, or that is printed.
func (c *checked) isAllowed(e types.Error) bool {
	switch {
	case strings.HasPrefix(e.Msg, "\t"): // points to another declaration
		return true
	case strings.Contains(e.Msg, " imported ") && strings.HasSuffix(e.Msg, "and not used"):
		return true
	case c.part.kind != statements:
		return false
	case strings.HasPrefix(e.Msg, "declared and not used"):
		return slices.ContainsFunc(c.defined(), func(v types.Object) bool { return v.Pos() == e.Pos })
	}
	return strings.HasSuffix(e.Msg, "is not used") && slices.ContainsFunc(c.body().List, func(s ast.Stmt) bool {
		x, ok := s.(*ast.ExprStmt)
		return ok && (x.Pos() == e.Pos || ast.Unparen(x.X).Pos() == e.Pos)
	})
}

// needed returns the symbols without which the part cannot be checked, and imports the packages among them.
func (c *checked) needed() []*symbol {
	if c.part.kind == imports {
		return nil
	}
	var roots []*symbol
	seen := map[string]bool{}
	ast.Inspect(c.file, func(n ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && !seen[id.Name] && c.names[id.Name] != nil && !c.declares[id.Name] {
			seen[id.Name], roots = true, append(roots, c.names[id.Name])
		}
		return true
	})
	for name := range seen {
		if s := c.names[name]; s.kind == packageName {
			c.addImport(name, s.path)
		}
	}
	return reach(roots, func(s *symbol) []*symbol {
		return slices.DeleteFunc(inSignature(s), func(m *symbol) bool { return m.kind == method && c.declares[c.nameOf(s)+"."+m.name] })
	})
}

// nameOf returns a symbol's own name, unless that has been defined again.
func (c *checked) nameOf(s *symbol) string {
	if c.names[s.name] == s && !c.declares[s.name] && s.kind != packageName {
		return s.name
	}
	return s.uniqueName()
}

// environment declares symbols without their bodies.
func (c *checked) environment(symbols []*symbol) string {
	var imports, rest strings.Builder
	for _, s := range symbols {
		head := s.head.render(c.nameOf)
		switch s.kind {
		case packageName:
			fmt.Fprintf(&imports, "import %s %q\n", c.nameOf(s), s.path)
		case variable:
			fmt.Fprintf(&rest, "var %s %s\n", c.nameOf(s), head)
		case function, genericFunction:
			fmt.Fprintf(&rest, "func %s%s { for {} }\n", c.nameOf(s), head)
		case method:
			fmt.Fprintf(&rest, "%s { for {} }\n", head)
		default:
			fmt.Fprintln(&rest, head)
		}
	}
	return withRealTypes(packageLine + imports.String() + rest.String())
}

func (c *checked) addImport(name, path string) {
	spec := &ast.ImportSpec{Name: ast.NewIdent(name), Path: &ast.BasicLit{Kind: token.STRING, Value: strconv.Quote(path)}}
	c.file.Decls = slices.Insert(c.file.Decls, 0, ast.Decl(&ast.GenDecl{Tok: token.IMPORT, Specs: []ast.Spec{spec}}))
}

// importMissing imports, for each undefined x in "x.Name", the first package called x that has all such names.
func (c *checked) importMissing() (added bool) {
	wanted := map[string][]string{}
	ast.Inspect(c.file, func(n ast.Node) bool {
		if selector, ok := n.(*ast.SelectorExpr); ok {
			if x, ok := selector.X.(*ast.Ident); ok && c.info.Uses[x] == nil && c.names[x.Name] == nil && !c.declares[x.Name] && c.automatic[x.Name] == "" {
				wanted[x.Name] = append(wanted[x.Name], selector.Sel.Name)
			}
		}
		return true
	})
	for name, members := range wanted {
		paths := c.packages.ByName()[name]
		if len(paths) == 0 {
			continue
		}
		best := slices.IndexFunc(paths, func(path string) bool {
			pkg, err := c.packages.Import(path)
			return err == nil && !slices.ContainsFunc(members, func(m string) bool { return pkg.Scope().Lookup(m) == nil })
		})
		c.automatic[name], added = paths[max(best, 0)], true
		c.addImport(name, c.automatic[name])
	}
	return added
}

// dropErrors lets a top-level assignment take one value from a call that also returns an error.
func (c *checked) dropErrors() (changed bool) {
	if c.part.kind != statements {
		return false
	}
	for _, s := range c.body().List {
		a, ok := s.(*ast.AssignStmt)
		if !ok || len(a.Lhs) != 1 || len(a.Rhs) != 1 || a.Tok != token.DEFINE && a.Tok != token.ASSIGN {
			continue
		}
		if results, ok := c.info.TypeOf(a.Rhs[0]).(*types.Tuple); ok && results.Len() == 2 && endsInError(results) {
			a.Lhs, c.unchecked, changed = append(a.Lhs, &ast.Ident{Name: "_", NamePos: a.TokPos}), append(c.unchecked, a), true
		}
	}
	return changed
}

func endsInError(t types.Type) bool {
	if results, ok := t.(*types.Tuple); ok && results.Len() > 0 {
		t = results.At(results.Len() - 1).Type()
	}
	return types.Identical(t, types.Universe.Lookup("error").Type())
}
