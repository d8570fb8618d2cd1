package differential

import (
	"fmt"
	"iter"
	"strconv"
	"strings"
)

// An element stands for a number in Hibana's records, and has the same order. The three types
// take different paths through codecs, tables and sorts.
type element interface {
	int64 | string | compound
}

// A compound's bytes begin alike, so a sort cannot tell them apart by a prefix.
type compound struct {
	Kind string
	high int16
	Low  float64
}

// offset makes some elements negative.
const offset = 10

// padding makes a third of the strings larger. It changes only between runs, and only in local mode.
var padding string

func wrap[T element](x int64) (e T) {
	switch e := any(&e).(type) {
	case *int64:
		*e = x - offset
	case *string: // from empty to long, and not always text
		if *e = fmt.Sprintf("%07d", x); x%3 == 1 {
			*e += strings.Repeat("\x00\xffé", int(x%17)) + padding
		} else {
			*e = strings.TrimRight(*e, "0")
		}
	case *compound:
		*e = compound{"a compound element", int16(x/64 - offset), float64(x%64-offset) / 2}
	}
	return e
}

func unwrap[T element](e T) (x int64) {
	switch e := any(e).(type) {
	case int64:
		x = e + offset
	case string:
		x = parse((e + "0000000")[:7])
	case compound:
		x = (int64(e.high)+offset)*64 + int64(e.Low*2) + offset
	}
	if wrap[T](x) != e {
		panic(fmt.Sprintf("damaged element %#v", e))
	}
	return x
}

func parse(digits string) int64 { return must(strconv.ParseInt(strings.TrimSpace(digits), 10, 64)) }

func mapped[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

func wrapped[T element](numbers []int64) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, x := range numbers {
			if !yield(wrap[T](x)) {
				return
			}
		}
	}
}

func lift[T element](f func(int64) int64) func(T) T {
	return func(e T) T { return wrap[T](f(unwrap(e))) }
}

func lift2[T element](f func(a, b int64) int64) func(a, b T) T {
	return func(a, b T) T { return wrap[T](f(unwrap(a), unwrap(b))) }
}

func identity[T any](v T) T { return v }

type modulo[T element] struct{ n int }

func (m modulo[T]) NumPartitions() int { return m.n }

func (m modulo[T]) Partition(k T) int { return int(unwrap(k) % int64(m.n)) }
