package closure

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/hibana-go/hibana/internal/data/codec"
)

// An Error says which value cannot be sent to executors, and why.
type Error struct {
	// Function, File and Line name the innermost of the user's functions that captures the value, if any
	// does. A method value has no File.
	Function string
	File     string
	Line     int
	// Path leads from there to the value, as in "(captured *main.config).out".
	Path   string
	Type   string
	Reason string

	// Advice says what to do instead, unless Reason does.
	Advice string

	cause error
	// The value lies in one of the variables that Function captures, which Path starts by calling label.
	variable, variables int
	label               string
}

func (e *Error) Error() string {
	subject := "a value"
	if e.Function != "" {
		subject = e.describeFunction()
	}
	message := fmt.Sprintf("cannot send %s to executors: %s, of type %s: %s", subject, e.namedPath(), e.Type, e.Reason)
	if e.Advice != "" {
		message += "; " + e.Advice
	}
	return message
}

func (e *Error) describeFunction() string {
	if e.File == "" {
		return "function " + e.Function
	}
	return fmt.Sprintf("function %s (%s:%d)", e.Function, e.File, e.Line)
}

// describeValue names the value, for a message of another kind.
func (e *Error) describeValue() string {
	if e.Function == "" {
		return fmt.Sprintf("a %s that it was sent with", e.Type)
	}
	return fmt.Sprintf("%s, which %s captures", e.namedPath(), e.describeFunction())
}

// namedPath returns Path with the name of the captured variable, if the function's source can be read.
func (e *Error) namedPath() string {
	rest, ok := strings.CutPrefix(e.Path, e.label)
	if !ok || e.File == "" || e.variable >= e.variables {
		return e.Path
	}
	if name := capturedName(e.File, e.Line, e.variable, e.variables); name != "" {
		return name + rest
	}
	return e.Path
}

// Unwrap returns the error of the hook that refused the value, if one did.
func (e *Error) Unwrap() error { return e.cause }

const rootName = "value"

// refuse describes the slot at here, by following the way that led to it back to a user's function.
func (g *graph) refuse(here place, reason string) *Error {
	const maxSteps = 24
	e := &Error{Type: asWritten(here.valueType().String()), Reason: reason}
	var steps []string
	for ; here.piece >= 0 && e.Function == ""; here = g.pieces[here.piece].origin {
		pc := &g.pieces[here.piece]
		if len(steps) < maxSteps {
			steps = append(steps, here.path(pc))
		} else {
			steps[maxSteps-2], steps[maxSteps-1] = "…", here.path(pc)
		}
		if pc.kind == frame {
			e.setFunction(*(*uintptr)(pc.at))
			e.setVariable(pc.layout.typ, here)
		}
	}
	if e.Function == "" {
		steps = append(steps, rootName)
	}
	slices.Reverse(steps)
	e.Path = asWritten(strings.TrimPrefix(strings.Join(steps, ""), " → "))
	return e
}

// asWritten drops the compiler's mark on the type arguments of generic code.
func asWritten(types string) string { return strings.ReplaceAll(types, "go.shape.", "") }

func (p *place) valueType() reflect.Type {
	if p.dynamic != nil {
		return p.dynamic
	}
	return p.slot.typ
}

// path returns the way from pc, which holds the place, to its slot.
func (p *place) path(pc *piece) string {
	var prefix string
	switch {
	case p.outer != nil && p.outer.slot.kind == slotArray:
		prefix = fmt.Sprintf("%s[%d]", p.outer.path(pc), p.index)
	case p.outer != nil:
		prefix = p.outer.path(pc)
	case pc.kind == table && p.inKey:
		prefix = "[key]"
	case pc.kind == table:
		prefix = "[…]"
		if key, _ := pc.entries.at(p.index); key.Kind() == reflect.String {
			prefix = fmt.Sprintf("[%.40q]", key.String())
		}
	case pc.kind == block && (pc.n > 1 || pc.origin.slot.kind == slotSlice):
		prefix = fmt.Sprintf("[%d]", p.index)
	}
	if p.dynamic != nil {
		return fmt.Sprintf("%s%s.(%v)", prefix, p.slot.path, p.dynamic)
	}
	return prefix + p.slot.path
}

// setFunction names the function at code, unless it belongs to the standard library.
func (e *Error) setFunction(code uintptr) {
	// The first instruction may belong to an inlined call, whose frames come before the function's own.
	var f runtime.Frame
	for frames, more := runtime.CallersFrames([]uintptr{code + 1, 0}), true; more && f.Func == nil; {
		f, more = frames.Next()
	}
	name, isMethodValue := strings.CutSuffix(f.Function, "-fm")
	folder := strings.LastIndexByte(name, '/') + 1
	pkg, _, _ := strings.Cut(name[folder:], ".")
	if codec.IsStandard(name[:folder]+pkg) && !isMethodValue {
		return
	}
	e.Function = name[folder:]
	if !isMethodValue {
		e.File, e.Line = f.File, f.Line
	}
}

// setVariable notes in which of a closure's variables a place lies.
func (e *Error) setVariable(frame reflect.Type, here place) {
	for here.outer != nil {
		here = *here.outer
	}
	e.variable, e.variables = here.slot.capture-1, frame.NumField()-1
	if isDictionary(frame.Field(e.variables).Type) {
		e.variables--
	}
	e.label = asWritten(fmt.Sprintf("(captured %v)", frame.Field(here.slot.capture).Type))
}

// isDictionary reports whether t may be that of the extra variable that a closure in generic code captures last.
func isDictionary(t reflect.Type) bool {
	return t.Kind() == reflect.UnsafePointer ||
		t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Array && t.Elem().Elem().Kind() == reflect.Uintptr
}
