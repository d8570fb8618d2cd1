package closure

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/hibana-go/hibana/internal/data/codec"
)

// A layout is a type flattened into slots. It leaves out padding.
type layout struct {
	typ    reflect.Type
	size   int
	slots  []slot
	plain  bool // nothing to follow or to refuse
	dense  bool // all bytes, with no padding
	direct bool // an interface holds the value in its data word
}

type slotKind uint8

const (
	slotBytes slotKind = iota
	slotString
	slotArray
	slotPointer
	slotSlice
	slotMap
	slotFunc
	slotInterface
	slotTime
	slotZone
	slotCustom
	slotHandle
	slotRefused
)

type slot struct {
	kind   slotKind
	offset int
	n      int // bytes, or the length of an array
	typ    reflect.Type
	path   string
	custom *codec.Custom
	reason string
	// capture counts from 1 the variable of a closure that the slot lies in. It is 0 in any other type.
	capture int

	elem, key func() *layout // lazy, since types can be recursive
}

var layouts sync.Map // reflect.Type to *layout

func layoutOf(t reflect.Type) *layout {
	if l, ok := layouts.Load(t); ok {
		return l.(*layout)
	}
	l := &layout{typ: t, size: int(t.Size()), plain: true, direct: codec.StoredDirectly(t)}
	l.flatten(t, 0, "")
	l.dense = l.size == 0 || len(l.slots) == 1 && l.slots[0].kind == slotBytes && l.slots[0].n == l.size
	shared, _ := layouts.LoadOrStore(t, l)
	return shared.(*layout)
}

var frameLayouts sync.Map // reflect.Type to *layout

// frameLayout is for the struct behind a func value. It leaves out the first field, the address of
// the code, and describes the rest as the user knows them: the compiler keeps no names.
func frameLayout(t reflect.Type) *layout {
	if l, ok := frameLayouts.Load(t); ok {
		return l.(*layout)
	}
	l := &layout{typ: t, size: int(t.Size()), plain: true}
	for i, f := range slices.Collect(t.Fields())[1:] {
		role := "captured"
		if f.Name == "R" {
			role = "receiver"
		}
		first := len(l.slots)
		l.flatten(f.Type, int(f.Offset), fmt.Sprintf(" → (%s %v)", role, f.Type))
		for j := first; j < len(l.slots); j++ {
			l.slots[j].capture = i + 1
		}
	}
	shared, _ := frameLayouts.LoadOrStore(t, l)
	return shared.(*layout)
}

func lazyLayout(t reflect.Type) func() *layout {
	return sync.OnceValue(func() *layout { return layoutOf(t) })
}

func (l *layout) flatten(t reflect.Type, offset int, path string) {
	s := classify(t)
	s.offset, s.typ, s.path = offset, t, path
	switch {
	case t.Size() == 0:
	case s.kind == slotBytes && t.Kind() == reflect.Struct:
		for _, f := range codec.Fields(t) {
			l.flatten(f.Type, offset+int(f.Offset), path+"."+f.Name)
		}
	case s.kind == slotBytes, s.kind == slotArray && s.elem().dense:
		if last := len(l.slots) - 1; last >= 0 && l.slots[last].kind == slotBytes && l.slots[last].offset+l.slots[last].n == offset {
			l.slots[last].n += int(t.Size())
		} else {
			l.slots = append(l.slots, slot{kind: slotBytes, offset: offset, n: int(t.Size())})
		}
	default:
		l.slots = append(l.slots, s)
		l.plain = l.plain && (s.kind == slotString || s.kind == slotTime || s.kind == slotArray && s.elem().plain)
	}
}

// classify returns slotBytes for a struct that is sent field by field.
func classify(t reflect.Type) slot {
	if _, ok := handles[t]; ok {
		return slot{kind: slotHandle}
	}
	custom, reason := codec.Rule(t)
	if declared := refusalFor(t); declared != "" {
		reason = declared
	} else if t.Kind() == reflect.Pointer && strings.HasPrefix(t.String(), "go.shape.*uint8") {
		// All pointer type arguments share one compiled body, which knows them as *uint8.
		reason = "its type is a type parameter that stands for a pointer, and generic code does not record to what; capture it in an interface value, or outside the generic function"
	}
	switch {
	case reason != "":
		return slot{kind: slotRefused, reason: reason}
	case t == reflect.TypeFor[*time.Location]():
		return slot{kind: slotZone}
	case custom != nil && t.ConvertibleTo(reflect.TypeFor[time.Time]()):
		return slot{kind: slotTime}
	case custom != nil:
		return slot{kind: slotCustom, custom: custom}
	}
	switch t.Kind() {
	case reflect.String:
		return slot{kind: slotString}
	case reflect.Array:
		return slot{kind: slotArray, n: t.Len(), elem: lazyLayout(t.Elem())}
	case reflect.Pointer:
		return slot{kind: slotPointer, elem: lazyLayout(t.Elem())}
	case reflect.Slice:
		return slot{kind: slotSlice, elem: lazyLayout(t.Elem())}
	case reflect.Map:
		return slot{kind: slotMap, key: lazyLayout(t.Key()), elem: lazyLayout(t.Elem())}
	case reflect.Func:
		return slot{kind: slotFunc}
	case reflect.Interface:
		return slot{kind: slotInterface}
	default:
		return slot{kind: slotBytes}
	}
}

// at returns the address of the i'th value from base.
func (l *layout) at(base unsafe.Pointer, i int) unsafe.Pointer { return unsafe.Add(base, i*l.size) }

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// interfaceWords is an interface value. If the interface has methods, table points to a methodTable,
// and otherwise to the type of the value.
type interfaceWords struct{ table, data unsafe.Pointer }

type methodTable struct{ iface, concrete unsafe.Pointer }

// held returns the type of the value in a non-nil interface of type iface.
func (w *interfaceWords) held(iface reflect.Type) reflect.Type {
	if iface.NumMethod() > 0 {
		return codec.TypeAt((*methodTable)(w.table).concrete)
	}
	return codec.TypeAt(w.table)
}

// isError reports whether a non-nil interface of type iface is an error, perhaps by a generic name.
func (w *interfaceWords) isError(iface reflect.Type) bool {
	return iface.NumMethod() == 1 && codec.TypeAt((*methodTable)(w.table).iface) == errorType
}
