package codec

import (
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// A plan is a type flattened into operations. Nested structs leave no trace in it but offsets.
type plan struct {
	typ   reflect.Type
	desc  unsafe.Pointer
	size  int
	ops   []op
	shape shape

	minWidth    int  // no encoding is shorter
	fixed       bool // and none is longer
	pointerFree bool
	shallow     bool // points to nothing but strings and pointer-free slices
	built       bool

	payload *plan // for a list node, all but the link, which is the last of ops
}

// asListNode splits off the pointer to the next node, if pl has one, so that a loop can follow it.
func (pl *plan) asListNode() (payload *plan, link *op) {
	if pl.payload == nil {
		return pl, nil
	}
	return pl.payload, &pl.ops[len(pl.ops)-1]
}

// allOps returns the operations of pl and of all the plans that it leads to, each once.
func (pl *plan) allOps() (ops []*op) {
	plans := []*plan{pl}
	for i := 0; i < len(plans); i++ { // the loop appends to it
		for j := range plans[i].ops {
			o := &plans[i].ops[j]
			ops = append(ops, o)
			for _, next := range []*plan{o.key, o.elem} {
				if next != nil && !slices.Contains(plans, next) {
					plans = append(plans, next)
				}
			}
		}
	}
	return ops
}

type opKind uint8

const (
	opBytes opKind = iota
	opWord         // opBytes of 8 bytes
	opHalf         // opBytes of 4 bytes
	opString
	opSlice
	opPointer
	opArray
	opMap
	opInterface
	opCustom
	opRefused
)

type op struct {
	kind    opKind
	offset  int
	n       int   // bytes to copy, or the length of an array
	elem    *plan // what a slice, pointer, array or map holds
	key     *plan
	typ     reflect.Type
	custom  *Custom
	dynamic *dynamicTypes
	path    string // from the plan's type to this field
	refusal string
}

var (
	plans     sync.Map // reflect.Type to a finished *plan
	compiling sync.Mutex
)

func planFor(t reflect.Type) *plan {
	if pl, ok := plans.Load(t); ok {
		return pl.(*plan)
	}
	compiling.Lock()
	defer compiling.Unlock()
	c := compiler{started: map[reflect.Type]*plan{}}
	root := c.refer(t)
	for i := 0; i < len(c.queue); i++ { //nolint:intrange // the loop appends to it
		c.build(c.queue[i])
	}
	for _, pl := range c.queue {
		pl.shallow = !slices.ContainsFunc(pl.ops, func(o op) bool {
			return o.kind > opSlice || o.kind == opSlice && !o.elem.pointerFree
		})
	}
	for _, pl := range c.queue {
		plans.Store(pl.typ, pl)
	}
	return root
}

// A compiler builds the plans for one type and all that it refers to.
type compiler struct {
	started map[reflect.Type]*plan
	queue   []*plan
}

// refer returns t's plan, which may be built only later: types can be recursive.
func (c *compiler) refer(t reflect.Type) *plan {
	if pl, ok := plans.Load(t); ok {
		return pl.(*plan)
	}
	pl := c.started[t]
	if pl == nil {
		pl = &plan{typ: t, desc: descriptor(t), size: int(t.Size()), fixed: true, pointerFree: !HasPointers(t)}
		c.started[t] = pl
		c.queue = append(c.queue, pl)
	}
	return pl
}

func (c *compiler) build(pl *plan) *plan {
	if pl.built {
		return pl
	}
	pl.built = true
	c.flatten(pl, pl.typ, 0, "")
	pl.shape = pl.chooseShape()
	link := -1
	for i := range pl.ops {
		switch o := &pl.ops[i]; {
		case o.kind == opBytes && o.n == 8:
			o.kind = opWord
		case o.kind == opBytes && o.n == 4:
			o.kind = opHalf
		case o.kind == opPointer && o.elem == pl:
			link = i
		}
	}
	if link >= 0 {
		o := pl.ops[link]
		pl.ops = append(slices.Delete(pl.ops, link, link+1), o)
		pl.payload = &plan{size: pl.size, ops: pl.ops[:len(pl.ops)-1]}
	}
	return pl
}

func (c *compiler) flatten(pl *plan, t reflect.Type, offset int, path string) {
	o := op{offset: offset, typ: t, path: path}
	if o.custom, o.refusal = Rule(t); o.custom != nil {
		o.kind = opCustom
		pl.addVariable(o)
		return
	}
	if o.refusal != "" {
		o.kind = opRefused
		pl.addVariable(o)
		return
	}
	switch t.Kind() {
	case reflect.Struct:
		for _, f := range Fields(t) {
			c.flatten(pl, f.Type, offset+int(f.Offset), path+"."+f.Name)
		}
		return
	case reflect.Array:
		if t.Size() > 0 {
			o.kind, o.n, o.elem = opArray, t.Len(), c.build(c.refer(t.Elem()))
			pl.addArray(o)
		}
		return
	case reflect.String:
		o.kind = opString
	case reflect.Slice:
		o.kind, o.elem = opSlice, c.refer(t.Elem())
	case reflect.Pointer:
		o.kind, o.elem = opPointer, c.refer(t.Elem())
	case reflect.Map:
		o.kind, o.key, o.elem = opMap, c.refer(t.Key()), c.refer(t.Elem())
	case reflect.Interface:
		o.kind, o.dynamic = opInterface, &dynamicTypes{iface: t, hasMethods: t.NumMethod() > 0}
	case reflect.Func:
		o.kind, o.refusal = opRefused, "a record cannot hold a function"
	default:
		pl.addBytes(offset, int(t.Size()))
		return
	}
	pl.addVariable(o)
}

// addVariable adds an operation that writes one byte or more.
func (pl *plan) addVariable(o op) {
	pl.ops = append(pl.ops, o)
	pl.minWidth++
	pl.fixed = false
}

func (pl *plan) addArray(o op) {
	if o.elem.shape == shapeDense {
		pl.addBytes(o.offset, o.n*o.elem.size)
		return
	}
	pl.ops = append(pl.ops, o)
	pl.minWidth += o.n * o.elem.minWidth
	pl.fixed = pl.fixed && o.elem.fixed
}

// addBytes joins neighbouring fields into one copy, but never across padding.
func (pl *plan) addBytes(offset, n int) {
	pl.minWidth += n
	if i := len(pl.ops) - 1; i >= 0 && pl.ops[i].kind == opBytes && pl.ops[i].offset+pl.ops[i].n == offset {
		pl.ops[i].n += n
		return
	}
	pl.ops = append(pl.ops, op{kind: opBytes, offset: offset, n: n})
}

// HasPointers reports whether the garbage collector must scan a value of type t.
func HasPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Struct:
		for f := range t.Fields() {
			if HasPointers(f.Type) {
				return true
			}
		}
		return false
	case reflect.Array:
		return t.Len() > 0 && HasPointers(t.Elem())
	default:
		return t.Kind() > reflect.Complex128
	}
}
