// Package lib is a second package of the module, whose functions the job calls.
package lib

import (
	"database/sql"
	"iter"
	"slices"
	"sync"

	"github.com/hibana-go/hibana/rdd"
)

var (
	limit int
	Calls int
)

func SetLimit(n int) { limit = n }

func Small(n int) bool { return n < limit }

func Count(n int) int {
	Calls++
	return n
}

func Median(xs []int) int {
	slices.Sort(xs)
	return xs[len(xs)/2]
}

func SafeMedian(xs []int) int { return Median(slices.Clone(xs)) }

func Windows(n int, emit func([]int)) {
	window := make([]int, 1)
	for i := range n {
		window[0] = i
		emit(window)
	}
}

func Numbering() func(int) int {
	next := 0
	return func(int) int {
		next++
		return next
	}
}

func Each(r rdd.RDD[int], f func(int) int) rdd.RDD[int] { return r.Map(f) }

func Halves(r rdd.RDD[int]) []rdd.RDD[int] { return r.Cache().RandomSplit([]float64{1, 1}, 1) }

type Store struct{ db *sql.DB }

func Open() *Store { return &Store{db: new(sql.DB)} }

func (s *Store) Has(int) bool { return s.db != nil }

var (
	once  sync.Once
	table map[int]int
)

func Table() map[int]int {
	once.Do(func() { table = map[int]int{1: 2} })
	return table
}

func Chunks(in iter.Seq[int]) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		var chunk []int
		for n := range in {
			if chunk = append(chunk, n); len(chunk) == 10 {
				yield(chunk)
				chunk = chunk[:0]
			}
		}
	}
}

func Logged(f func(int)) func(int) {
	return func(n int) {
		println(n)
		f(n)
	}
}

func Copy(in iter.Seq[int], emit func(int) bool) {
	for n := range in {
		emit(n)
	}
}
