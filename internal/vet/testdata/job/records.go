package main

import (
	"bufio"
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"sort"

	"github.com/hibana-go/hibana/internal/vet/testdata/lib"
	"github.com/hibana-go/hibana/rdd"
)

type post struct {
	ID     int
	Tags   []int
	Parent *post
}

func (p *post) detach() { p.Tags = slices.Clone(p.Tags) }

func (p post) tags() []int { return p.Tags }

func changedInputs(ctx context.Context, posts rdd.RDD[post], lists rdd.RDD[[]int]) {
	posts.Map(func(p post) post {
		p.ID = 1
		p.Tags[0] = 1       // want inputs: the function of Map changes a record
		p.Parent.ID++       // want inputs: changes a record
		sort.Ints(p.tags()) // want inputs: in sort.Ints
		kept := p.Tags[:0]
		p.Tags = append(kept, 1) // want inputs: changes a record
		return p
	})
	lists.Map(func(list []int) []int {
		if list == nil {
			list = make([]int, 1)
		}
		sort.Sort(sort.Reverse(sort.IntSlice(list))) // want inputs: in sort.Sort
		return list
	})
	lists.Map(lib.Median) // want inputs: at lib.go:
	lists.ForeachPartition(ctx, func(_ *rdd.Task, in iter.Seq[[]int]) error {
		for list := range in {
			clear(list) // want inputs: ForeachPartition
		}
		return nil
	})
	lists.Reduce(ctx, func(a, b []int) []int {
		a[0] += b[0]
		b[0] = 0 // want inputs: Reduce
		return a
	})
}

func copiedInputs(ctx context.Context, posts rdd.RDD[post], lists rdd.RDD[[]int]) {
	lists.Map(lib.SafeMedian)
	posts.Map(func(p post) post {
		p.Tags = slices.Clone(p.Tags)
		p.Tags[0] = 1
		parent := *p.Parent
		parent.detach()
		parent.Tags[0] = 1
		p.Parent = &parent
		p.Parent.ID++
		return p
	})
	lists.Map(func(list []int) []int {
		if len(list) > 1 {
			list = append(list[:0:0], list...)
		} else {
			list = make([]int, 1)
		}
		list[0] = 1
		return list
	})
	lists.Reduce(ctx, func(a, b []int) []int {
		if len(a) < len(b) {
			a, b = b, a
		}
		a[0] += b[0]
		return a
	})
	lists.ForeachPartition(ctx, func(_ *rdd.Task, in iter.Seq[[]int]) error {
		all := slices.Collect(in)
		slices.SortFunc(all, slices.Compare)
		return nil
	})
}

func reusedBuffers(numbers rdd.RDD[int]) {
	numbers.MapPartitions(func(_ *rdd.Task, in iter.Seq[int], emit func([]int) bool) error {
		buffer := make([]int, 1)
		for n := range in {
			buffer[0] = n // want reuse: memory that was emitted is changed
			emit(buffer)
		}
		return nil
	}).Glom()
	numbers.MapPartitions(func(_ *rdd.Task, in iter.Seq[int], emit func(post) bool) error {
		var batch []int
		flush := func() {
			emit(post{Tags: batch})
			batch = batch[:0]
		}
		for n := range in {
			if batch = append(batch, n); len(batch) == 10 { // want reuse: emitted
				flush()
			}
		}
		return nil
	})
	numbers.Process(func(_ *rdd.Task, n int, emit func([]int)) error {
		lib.Windows(n, emit) // want reuse: in lib.Windows, at lib.go:
		return nil
	})
	numbers.FlatMap(func(n int) iter.Seq[post] {
		return func(yield func(post) bool) {
			var p post
			for range n {
				json.Unmarshal(nil, &p) // want reuse: in json.Unmarshal
				yield(p)
			}
		}
	})
	numbers.Process(func(_ *rdd.Task, _ int, emit func([]byte)) error {
		for lines := bufio.NewScanner(nil); lines.Scan(); { // want reuse: in Scan
			emit(lines.Bytes())
		}
		for r := bufio.NewReader(nil); ; {
			line, _, _ := r.ReadLine()
			emit(bytes.Clone(line))
		}
	})
	numbers.Process(func(_ *rdd.Task, _ int, emit func([]byte)) error {
		for r := bufio.NewReader(nil); ; {
			line, _, _ := r.ReadLine() // want reuse: in ReadLine
			emit(line)
		}
	})
	numbers.MapPartitions(func(_ *rdd.Task, in iter.Seq[int], emit func([]int) bool) error {
		for chunk := range lib.Chunks(in) {
			emit(slices.Clone(chunk))
		}
		for chunk := range lib.Chunks(in) { // want reuse: in lib.Chunks, at lib.go:
			emit(chunk)
		}
		return nil
	})
}

func freshBuffers(numbers rdd.RDD[int]) {
	numbers.MapPartitions(func(_ *rdd.Task, in iter.Seq[int], emit func([]int) bool) error {
		var batch []int
		scratch, arena := make([]int, 1), make([]int, 1000)
		for n := range in {
			own := make([]int, 1)
			own[0] = n
			emit(own)
			scratch[0] = n
			emit(slices.Clone(scratch))
			arena[n] = n
			emit(arena[n : n+1])
			if n < 0 {
				emit(scratch)
				return nil
			}
			if batch = append(batch, n); len(batch) == 10 {
				emit(batch)
				batch = nil
			}
		}
		emit(batch)
		return nil
	})
	numbers.Process(func(_ *rdd.Task, n int, emit func(post)) error {
		var p post
		for i := range n {
			p.ID, p.Tags = i, make([]int, 1)
			p.Tags[0] = i
			emit(p)
		}
		return nil
	})
	numbers.Process(func(_ *rdd.Task, _ int, emit func([]byte)) error {
		for lines := bufio.NewScanner(nil); lines.Scan(); {
			emit(bytes.Clone(lines.Bytes()))
		}
		return nil
	})
}

func mapOrder(numbers rdd.RDD[int], m map[int]int) {
	unordered := numbers.Process(func(_ *rdd.Task, _ int, emit func(int)) error {
		for k := range m { // want maporder: so RandomSplit (records.go:
			emit(k)
		}
		return nil
	})
	unordered.Filter(isStop).RandomSplit([]float64{1, 1}, 1)

	keys := numbers.FlatMap(func(int) iter.Seq[int] {
		return maps.Keys(m) // want maporder: RandomSplit (lib.go:
	})
	lib.Halves(keys)

	numbers.FlatMap(func(int) iter.Seq[int] { return slices.Values(keysOf(m)) }).ZipWithIndex()
	numbers.FlatMap(func(int) iter.Seq[int] {
		return func(yield func(int) bool) {
			for k := range m { // want maporder: Sample
				yield(k)
			}
		}
	}).Sample(false, 0.5, 1)
}

func keysOf(m map[int]int) (keys []int) {
	for k := range m { // want maporder: ZipWithIndex
		keys = append(keys, k)
	}
	return keys
}

func fixedOrder(numbers rdd.RDD[int], m map[int]int) {
	numbers.Process(func(_ *rdd.Task, _ int, emit func(int)) error {
		sum, keys := 0, []int{}
		for k, v := range m {
			sum, keys = sum+v, append(keys, k)
		}
		emit(sum)
		sort.Ints(keys)
		for _, k := range keys {
			emit(k)
		}
		for _, k := range slices.Sorted(maps.Keys(m)) {
			emit(k)
		}
		return nil
	}).RandomSplit([]float64{1, 1}, 1)
	numbers.FlatMapToPair(func(int) iter.Seq2[int, int] { return maps.All(m) }).ReduceByKey(rdd.Sum).SortByKey().Keys().ZipWithIndex()
}

func scannedRows(numbers rdd.RDD[int], rows func() *sql.Rows) {
	numbers.Process(func(_ *rdd.Task, _ int, emit func(visit)) error {
		var v visit
		for all := rows(); all.Next(); {
			all.Scan(&v.Day, &v.Page)
			json.Unmarshal(nil, &v.Day)
			emit(v)
		}
		return nil
	})
}

func orderThroughSteps(numbers rdd.RDD[int], m map[int]int, strict bool) {
	numbers.Map(func(int) []int {
		return slices.Collect(maps.Keys(m)) // want maporder: RandomSplit
	}).Cache().FlatMap(slices.Values).RandomSplit([]float64{1, 1}, 1)
	numbers.Map(func(int) map[int]int { return m }).
		FlatMap(maps.Keys). // want maporder: RandomSplit
		RandomSplit([]float64{1, 1}, 1)

	values := numbers.FlatMap(func(int) iter.Seq[int] {
		return maps.Values(m) // want maporder: RandomSplit
	})
	if strict {
		values = values.Filter(isStop)
	}
	values.MapPartitions(func(_ *rdd.Task, in iter.Seq[int], emit func(int) bool) error {
		lib.Copy(in, emit)
		return nil
	}).RandomSplit([]float64{1, 1}, 1)
}

func orderThatIsRestored(numbers rdd.RDD[int], m map[int]int) {
	numbers.FlatMap(func(int) iter.Seq[int] { return maps.Keys(m) }).
		MapPartitions(func(_ *rdd.Task, in iter.Seq[int], emit func(int) bool) error {
			lib.Copy(slices.Values(slices.Sorted(in)), emit)
			return nil
		}).RandomSplit([]float64{1, 1}, 1)
	numbers.Map(func(int) []int { return slices.Collect(maps.Keys(m)) }).
		FlatMap(func(keys []int) iter.Seq[int] { return slices.Values(slices.Sorted(slices.Values(keys))) }).
		RandomSplit([]float64{1, 1}, 1)
	numbers.Process(func(_ *rdd.Task, n int, emit func(int)) error {
		for _, v := range m {
			if v == n {
				emit(n)
				break
			}
		}
		keys := slices.Collect(maps.Keys(m))
		sort.Sort(sort.Reverse(sort.IntSlice(keys)))
		for _, k := range keys {
			emit(k)
		}
		return nil
	}).RandomSplit([]float64{1, 1}, 1)
}
