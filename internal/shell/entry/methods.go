package entry

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/hibana-go/hibana/internal/shell/build"
)

// addMethods gives types their methods. A loaded type cannot gain one, so each is replaced by a copy,
// along with every declaration that depends on it. A copy has the same layout, so variables go along too.
func (c *checked) addMethods(e *Entry, methods map[*symbol][]*symbol) error {
	if len(methods) == 0 {
		return nil
	}
	needs := func(s *symbol) []*symbol { // with the new methods
		kept := slices.DeleteFunc(slices.Clone(s.needs), func(old *symbol) bool {
			return slices.ContainsFunc(methods[s], func(m *symbol) bool { return m.name == old.name })
		})
		return append(kept, methods[s]...)
	}
	uses := func(s *symbol) []*symbol { return slices.Concat(s.head.symbols(), s.body.symbols(), needs(s)) }
	copies := c.copyDependents(reach(slices.Collect(maps.Values(e.names)), uses), methods, uses)
	current := func(s *symbol) *symbol {
		if copies[s] != nil {
			return copies[s]
		}
		return s
	}
	update := func(t text) (updated text) {
		for _, p := range t {
			updated = append(updated, piece{p.literal, current(p.symbol)})
		}
		return updated
	}
	for old, s := range copies {
		s.position, s.cell, s.realTypes, s.head, s.body = old.position, old.cell, old.realTypes, update(old.head), update(old.body)
		for _, n := range needs(old) {
			s.needs = append(s.needs, current(n))
		}
	}

	var left []string
	for name, s := range e.names {
		if e.names[name] = current(s); copies[s] == nil && slices.ContainsFunc(s.head.symbols(), func(t *symbol) bool { return copies[t] != nil }) {
			left = append(left, name)
		}
	}
	if slices.Sort(left); left != nil {
		e.Notes = append(e.Notes, "an RDD keeps the type that it was made with; to use the new method, define again: "+strings.Join(left, ", "))
	}
	return c.recheck(slices.Collect(maps.Values(copies)))
}

// copyDependents returns an empty copy of each symbol that is a changed type or leads to one.
func (c *checked) copyDependents(all []*symbol, changed map[*symbol][]*symbol, uses func(*symbol) []*symbol) map[*symbol]*symbol {
	copies := map[*symbol]*symbol{}
	for grown := true; grown; {
		grown = false
		for _, s := range all {
			depends := changed[s] != nil || slices.ContainsFunc(uses(s), func(u *symbol) bool { return copies[u] != nil })
			if depends && copies[s] == nil && !holdsRecords(s) {
				copies[s], grown = c.newSymbol(s.kind, s.name), true
			}
		}
	}
	return copies
}

// holdsRecords reports whether s is a variable with an RDD, a broadcast or the like, which knows its
// record type by more than its layout.
func holdsRecords(s *symbol) bool {
	return s.kind == variable && slices.ContainsFunc(reach([]*symbol{s}, func(s *symbol) []*symbol { return s.head.symbols() }), func(s *symbol) bool {
		for i, p := range s.head {
			if p.symbol != nil && p.symbol.path == rddPath && !isPlainRecord(s.head[i+1].literal) {
				return true
			}
		}
		return false
	})
}

func isPlainRecord(selector string) bool {
	return slices.ContainsFunc([]string{".Pair", ".Joined", ".Optional", ".Line", ".Stats"}, func(name string) bool {
		rest, ok := strings.CutPrefix(selector, name)
		return ok && !strings.HasPrefix(rest, "RDD")
	})
}

// recheck makes sure that earlier declarations still compile, which a method's new signature can undo.
func (c *checked) recheck(symbols []*symbol) error {
	all := reach(symbols, inDefinition)
	p := program{name: (*symbol).uniqueName, support: c.packageAt(promptPath), all: all, packageLevel: all}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", withRealTypes(p.declarations(nil)), parser.SkipObjectResolution)
	if err == nil {
		_, err = (&types.Config{Importer: c.packages}).Check(build.EntryPackage, fset, []*ast.File{file}, nil)
	}
	if err != nil {
		return c.errorAt(c.start, "an earlier declaration would no longer compile: "+HideNumbers(err.Error()))
	}
	return nil
}
