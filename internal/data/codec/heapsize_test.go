package codec

import (
	"fmt"
	"strings"
	"testing"
)

func TestHeapSizeDependsOnContentAlone(t *testing.T) {
	uneven, nested := map[string]float64{}, map[int]any{}
	for i := range 1000 {
		uneven[strings.Repeat("k", i%300)+fmt.Sprint(i)] = 1
		nested[i] = [][]string{make([]string, i%70), {strings.Repeat("x", i)}}
	}
	list, counts := &node{next: &node{}}, map[int]int{1: 1}
	for name, v := range map[string]any{
		"map order":       uneven,
		"nested maps":     nested,
		"capacity":        make([]float64, 3, 1000),
		"empty slice":     make([]string, 0, 1000),
		"shared pointers": []*node{list, list, list.next},
		"shared maps":     []map[int]int{counts, counts},
	} {
		original, decoded := ValuesOf([]any{v}), ValuesOf([]any{v})
		if err := decoded.Detach(); err != nil {
			t.Fatal(err)
		}
		for _, limit := range []int64{100, 50_000, 1 << 40} {
			for range 5 {
				if got, want := original.HeapSize(limit), decoded.HeapSize(limit); got != want || got > limit {
					t.Fatalf("%s: %d bytes, but %d once decoded, with a limit of %d", name, got, want, limit)
				}
			}
		}
	}
}

func TestTheQuickHeapSizeIsTheSame(t *testing.T) {
	type post struct {
		id     int32
		title  string
		tags   []string
		scores []int16
		reply  *post
	}
	quick := 0
	for n := range 2 * sizeSamples {
		p := post{title: strings.Repeat("x", n), tags: strings.SplitAfter(strings.Repeat("tag ", n), " "), scores: make([]int16, n)}
		for range n % 6 {
			p = post{id: 1, title: "re", reply: new(p)}
		}
		v := ValuesOf([]post{p})
		if _, ok := v.typ.plan.simpleHeapSize(v.first(), 1, simpleDepth); ok {
			quick++
		}
		for _, limit := range []int64{100, 1 << 40} {
			if want, _ := v.typ.plan.anyHeapSize(v.first(), limit, 0); v.HeapSize(limit) != want {
				t.Errorf("record %d, limit %d: %d bytes, want %d", n, limit, v.HeapSize(limit), want)
			}
		}
	}
	if quick < 10 || quick > sizeSamples {
		t.Errorf("%d records took the quick way", quick)
	}
}

func TestHeapSizeOfACycleIsTheLimit(t *testing.T) {
	ring, slice, table := &node{next: &node{}}, []any{nil, nil}, map[int]any{}
	ring.next.next, slice[0], slice[1], table[0], table[1] = ring, slice, slice, table, table
	for _, v := range []any{ring, slice, table} {
		if size := ValuesOf([]any{v}).HeapSize(1 << 40); size != 1<<40 {
			t.Errorf("a cyclic %T has %d bytes", v, size)
		}
	}
}
