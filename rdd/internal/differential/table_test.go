package differential

import (
	"cmp"
	"fmt"
	"slices"
)

// A table is the model of a dataset: its rows, and what the API specifies about their arrangement.
type table struct {
	pairs bool
	parts [][]row
	// placed says that each row's partition is specified. Otherwise only their number is.
	placed bool
	// order applies within each partition if the table is placed, and else to all rows together.
	order       order
	partitioner partitioner
	// located says that partitions may prefer a host, which lets Coalesce group them otherwise.
	located bool
	// fewKeys marks a sort for which Spark may make fewer partitions than it was asked for.
	fewKeys bool
	// shuffled says of each input whether it was read through a shuffle.
	shuffled []bool
}

type order int

const (
	unordered order = iota
	byKey           // but rows with equal keys in any order
	inOrder
)

// The zero partitioner is none. Range partitioners are told apart by the step that made them.
type partitioner struct {
	kind  string
	n     int
	maker string
}

const hashed, modular, ranged = "hash", "modulo", "range"

func (t table) rows() []row { return slices.Concat(t.parts...) }

func (t table) exact() bool { return t.placed && t.order == inOrder }

func column(rows []row, which int) []int64 {
	numbers := make([]int64, len(rows))
	for i, r := range rows {
		numbers[i] = r[which]
	}
	return numbers
}

func plainRows(values ...int64) []row {
	rows := make([]row, len(values))
	for i, v := range values {
		rows[i][value] = v
	}
	return rows
}

func compareRows(a, b row) int {
	return cmp.Or(cmp.Compare(a[key], b[key]), cmp.Compare(a[value], b[value]))
}

func sortedRows(rows []row) []row { return slices.SortedFunc(slices.Values(rows), compareRows) }

func distinctRows(rows []row) []row { return slices.Compact(sortedRows(rows)) }

func groups(rows []row) map[int64][]int64 {
	byKey := map[int64][]int64{}
	for _, r := range rows {
		byKey[r[key]] = append(byKey[r[key]], r[value])
	}
	return byKey
}

func distinctKeys(rows []row) []int64 {
	return slices.Compact(slices.Sorted(slices.Values(column(rows, key))))
}

// slice cuts items into n runs as Parallelize does.
func slice[T any](items []T, n int) [][]T {
	runs := make([][]T, n)
	for i := range runs {
		runs[i] = items[i*len(items)/n : (i+1)*len(items)/n]
	}
	return runs
}

// matches checks partitions against all that is specified of the table.
func (t table) matches(got [][]row) error {
	if len(got) != len(t.parts) {
		return fmt.Errorf("%d partitions, want %d", len(got), len(t.parts))
	}
	if !t.placed {
		return sameRows(slices.Concat(got...), t.rows(), t.order)
	}
	for i := range got {
		if err := sameRows(got[i], t.parts[i], t.order); err != nil {
			return fmt.Errorf("partition %d: %w", i, err)
		}
	}
	return nil
}

func sameRows(got, want []row, o order) error {
	if o == byKey && !slices.Equal(column(got, key), column(want, key)) {
		return fmt.Errorf("keys %s, want %s", brief(column(got, key)), brief(column(want, key)))
	}
	if o != inOrder {
		got, want = sortedRows(got), sortedRows(want)
	}
	if slices.Equal(got, want) {
		return nil
	}
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	return fmt.Errorf("after %d equal rows come %s, want %s", same, brief(got[same:]), brief(want[same:]))
}
