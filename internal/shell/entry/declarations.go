package entry

import (
	"go/ast"
	"go/types"
)

// translateImports has something to run only for a package that is imported for its side effects.
func (c *checked) translateImports(e *Entry) error {
	var blank []string
	for _, spec := range c.file.Imports {
		switch name := c.info.PkgNameOf(spec); name.Name() {
		case ".":
			return c.errorAt(spec.Pos(), "the prompt has no dot imports; give the package a short name")
		case "_":
			blank = append(blank, name.Imported().Path())
		default:
			e.names[name.Name()] = c.packageAt(name.Imported().Path())
		}
	}
	if blank != nil {
		c.writeProgram(e, nil, blank, false)
	}
	return nil
}

func (c *checked) noteDeclared() {
	for _, decl := range c.file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Recv != nil {
			c.declares[receiverName(f)+"."+f.Name.Name] = true
			continue
		}
		for _, id := range declaredBy(decl) {
			c.declares[id.Name] = true
		}
	}
}

func receiverName(f *ast.FuncDecl) (name string) {
	for _, field := range f.Recv.List {
		ast.Inspect(field.Type, func(n ast.Node) bool {
			if id, ok := n.(*ast.Ident); ok && name == "" {
				name = id.Name
			}
			return true
		})
	}
	return name
}

func declaredBy(decl ast.Decl) (names []*ast.Ident) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		return []*ast.Ident{decl.Name}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name)
			case *ast.ValueSpec:
				names = append(names, spec.Names...)
			}
		}
	}
	return names
}

// translateDeclarations only remembers them. They are compiled with the entries that use them.
func (c *checked) translateDeclarations(e *Entry) error {
	for _, decl := range c.file.Decls { // all first, since they may refer to one another
		for _, id := range declaredBy(decl) {
			object := c.info.Defs[id]
			if kind := kindOfObject(object); kind != method && id.Name != "_" {
				s := c.newSymbol(kind, id.Name)
				c.symbols[object], e.names[id.Name] = s, s
			}
		}
	}
	methods := map[*symbol][]*symbol{}
	for _, decl := range c.file.Decls {
		switch decl := decl.(type) {
		case *ast.GenDecl:
			c.defineSpecs(decl)
		case *ast.FuncDecl:
			if decl.Body == nil {
				return c.errorAt(decl.Pos(), "missing function body")
			}
			if decl.Recv != nil {
				receiver := c.symbols[embeddedName(types.Unalias(c.receiverType(decl)))]
				methods[receiver] = append(methods[receiver], c.defineMethod(decl))
			} else if s := c.symbols[c.info.Defs[decl.Name]]; s != nil {
				c.defineBody(s, decl)
				s.head = c.capture(decl, decl.Name.End(), decl.Body.Pos())
			}
		}
	}
	return c.addMethods(e, methods)
}

func kindOfObject(object types.Object) symbolKind {
	switch o := object.(type) {
	case *types.TypeName:
		return typeName
	case *types.Func:
		if o.Signature().Recv() != nil {
			return method
		} else if o.Signature().TypeParams().Len() > 0 {
			return genericFunction
		}
		return function
	}
	return constant
}

func (c *checked) receiverType(decl *ast.FuncDecl) types.Type {
	t := types.Unalias(c.info.Defs[decl.Name].(*types.Func).Signature().Recv().Type())
	if pointer, ok := t.(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

func (c *checked) defineMethod(decl *ast.FuncDecl) *symbol {
	s := c.newSymbol(method, decl.Name.Name)
	c.defineBody(s, decl)
	s.head = c.capture(decl, decl.Pos(), decl.Body.Pos())
	return s
}

func (c *checked) defineBody(s *symbol, decl *ast.FuncDecl) {
	c.noteLocalTypes(decl.Body, s)
	s.realTypes = c.needsRealTypes(decl, s.kind)
	s.position, s.body = c.directive(decl.Pos()), c.capture(decl, decl.Body.Pos(), decl.End())
}

func (c *checked) defineSpecs(decl *ast.GenDecl) {
	var group *symbol
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			if s := c.symbols[c.info.Defs[spec.Name]]; s != nil {
				s.realTypes = c.needsRealTypes(spec, s.kind)
				s.position, s.head = c.directive(spec.Pos()), append(text{{literal: "type "}}, c.capture(spec, spec.Pos(), spec.End())...)
			}
		case *ast.ValueSpec:
			if group == nil {
				group = c.newSymbol(constantGroup, "const")
				group.position, group.head = c.directive(decl.Pos()), c.capture(decl, decl.Pos(), decl.End())
			}
			for _, id := range spec.Names {
				if s := c.symbols[c.info.Defs[id]]; s != nil {
					s.needs = []*symbol{group}
				}
			}
		}
	}
}
