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
	return Order{cmp.Or(o.MapRange, other.MapRange), slices.Compact(params)}
}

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
	var order Order
	if site := s.ResultOrder.MapRange; site != nil && !w.silenced[w.lineOf(c.pos)] {
		order.MapRange = new(w.seenFrom(*site, f, c.pos, false))
	}
	for _, param := range s.ResultOrder.Params {
		if arg, ok := c.args[param]; ok {
			order = order.and(w.orderOf(arg))
		}
	}
	w.setOrder(result, order)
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
	for _, t := range w.tasksOf(x) {
		order = order.and(Order{MapRange: t.mapRange()})
	}
	return order
}

// mapRange returns the range over a map that decides the order of a task function's records, or nil.
func (t taskFunction) mapRange() *Site {
	for _, callback := range t.emitters() {
		if callback.MapRange != nil {
			return callback.MapRange
		}
	}
	if t.role.Sequence {
		return t.summary.ResultOrder.MapRange
	}
	return nil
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
