package check

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// This file follows the order of a map through slices, sequences and RDDs, to an operation that it breaks.

// keepsOrder has the operations whose records come in an order that follows from that of their inputs.
var keepsOrder = words(`Map TryMap MapConcurrent FilterMap Filter FlatMap MapToPair FlatMapToPair KeyBy Process MapPartitions
	Keys Values MapValues FlatMapValues Pairs AsPairs Union Coalesce Cache Persist Named Pipe ZipPartitions Cartesian`)

// Of those, keepsRecords has the ones that pass records on as they are, and takesPartitions the ones whose function
// decides the order.
var (
	keepsRecords    = words("Filter Union Coalesce Cache Persist Named Pairs AsPairs")
	takesPartitions = words("MapPartitions ZipPartitions")
)

// needsOrder says what goes wrong in each operation that picks records by their position.
var needsOrder = map[string]string{
	"RandomSplit":     "puts some records in several parts and others in none",
	"Sample":          "takes other records for the same seed",
	"SampleByKey":     "takes other records for the same seed",
	"TakeSample":      "takes other records for the same seed",
	"Zip":             "pairs the wrong records",
	"ZipWithIndex":    "numbers the records differently in each action",
	"ZipWithUniqueID": "numbers the records differently in each action",
}

// and returns the order of values that depends on both o and other.
func (o Order) and(other Order) Order {
	params := slices.Concat(o.Params, other.Params)
	slices.Sort(params)
	return Order{cmp.Or(o.MapRange, other.MapRange), slices.Compact(params), cmp.Or(o.Within, other.Within)}
}

func (o Order) isFixed() bool { return o.MapRange == nil && len(o.Params) == 0 && o.Within == nil }

func (w *walker) mapOrderAt(pos token.Pos) Order {
	if w.silenced[w.lineOf(pos)] {
		return Order{}
	}
	return Order{MapRange: new(w.siteAt(pos))}
}

func (w *walker) orderOf(value path) Order {
	order, known := w.orders[value.whole()]
	if !known && value.root.Kind == parameter && value.steps == "" {
		return Order{Params: []int{value.root.Index}}
	}
	return order
}

func (w *walker) setOrder(value path, order Order) {
	if value.steps.isExact() {
		w.orders[value.whole()] = order
	}
}

// forgetOrder takes a slice whose elements a call has changed to be sorted.
func (w *walker) forgetOrder(place path) {
	place.steps, _ = place.steps.without(element)
	if slice, ok := place.steps.without(indirect); ok {
		w.setOrder(path{place.root, slice}, Order{})
	}
}

// loopOrder returns the order of the iterations of the current loops that began after a root was made.
func (w *walker) loopOrder(serial int) (order Order) {
	for _, l := range w.loops {
		if l.serial >= serial {
			order = order.and(l.order)
		}
	}
	return order
}

// applyOrder is the part of [walker.apply] that concerns order.
func (w *walker) applyOrder(f *types.Func, s *Summary, c call, result path) {
	for _, need := range s.NeedsOrder {
		if arg, ok := c.args[need.Param]; ok {
			w.requireOrder(arg, need.Operation, w.seenFrom(need.Site, f, c.pos, true))
		}
	}
	w.setOrder(result, w.orderAtCall(s.ResultOrder, f, c))
}

// orderAtCall returns what an order in the summary of f means to its caller.
func (w *walker) orderAtCall(inner Order, f *types.Func, c call) (order Order) {
	if inner.MapRange != nil && !w.silenced[w.lineOf(c.pos)] {
		order.MapRange = new(w.seenFrom(*inner.MapRange, f, c.pos, false))
	}
	for _, param := range inner.Params {
		if arg, ok := c.args[param]; ok {
			order = order.and(w.orderOf(arg))
		}
	}
	order.Within = inner.Within // the function may have sorted those of its arguments
	return order
}

// orderAfter returns the order of the RDD that an operation makes.
func (w *walker) orderAfter(f *types.Func, c call, x *ast.CallExpr) (order Order) {
	signature := f.Signature()
	for i := receiver; i < signature.Params().Len(); i++ {
		arg, ok := c.args[i]
		if !ok || i != receiver && !isDriverType(signature.Params().At(i).Type()) {
			continue
		}
		if needsOrder[f.Name()] != "" {
			w.requireOrder(arg, f.Name(), w.siteAt(c.pos))
		}
		order = order.and(w.orderOf(arg))
	}
	if !keepsOrder[f.Name()] {
		return Order{}
	}
	if keepsRecords[f.Name()] {
		return order
	}
	within := order.Within
	order.Within = nil
	tasks := w.tasksOf(x)
	if len(tasks) == 0 {
		return order
	}
	t := tasks[0]
	own := t.order()
	if own.MapRange != nil && own.MapRange.Where == "" { // the task function is the library's own
		own.MapRange = new(w.siteAt(t.arg.Pos()))
	}
	followsInput := slices.ContainsFunc(own.Params, func(i int) bool { return slices.Contains(t.role.Records, i) })
	switch {
	case !t.role.Sequence && len(t.role.Emits) == 0: // the order is that inside the one record
		order.Within = own.MapRange
		return order
	case takesPartitions[f.Name()] && !followsInput: // it has sorted its input, or summed it up
		order = Order{}
	case !takesPartitions[f.Name()] && followsInput:
		order.MapRange = cmp.Or(order.MapRange, within)
	}
	return order.and(Order{MapRange: own.MapRange})
}

// order says what decides the order of a task function's records, or of the elements of the slice that it returns.
func (t taskFunction) order() (order Order) {
	if len(t.role.Emits) == 0 {
		return t.summary.ResultOrder
	}
	for _, callback := range t.emitters() {
		order = order.and(callback.Order)
	}
	return order
}

func (w *walker) requireOrder(input path, operation string, site Site) {
	if w.silenced[w.lineOf(site.pos)] {
		return
	}
	order := w.orderOf(input)
	if order.MapRange != nil {
		w.reportAt(MapOrder, *order.MapRange, site.pos, "records come in the order of a map, which differs each time they are computed, "+
			"so %s (%s) %s; range over slices.Sorted(maps.Keys(m))", operation, site.Where, needsOrder[operation])
	}
	for _, param := range order.Params {
		if !slices.ContainsFunc(w.summary.NeedsOrder, func(n OrderNeed) bool { return n.Param == param }) {
			w.summary.NeedsOrder = append(w.summary.NeedsOrder, OrderNeed{param, operation, site})
		}
	}
}
