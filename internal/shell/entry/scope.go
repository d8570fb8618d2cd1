package entry

import (
	"go/types"
	"maps"
	"slices"

	"github.com/hibana-go/hibana/internal/shell/prompt"
	"github.com/hibana-go/hibana/internal/vet/check"
)

const (
	rddPath    = "github.com/hibana-go/hibana/rdd"
	promptPath = "github.com/hibana-go/hibana/internal/shell/prompt"
)

// Packages are what the prompt can import.
type Packages interface {
	types.Importer
	// ByName returns the import paths that a name may stand for without an import, likeliest first.
	ByName() map[string][]string
}

// Scope is the names that the prompt has defined.
type Scope struct {
	packages Packages
	names    map[string]*symbol
	imported map[string]*symbol // by path
	links    linker
	ctx      *symbol
	lastID   int
	nextCell prompt.Cell
	// summaries describes the functions and methods that the prompt has declared, by their full names.
	summaries map[string]*check.Summary
}

// NewScope returns a scope with ctx and sc.
func NewScope(packages Packages) *Scope {
	s := &Scope{packages: packages, imported: map[string]*symbol{}, links: linker{}, nextCell: prompt.FirstFree}
	s.ctx = s.newSymbol(variable, "ctx")
	s.ctx.cell, s.ctx.head = prompt.Ctx, text{{symbol: s.packageAt("context")}, {literal: ".Context"}}
	sc := s.newSymbol(variable, "sc")
	sc.cell, sc.head = prompt.SC, text{{literal: "*"}, {symbol: s.packageAt(rddPath)}, {literal: ".Context" + twinSlot}}
	s.names = map[string]*symbol{"ctx": s.ctx, "sc": sc}
	return s
}

func (s *Scope) newSymbol(kind symbolKind, name string) *symbol {
	s.lastID++
	return &symbol{id: s.lastID, kind: kind, name: name}
}

func (s *Scope) packageAt(importPath string) *symbol {
	if s.imported[importPath] == nil {
		s.imported[importPath] = s.newSymbol(packageName, "pkg")
		s.imported[importPath].path = importPath
	}
	return s.imported[importPath]
}

// An Entry is a part that has passed the type checker.
type Entry struct {
	// Sources are files whose Function carries out the entry, or none if there is nothing to run. They all do
	// the same. The first is the quickest to compile, but only the last is sure to.
	Sources  []string
	Function string
	// Globals names the variables that the entry reaches without capturing them.
	Globals map[prompt.Cell]string
	// Variables are those that the entry defines.
	Variables []Variable
	// Notes are for the user, once the entry has succeeded.
	Notes []string
	// Warnings are for the user, before it runs.
	Warnings []Error

	names     map[string]*symbol
	summaries map[string]*check.Summary
}

// Variable describes a prompt variable.
type Variable struct {
	Name, Type string
	Cell       prompt.Cell
}

// Translate checks a part. What is wrong with it comes back as [Errors].
func (s *Scope) Translate(p Part) (*Entry, error) {
	c, err := s.check(p)
	if err != nil {
		return nil, err
	}
	if len(c.errors) > 0 {
		return nil, c.errors.sorted()
	}
	e := &Entry{names: maps.Clone(s.names)}
	c.findMistakes(e)
	switch p.kind {
	case imports:
		err = c.translateImports(e)
	case declarations:
		err = c.translateDeclarations(e)
	default:
		err = c.translateStatements(e)
	}
	return e, err
}

// Commit defines the names of the latest entry.
func (s *Scope) Commit(e *Entry) { s.names, s.summaries = e.names, e.summaries }

// RestoreContext gives the name ctx its first meaning again.
func (s *Scope) RestoreContext() { s.names["ctx"] = s.ctx }

// Cells returns the variables that a later entry could use.
func (s *Scope) Cells() map[prompt.Cell]bool {
	live := map[prompt.Cell]bool{prompt.Ctx: true}
	for _, sym := range reach(slices.Collect(maps.Values(s.names)), inDefinition) {
		if sym.kind == variable {
			live[sym.cell] = true
		}
	}
	return live
}
