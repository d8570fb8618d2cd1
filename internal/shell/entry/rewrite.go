package entry

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/hibana-go/hibana/internal/shell/twin"
)

// An edit replaces the part's text from start to end.
type edit struct {
	start, end token.Pos
	with       text
}

// capture returns the text from start to end of node, with references for the prompt's names.
func (c *checked) capture(node ast.Node, start, end token.Pos, edits ...edit) (t text) {
	ast.Inspect(node, func(n ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && start <= id.Pos() && id.End() <= end {
			if s := c.symbolOf(id); s != nil {
				edits = append(edits, edit{id.Pos(), id.End(), text{{symbol: s}}})
			} else if hasTwin(c.info.Uses[id]) {
				edits = append(edits, edit{id.Pos(), id.End(), text{{literal: id.Name + twinSlot}}})
			}
		}
		return true
	})
	slices.SortStableFunc(edits, func(a, b edit) int { return int(a.start - b.start) })
	for _, e := range append(edits, edit{start: end}) {
		t = append(append(t, piece{literal: c.part.input.Text[c.offset(start):c.offset(e.start)]}), e.with...)
		start = e.end
	}
	return t
}

func (c *checked) symbolOf(id *ast.Ident) *symbol {
	object := c.info.Uses[id]
	if object == nil {
		object = c.info.Defs[id]
	}
	switch o := object.(type) {
	case *types.PkgName:
		return c.packageAt(o.Imported().Path())
	case *types.Var:
		if o.Embedded() { // a field that is named after its type, and is renamed with it
			return c.symbols[embeddedName(o.Origin().Type())]
		}
	}
	return c.symbols[object]
}

func embeddedName(t types.Type) types.Object {
	switch t := t.(type) {
	case *types.Pointer:
		return embeddedName(t.Elem())
	case interface{ Obj() *types.TypeName }:
		return t.Obj()
	}
	return nil
}

// noteLocalTypes makes symbols of the types that node declares in blocks. Compiled code names them by
// package and a count, which two entries could share.
func (c *checked) noteLocalTypes(node ast.Node, within ...*symbol) {
	ast.Inspect(node, func(n ast.Node) bool {
		if spec, ok := n.(*ast.TypeSpec); ok && spec.Name.Name != "_" && c.symbols[c.info.Defs[spec.Name]] == nil {
			s := c.newSymbol(localType, spec.Name.Name)
			s.needs, c.symbols[c.info.Defs[spec.Name]] = within, s
		}
		return true
	})
}

// directive makes the compiler take the next line for the one that holds pos.
func (c *checked) directive(pos token.Pos) string {
	in := c.part.input
	return fmt.Sprintf("\n//line %s:%d\n", in.Name, in.Line+strings.Count(in.Text[:c.offset(pos)], "\n"))
}

func fencedPath(p *types.Package) string { return "\x00" + p.Path() + "\x00" }

// qualifiedName matches a package and a name in a type that was written with fencedPath.
var qualifiedName = regexp.MustCompile("\x00([^\x00]*)\x00\\.([\\pL\\pN_]+)")

// spell writes a type, unless it has a name that its package does not export.
func (c *checked) spell(typ types.Type) (t text, _ error) {
	written := types.TypeString(typ, fencedPath)
	end := 0
	for _, at := range qualifiedName.FindAllStringSubmatchIndex(written, -1) {
		path, name := written[at[2]:at[3]], written[at[4]:at[5]]
		t, end = append(t, piece{literal: written[end:at[0]]}), at[1]
		if s := c.symbols[c.pkg.Scope().Lookup(name)]; path == c.pkg.Path() && s != nil {
			t = append(t, piece{symbol: s})
		} else if path != c.pkg.Path() && token.IsExported(name) {
			if path == rddPath && twin.IsType(name) {
				name += twinSlot
			}
			t = append(t, piece{symbol: c.packageAt(path)}, piece{literal: "." + name})
		} else {
			return nil, fmt.Errorf("package %s does not export the type %s", path, name)
		}
	}
	return append(t, piece{literal: written[end:]}), nil
}

// describe writes a type for people.
func (c *checked) describe(t types.Type) string {
	return numbering.ReplaceAllString(types.TypeString(t, c.qualifier), "(earlier)")
}

func (c *checked) qualifier(p *types.Package) string {
	if p == c.pkg {
		return ""
	}
	return p.Name()
}
