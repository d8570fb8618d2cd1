package rdd

import (
	"fmt"
	"reflect"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/engine/operator"
)

// orderBy is the natural order of f of each record. S has been checked.
type orderBy[T, S any] struct{ f func(T) S }

func (o *orderBy[T, S]) Comparison() func(a, b codec.Values) int {
	keys := make([]S, 2)
	first, second := codec.ValuesOf(keys), codec.ValuesOf(keys[1:])
	return func(a, b codec.Values) int {
		keys[0], keys[1] = o.f(*codec.PointerTo(a).(*T)), o.f(*codec.PointerTo(b).(*T))
		return first.Compare(second)
	}
}

func (o *orderBy[T, S]) SortKey() func(codec.Values, []byte) []byte {
	keys := make([]S, 1)
	key := codec.ValuesOf(keys)
	return func(v codec.Values, dst []byte) []byte {
		keys[0] = o.f(*codec.PointerTo(v).(*T))
		return key.AppendKey(dst)
	}
}

// checkOrder says what is wrong with the function of an [orderBy].
func checkOrder(f any) error {
	if reflect.ValueOf(f).IsNil() {
		return errNilFunction
	}
	return codec.TypeOf(reflect.TypeOf(f).Out(0)).CheckKey()
}

// SortValuesBy orders each group of GroupByKey or MapGroups by the natural order of f, smallest first
// unless [Descending] is given, and equal values as they came. It ranks the values of TopPerKey.
func SortValuesBy[V, S any](f func(V) S) Option {
	return Option{sortValuesByOption, valueOrder{&orderBy[V, S]{f}, reflect.TypeOf(f).In(0)}, checkOrder(f)}
}

// valueOrder is the value of [SortValuesBy].
type valueOrder struct {
	operator.Ordering
	values reflect.Type
}

// valueOrder returns the order that [SortValuesBy] gives to the values of some pairs, or nil.
func (opts options) valueOrder(pairs operator.PairType) (operator.Ordering, error) {
	option, given := opts.find(sortValuesByOption)
	if !given {
		return nil, nil
	}
	order := option.(valueOrder)
	if _, value := operator.Fields(pairs); value.Reflect() != order.values {
		return nil, fmt.Errorf("the function of SortValuesBy does not take the values, which have type %v", value.Reflect())
	}
	return order.Ordering, nil
}
