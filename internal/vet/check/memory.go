package check

import (
	"cmp"
	"go/ast"
	"go/types"
	"iter"
	"maps"
	"strings"
)

// steps is a way through memory: a series of the constants below, and of fields written as ".name;".
type steps string

const (
	// indirect goes to what a pointer, slice or map refers to.
	indirect steps = "*"
	// element goes to some element of an array, or of what a slice or map refers to.
	element steps = "["
	// part narrows a slice to one that need not start where it did.
	part steps = "~"
	// address comes last, and makes a pointer to what the steps before it lead to.
	address steps = "&"
	// shortened comes last, and marks a slice that was cut short, so that append overwrites its old elements.
	shortened steps = "<"
)

func fieldStep(name string) steps { return steps("." + name + ";") }

func (s steps) each() iter.Seq[steps] {
	return func(yield func(steps) bool) {
		for rest := s; rest != ""; {
			n := 1
			if rest[0] == '.' {
				n = strings.IndexByte(string(rest), ';') + 1
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

func (s steps) startsWith(prefix steps) bool { return strings.HasPrefix(string(s), string(prefix)) }

func (s steps) without(last steps) (steps, bool) {
	rest, found := strings.CutSuffix(string(s), string(last))
	return steps(rest), found
}

// isExact reports whether the steps lead to one place, and not to any of several.
func (s steps) isExact() bool { return !strings.ContainsAny(string(s), string(element+part)) }

// overlaps reports whether one of two places lies within the other.
func (s steps) overlaps(other steps) bool {
	if len(s) > len(other) {
		s, other = other, s
	}
	return other.startsWith(s) && !strings.Contains(string(other[len(s):]), string(indirect))
}

// fields spells the steps as Go would, up to the first element.
func (s steps) fields() string {
	before, _, _ := strings.Cut(string(s), string(element))
	return strings.NewReplacer(";", "", string(indirect), "", string(part), "").Replace(before)
}

// A root is a variable, or a value that the walk has seen being made. It does not change.
type root struct {
	Owner
	// serial orders the roots of one walk by age.
	serial int

	// A struct whose fields are known has them here, and takes the others from rest.
	fields map[steps]path
	rest   path

	// A function is a literal, or has a name and perhaps a receiver.
	literal  *ast.FuncLit
	function *types.Func
	receiver *path
}

// A path is a place in memory. As a value, it stands for what that place held when the walk began.
type path struct {
	root  *root
	steps steps
}

func (p path) then(s steps) path { return path{p.root, p.steps + s} }

func (p path) contains(q path) bool { return p.root == q.root && q.steps.startsWith(p.steps) }

// whole returns a slice without the mark of having been cut short.
func (p path) whole() path {
	p.steps, _ = p.steps.without(shortened)
	return p
}

// target returns the place that a pointer, slice or map refers to.
func (p path) target() path {
	p = p.whole()
	if place, ok := p.steps.without(address); ok {
		return path{p.root, place}
	}
	return p.then(indirect)
}

// knownFields returns the fields that a struct value has been given, or nil.
func (p path) knownFields() map[steps]path {
	if p.steps != "" {
		return nil
	}
	return p.root.fields
}

// field returns a field or an element of a value.
func (p path) field(s steps) path {
	if p.knownFields() == nil {
		return p.then(s)
	}
	if value, ok := p.root.fields[s]; ok {
		return value
	}
	return p.root.rest.field(s)
}

// cell splits a place into the variable or the target of a reference that holds it, and the way from there.
func (p path) cell() (path, steps) {
	n := strings.LastIndex(string(p.steps), string(indirect)) + 1
	return path{p.root, p.steps[:n]}, p.steps[n:]
}

// state is what is known at one point of a function.
type state struct {
	// cells has the value of each cell that has been assigned.
	cells map[path]path
	// emitted has the places that have been passed to a callback, with the index of that parameter.
	emitted map[path]int
	// lastCallback is the walker's serial at the latest call of a callback.
	lastCallback int
	// inJob is set in code that only the driver runs.
	inJob bool
	// unreachable is set after a return or a jump.
	unreachable bool
}

func (s state) clone() state {
	s.cells, s.emitted = maps.Clone(s.cells), maps.Clone(s.emitted)
	return s
}

// fresh returns a value that shares memory with nothing else.
func (w *walker) fresh() path {
	w.serial++
	return path{root: &root{serial: w.serial}}
}

func (w *walker) load(place path) path {
	cell, way := place.cell()
	value := cmp.Or(w.cells[cell], cell)
	for s := range way.each() {
		value = value.field(s)
	}
	return value
}

// store notes what a place holds. It records no effect.
func (w *walker) store(place, value path) {
	if place.steps.isExact() {
		cell, way := place.cell()
		w.cells[cell] = w.replaced(w.load(cell), way, value)
	}
}

// replaced returns a copy of a struct with another value at the end of a way through its fields.
func (w *walker) replaced(old path, way steps, value path) path {
	for first := range way.each() {
		s := w.fresh()
		s.root.fields, s.root.rest = map[steps]path{}, old
		if old.knownFields() != nil {
			s.root.fields, s.root.rest = maps.Clone(old.root.fields), old.root.rest
		}
		s.root.fields[first] = w.replaced(old.field(first), way[len(first):], value)
		return s
	}
	return value
}

// follow takes a summary's steps from a value. It returns a place if they pass through a reference, and else a value.
func (w *walker) follow(p path, way steps, isPlace bool) (_ path, endsAtPlace bool) {
	for s := range way.each() {
		switch {
		case s == address:
			p, isPlace = p.then(s), false
		case s == indirect || s == shortened || s == part:
			if isPlace {
				p = w.load(p)
			}
			if isPlace = s == indirect; isPlace {
				p = p.target()
			} else {
				p = p.sliced(s)
			}
		case isPlace:
			p = p.then(s)
		default:
			p = p.field(s)
		}
	}
	return p, isPlace
}

// sliced returns a slice with the step part or shortened.
func (p path) sliced(how steps) path {
	p = p.whole()
	if array, ok := p.steps.without(address); ok && how == part {
		return path{p.root, array + element + address}
	}
	return p.then(how)
}

// references returns the places that a value of type t refers to directly.
func references(value path, t types.Type) (places []path) {
	switch u := underlying(t).(type) {
	case *types.Pointer, *types.Slice, *types.Map:
		return []path{value.target()}
	case *types.Struct:
		if isValueType(t) {
			return nil
		}
		for f := range u.Fields() {
			places = append(places, references(value.field(fieldStep(f.Name())), f.Type())...)
		}
	}
	return places
}

// join sets the walker's state to what holds after whichever of the states came before.
func (w *walker) join(states ...state) {
	joined := states[0]
	for _, s := range states[1:] {
		switch {
		case s.unreachable:
		case joined.unreachable:
			joined = s
		default:
			maps.Copy(joined.emitted, s.emitted)
			joined.lastCallback, joined.inJob = max(joined.lastCallback, s.lastCallback), joined.inJob && s.inJob
			for cell := range joined.cells {
				if _, ok := s.cells[cell]; !ok && cell.root.Kind != local {
					s.cells[cell] = cell
				}
			}
			for cell, value := range s.cells {
				if other, ok := joined.cells[cell]; ok || cell.root.Kind != local {
					value = w.either(cmp.Or(other, cell), value)
				}
				joined.cells[cell] = value
			}
		}
	}
	w.state = joined
}

// either returns what is known of a value that may be a or b.
func (w *walker) either(a, b path) path {
	switch {
	case a == b:
		return a
	case a.whole() == b.whole():
		return a.sliced(shortened)
	case a.knownFields() == nil && b.knownFields() == nil:
		value := w.fresh()
		if first, second := w.orderOf(a), w.orderOf(b); !first.isFixed() && !second.isFixed() {
			w.setOrder(value, first.and(second))
		}
		return value
	}
	s := w.fresh()
	s.root.fields = map[steps]path{}
	rests := [2]path{a, b}
	for i, p := range rests {
		for name := range p.knownFields() {
			if _, done := s.root.fields[name]; !done {
				s.root.fields[name] = w.either(a.field(name), b.field(name))
			}
			rests[i] = p.root.rest
		}
	}
	s.root.rest = w.either(rests[0], rests[1])
	return s
}
