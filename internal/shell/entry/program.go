package entry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hibana-go/hibana/internal/shell/prompt"
)

// program writes the file for an entry.
//
// A variable x is a local pointer of the entry's function, so that closures capture it, and a function
// that uses one is a local closure. Methods and generic functions can be neither, so they call a function x
// that looks the pointer up.
type program struct {
	name    func(*symbol) string
	support *symbol // package prompt
	// all has every symbol that the file mentions. A function may be among both of the others.
	all, packageLevel, local []*symbol
}

func (s *Scope) writeProgram(e *Entry, run text, blankImports []string, realTypes bool) {
	p := program{name: s.links.name, support: s.packageAt(promptPath), all: reach(run.symbols(), inDefinition)}
	p.local = reach(slices.DeleteFunc(run.symbols(), isStatic), func(s *symbol) []*symbol { return slices.DeleteFunc(s.body.symbols(), isStatic) })
	p.packageLevel = reach(slices.DeleteFunc(slices.Clone(p.all), func(s *symbol) bool { return !isStatic(s) }), inDefinition)

	e.Globals = map[prompt.Cell]string{}
	for _, s := range p.packageLevel {
		if s.kind == variable {
			e.Globals[s.cell] = s.name
		}
	}
	s.lastID++
	e.Function = fmt.Sprint("Entry", mark, s.lastID)
	source := fmt.Sprintf("%s\nfunc %s() {\n%s\n{%s\n}}\n", p.declarations(blankImports), e.Function, p.prologue(), run.render(p.inEntry))
	if strings.Contains(source, twinSlot) && !realTypes && !slices.ContainsFunc(p.all, func(s *symbol) bool { return s.realTypes }) {
		e.Sources = append(e.Sources, withTwins(source))
	}
	e.Sources = append(e.Sources, withRealTypes(source))
}

// isStatic reports whether s is always declared at package level.
func isStatic(s *symbol) bool {
	used := reach([]*symbol{s}, func(s *symbol) []*symbol {
		if s.kind != function {
			return nil
		}
		return s.body.symbols()
	})
	return !slices.ContainsFunc(used, func(s *symbol) bool { return s.kind == variable })
}

func (p program) inEntry(s *symbol) string {
	if s.kind == variable {
		return "(*" + p.name(s) + ")"
	}
	return p.name(s)
}

func (p program) atPackageLevel(s *symbol) string {
	if s.kind == variable {
		return "(*" + p.name(s) + "())"
	}
	return p.name(s)
}

func (p program) address(s *symbol) string {
	return fmt.Sprintf("(*%s)(%s.Address(%d))", s.head.render(p.name), p.name(p.support), s.cell)
}

func (p program) declarations(blankImports []string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\nimport %s %q\n", packageLine, p.name(p.support), promptPath)
	for _, path := range blankImports {
		fmt.Fprintf(&b, "import _ %q\n", path)
	}
	for _, s := range p.all {
		if s.kind == packageName && s != p.support {
			fmt.Fprintf(&b, "import %s %q\n", p.name(s), s.path)
		}
	}
	fmt.Fprintf(&b, "const _ = %s.FirstFree\n", p.name(p.support)) // a use of the import
	for _, s := range p.packageLevel {
		head, body := s.head.render(p.atPackageLevel), s.body.render(p.atPackageLevel)
		switch s.kind {
		case variable:
			fmt.Fprintf(&b, "func %s() *%s { return %s }\n", p.name(s), head, p.address(s))
		case function, genericFunction:
			fmt.Fprintf(&b, "%sfunc %s%s%s\n", s.position, p.name(s), head, body)
		default:
			fmt.Fprintf(&b, "%s%s%s\n", s.position, head, body)
		}
	}
	return b.String()
}

func (p program) prologue() string {
	var names, closures strings.Builder
	for _, s := range p.local {
		if s.kind == variable {
			fmt.Fprintf(&names, "%s := %s\n", p.name(s), p.address(s))
			continue
		}
		signature := s.head.render(p.inEntry)
		fmt.Fprintf(&names, "var %s func%s\n", p.name(s), signature)
		fmt.Fprintf(&closures, "%s%s = func%s%s\n", s.position, p.name(s), signature, s.body.render(p.inEntry))
	}
	return names.String() + closures.String()
}
