package entry

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// TypeOf describes the type of the expression that starts at offset, without running it. For a type, it
// gives the definition and methods.
func (s *Scope) TypeOf(in Input, offset int) (string, error) {
	c, err := s.check(Part{in, statements, offset, len(in.Text)})
	if err != nil {
		return "", err
	}
	list := c.body().List
	if len(list) != 1 {
		return "", errors.New("give one expression")
	}
	x, ok := list[0].(*ast.ExprStmt)
	if !ok {
		return "", c.errorAt(list[0].Pos(), "not an expression")
	}
	switch object := c.objectOf(x.X).(type) {
	case *types.Func:
		if object.Signature().TypeParams().Len() > 0 {
			return c.describe(object.Type()), nil
		}
	case *types.TypeName:
		lines := []string{types.ObjectString(object, c.qualifier)}
		for _, m := range c.members(object.Type()) {
			if _, isMethod := m.(*types.Func); isMethod {
				lines = append(lines, "    "+m.Name()+strings.TrimPrefix(c.describe(m.Type()), "func"))
			}
		}
		return strings.Join(lines, "\n"), nil
	}
	if len(c.errors) > 0 {
		return "", c.errors.sorted()
	}
	return c.describe(types.Default(c.info.TypeOf(x.X))), nil
}

func (c *checked) objectOf(x ast.Expr) types.Object {
	switch x := x.(type) {
	case *ast.Ident:
		return c.info.Uses[x]
	case *ast.SelectorExpr:
		return c.info.Uses[x.Sel]
	}
	return nil
}

// members returns the fields and methods of t that the prompt may use, by name.
func (c *checked) members(t types.Type) []types.Object {
	found, seen := map[string]types.Object{}, map[types.Type]bool{}
	add := func(o types.Object) {
		if (o.Exported() || o.Pkg() == c.pkg) && found[o.Name()] == nil {
			found[o.Name()] = o
		}
	}
	for pending := []types.Type{t}; len(pending) > 0; pending = pending[1:] {
		t := types.Unalias(pending[0])
		if pointer, ok := t.(*types.Pointer); ok {
			t = types.Unalias(pointer.Elem())
		}
		if named, ok := t.(*types.Named); ok && seen[named.Origin()] {
			continue
		} else if ok {
			seen[named.Origin()] = true
			for m := range named.Methods() {
				add(m)
			}
		}
		switch u := t.Underlying().(type) {
		case *types.Interface:
			for m := range u.Methods() {
				add(m)
			}
		case *types.Struct:
			for f := range u.Fields() {
				if add(f); f.Embedded() {
					pending = append(pending, f.Type())
				}
			}
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b types.Object) int { return strings.Compare(a.Name(), b.Name()) })
}

// Complete returns the unfinished name that text ends in, and the names that it may become.
func (s *Scope) Complete(text string) (word string, names []string) {
	// With the mark as the word's last letter and all brackets closed, most entries parse.
	text += mark
	lexemes, _ := lex(text)
	var n nesting
	var last lexeme
	for _, l := range lexemes {
		if n.step(l); !l.endsLine() {
			last = l
		}
	}
	if last.token != token.IDENT || last.offset+len(last.text) != len(text) { // in a string or a comment
		return "", nil
	}
	for _, closer := range slices.Backward(n.open) {
		text += closer.String()
	}
	if n.inHeader {
		text += " {}"
	}
	parts := Input{Text: text}.Split()
	if len(parts) == 0 {
		return "", nil
	}
	c, _ := s.parse(parts[len(parts)-1])
	if c.part.kind == statements && len(c.file.Decls) != 1 {
		return "", nil
	}
	c.checkTypes()
	word = strings.TrimSuffix(last.text, mark)
	names = slices.DeleteFunc(c.namesAt(c.start+token.Pos(last.offset-c.part.start)), func(name string) bool {
		return !strings.HasPrefix(name, word) || strings.Contains(name, mark) || name == "_"
	})
	slices.Sort(names)
	return word, slices.Compact(names)
}

func (c *checked) namesAt(pos token.Pos) (names []string) {
	var receiver ast.Expr
	for n := range ast.Preorder(c.file) {
		if selector, ok := n.(*ast.SelectorExpr); ok && selector.Sel.Pos() == pos {
			receiver = selector.X
		}
	}
	if receiver == nil {
		for scope := c.info.Scopes[c.file].Innermost(pos); scope != nil; scope = scope.Parent() {
			names = append(names, scope.Names()...)
		}
		return slices.Concat(names, types.Universe.Names(), slices.Collect(maps.Keys(c.names)), slices.Collect(maps.Keys(c.packages.ByName())))
	}
	if name, ok := c.objectOf(receiver).(*types.PkgName); ok {
		return slices.DeleteFunc(slices.Clone(name.Imported().Scope().Names()), func(name string) bool { return !token.IsExported(name) })
	}
	if t := c.info.TypeOf(receiver); t != nil {
		for _, m := range c.members(t) {
			names = append(names, m.Name())
		}
	}
	return names
}
