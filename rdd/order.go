package rdd

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/hibana-go/hibana/internal/codec"
)

// ordering is an order of records, as plain data. Each task makes its own functions from it, since they hold buffers.
type ordering[T any] interface {
	// comparison returns -1, 0 or 1.
	comparison() func(a, b T) int
	// sortKey appends bytes that order as the record does.
	sortKey() func(dst []byte, v T) []byte
}

// naturalOrder is the key rule. T has been checked.
type naturalOrder[T any] struct{}

func (naturalOrder[T]) comparison() func(a, b T) int {
	key, _ := codec.OrderFor[T]()
	return func(a, b T) int { return key.Compare(&a, &b) }
}

func (naturalOrder[T]) sortKey() func([]byte, T) []byte {
	key, _ := codec.OrderFor[T]()
	return func(dst []byte, v T) []byte { return key.Append(dst, &v) }
}

// orderBy is the natural order of f of each record. S has been checked.
type orderBy[T, S any] struct{ f func(T) S }

func (o orderBy[T, S]) comparison() func(a, b T) int {
	compare := naturalOrder[S]{}.comparison()
	return func(a, b T) int { return compare(o.f(a), o.f(b)) }
}

func (o orderBy[T, S]) sortKey() func([]byte, T) []byte {
	key, _ := codec.OrderFor[S]()
	return func(dst []byte, v T) []byte {
		s := o.f(v)
		return key.Append(dst, &s)
	}
}

func (o orderBy[T, S]) check() error { return cmp.Or(checkFunctions(o), keyTypeOf[S]().err) }

// SortValuesBy orders each group of GroupByKey or MapGroups by the natural order of f, smallest first
// unless [Descending] is given, and equal values as they came. It ranks the values of TopPerKey.
func SortValuesBy[V, S any](f func(V) S) Option {
	order := orderBy[V, S]{f}
	return Option{sortValuesByOption, order, order.check()}
}

// valueOrderOf returns the order that [SortValuesBy] gives, or nil.
func valueOrderOf[V any](opts options) (ordering[V], error) {
	value, given := opts.find(sortValuesByOption)
	order, ok := value.(ordering[V])
	if given && !ok {
		return nil, fmt.Errorf("the function of SortValuesBy does not take the values, which have type %v", reflect.TypeFor[V]())
	}
	return order, nil
}
