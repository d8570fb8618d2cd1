package entry

import (
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hibana-go/hibana/internal/shell/prompt"
	"github.com/hibana-go/hibana/internal/shell/twin"
)

type symbolKind int

const (
	packageName symbolKind = iota
	variable
	// function is one without type parameters, which can therefore be written as a closure.
	function
	genericFunction
	method
	typeName
	localType
	constant
	// constantGroup has the text of its constants, since iota ties them together.
	constantGroup
)

// mark is a letter that nobody types. It keeps made-up names apart from the user's.
const mark = twin.Suffix

// A symbol is something that the prompt has declared. Only link changes once its entry has succeeded.
type symbol struct {
	id   int
	kind symbolKind
	name string
	// link is its name in compiled code, chosen when it is first compiled. The dynamic linker merges
	// what has one name, so no two symbols share it.
	link string
	// position is a line directive.
	position string
	// head is a variable's type, a function's signature from its parameters on, or all of any other
	// declaration but its body.
	head, body text
	// needs has a type's methods, a constant's group, and the function around a local type.
	needs []*symbol
	// realTypes keeps every entry that uses the symbol from being compiled with twins.
	realTypes bool

	path string      // of a package
	cell prompt.Cell // of a variable
}

// uniqueName serves wherever the symbol's own name may stand for something else.
func (s *symbol) uniqueName() string { return s.name + mark + strconv.Itoa(s.id) }

var numbering = regexp.MustCompile(mark + `\d+`)

// HideNumbers takes out of a message what makes names unique.
func HideNumbers(message string) string { return twin.Hide(numbering.ReplaceAllString(message, "")) }

// text is Go source in which the prompt's names are references.
type text []piece

// A piece is literal or, if it has a symbol, a reference.
type piece struct {
	literal string
	symbol  *symbol
}

func (t text) render(name func(*symbol) string) string {
	var b strings.Builder
	for _, p := range t {
		if p.symbol != nil {
			b.WriteString(name(p.symbol))
		}
		b.WriteString(p.literal)
	}
	return b.String()
}

func (t text) symbols() (all []*symbol) {
	for _, p := range t {
		if p.symbol != nil {
			all = append(all, p.symbol)
		}
	}
	return all
}

// inSignature returns what must be declared for a use of s to be checked.
func inSignature(s *symbol) []*symbol { return append(s.head.symbols(), s.needs...) }

// inDefinition returns what must be declared for s to be compiled.
func inDefinition(s *symbol) []*symbol {
	if s.kind == localType {
		return nil
	}
	return append(inSignature(s), s.body.symbols()...)
}

// reach returns roots and all that next leads to from them, oldest first.
func reach(roots []*symbol, next func(*symbol) []*symbol) (found []*symbol) {
	seen := map[*symbol]bool{}
	for pending := slices.Clone(roots); len(pending) > 0; pending = pending[1:] {
		if s := pending[0]; !seen[s] {
			seen[s], found, pending = true, append(found, s), append(pending, next(s)...)
		}
	}
	slices.SortFunc(found, func(a, b *symbol) int { return a.id - b.id })
	return found
}

// linker gives out the names of compiled code.
type linker map[string]bool

// name prefers the symbol's own, which is what stacks and %T show.
func (taken linker) name(s *symbol) string {
	if s.link == "" {
		key := s.name
		if s.kind == localType { // the compiler keeps these apart from package-level names
			key = "local " + key
		}
		s.link = s.name
		if taken[key] || s.kind == packageName || s.name == "init" || types.Universe.Lookup(s.name) != nil {
			s.link = s.uniqueName()
		} else {
			taken[key] = true
		}
	}
	return s.link
}
