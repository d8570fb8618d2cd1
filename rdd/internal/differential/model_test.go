package differential

import (
	"fmt"
	"slices"
)

// A transformation is the model of an operation that builds a dataset.
type transformation struct {
	op string
	// inputs has a letter for each: r for an RDD, p for a PairRDD.
	inputs string
	model  model
}

// A model computes a step's table, and may adjust the step to suit its inputs. It returns nil if
// the result would not be specified.
type model func(s *step, in []table) *table

const plain, paired = false, true

var transformations = []transformation{
	{"Context.Parallelize", "", parallelize},
	{"Context.Range", "", numberRange},
	{"Context.TextFile", "", textFile},
	{"Context.WholeTextFiles", "", wholeFiles},
	{"Context.BinaryFiles", "", wholeFiles},
	{"Context.BinaryRecords", "", wholeFiles},
	{"Context.Broadcast", "r", each(plain, func(s step, r row) []row { return plainRows(s.f(r[value])) })},
	{"Context.AddFile", "r", each(plain, func(s step, r row) []row { return plainRows(mix(r[value], s.B)) })},

	{"RDD.Map", "r", each(plain, func(s step, r row) []row { return plainRows(s.f(r[value])) })},
	{"RDD.TryMap", "r", each(plain, func(s step, r row) []row { return plainRows(s.f(r[value])) })},
	{"RDD.Filter", "r", each(plain, func(s step, r row) []row { return only(s.keep(r[value]), r) })},
	{"RDD.FilterMap", "r", each(plain, func(s step, r row) []row { return only(s.keep(r[value]), row{0, s.f(r[value])}) })},
	{"RDD.FlatMap", "r", each(plain, func(s step, r row) []row { return plainRows(s.expand(r[value])...) })},
	{"RDD.Process", "r", each(plain, func(s step, r row) []row { return plainRows(s.expand(r[value])...) })},
	{"RDD.Pipe", "r", each(plain, same)},
	{"RDD.MapToPair", "r", each(paired, func(s step, r row) []row { return []row{{s.f(r[value]), mix(r[value], s.A)}} })},
	{"RDD.FlatMapToPair", "r", each(paired, expandKeys)},
	{"RDD.KeyBy", "r", each(paired, keyBy)},
	{"RDD.MapPartitions", "r", mapPartitions},
	{"RDD.GroupBy", "r", then(each(paired, keyBy), perKey(step.digest))},
	{"RDD.SortBy", "r", sortBy},
	{"RDD.SortFunc", "r", sortBy},
	{"RDD.Distinct", "r", distinct},
	{"RDD.Union", "rrr", union},
	{"RDD.Intersection", "rr", intersection},
	{"RDD.Subtract", "rr", subtract},
	{"RDD.Cartesian", "rr", cartesian},
	{"RDD.Zip", "rr", zip},
	{"RDD.ZipPartitions", "rr", zipPartitions},
	{"RDD.ZipWithIndex", "r", zipWithIndex},
	{"RDD.ZipWithUniqueID", "r", zipWithUniqueID},
	{"RDD.RandomSplit", "r", rejoinedSplits},
	{"RDD.Repartition", "r", repartition},
	{"RDD.Coalesce", "r", coalesce},
	{"RDD.Cache", "r", stored},
	{"RDD.Persist", "r", stored},
	{"RDD.Checkpoint+Context.SetCheckpointDir", "r", stored},

	{"PairRDD.Keys", "p", each(plain, func(_ step, r row) []row { return plainRows(r[key]) })},
	{"PairRDD.Values", "p", each(plain, func(_ step, r row) []row { return plainRows(r[value]) })},
	{"PairRDD.Map", "p", each(plain, func(_ step, r row) []row { return plainRows(mix(r[key], r[value])) })},
	{"PairRDD.FlatMap", "p", each(plain, func(s step, r row) []row { return plainRows(s.expand(mix(r[key], r[value]))...) })},
	{"PairRDD.Pairs", "p", each(paired, func(_ step, r row) []row { return []row{{r[value], r[key]}} })},
	{"PairRDD.MapToPair", "p", each(paired, func(s step, r row) []row { return []row{{s.f(r[value]), mix(r[key], r[value])}} })},
	{"PairRDD.FlatMapToPair", "p", each(paired, expandKeys)},
	{"PairRDD.Process", "p", each(paired, expandKeys)},
	{"PairRDD.MapValues", "p", keepingKeys(func(s step, r row) []row { return []row{{r[key], s.f(r[value])}} })},
	{"PairRDD.FlatMapValues", "p", keepingKeys(func(s step, r row) []row { return withKey(r[key], s.expand(r[value])) })},
	{"PairRDD.Filter", "p", keepingKeys(func(s step, r row) []row { return only(s.keep(mix(r[key], r[value])), r) })},
	{"PairRDD.SampleByKey", "p", sampleByKey},
	{"PairRDD.MapPartitions", "p", mapPartitions},
	{"PairRDD.Distinct", "p", distinct},
	{"PairRDD.ReduceByKey", "p", perKey(step.fold)},
	{"PairRDD.FoldByKey", "p", perKey(step.fold)},
	{"PairRDD.AggregateByKey", "p", perKey(step.digest)},
	{"PairRDD.CombineByKey", "p", perKey(step.digest)},
	{"PairRDD.GroupByKey", "p", perKey(step.digest)},
	{"PairRDD.MapGroups", "p", perKey(step.digest)},
	{"PairRDD.TopPerKey", "p", perKey(topThree)},
	{"PairRDD.Join", "pp", orBroadcast(join(false, false))},
	{"PairRDD.LeftOuterJoin", "pp", orBroadcast(join(true, false))},
	{"PairRDD.RightOuterJoin", "pp", join(false, true)},
	{"PairRDD.FullOuterJoin", "pp", join(true, true)},
	{"PairRDD.CoGroup", "pp", coGroup},
	{"PairRDD.SubtractByKey", "pp", orBroadcast(subtractByKey)},
	{"PairRDD.SortByKey", "p", sortByKey},
	{"PairRDD.PartitionBy", "p", partitionBy},
	{"PairRDD.RepartitionAndSortWithinPartitions", "p", repartitionAndSort},
	{"PairRDD.Union", "pp", union},
	{"PairRDD.Repartition", "p", repartition},
	{"PairRDD.Coalesce", "p", coalesce},
	{"PairRDD.Cache", "p", stored},
	{"PairRDD.Persist", "p", stored},
	{"PairRDD.Checkpoint", "p", stored},
}

func same(_ step, r row) []row { return []row{r} }

func keyBy(s step, r row) []row { return []row{{s.f(r[value]), r[value]}} }

func expandKeys(s step, r row) (rows []row) {
	for _, k := range s.expand(r[value]) {
		rows = append(rows, row{k, mix(r[key], r[value])})
	}
	return rows
}

func only(keep bool, r row) []row {
	if keep {
		return []row{r}
	}
	return nil
}

func withKey(k int64, values []int64) (rows []row) {
	for _, v := range values {
		rows = append(rows, row{k, v})
	}
	return rows
}

func then(first, second model) model {
	return func(s *step, in []table) *table { return second(s, []table{*first(s, in)}) }
}

func parallelize(s *step, _ []table) *table {
	s.N = max(1, s.N)
	return &table{parts: slice(plainRows(s.Data...), s.N), placed: true, order: inOrder}
}

func numberRange(s *step, _ []table) *table {
	for i := range s.Data {
		s.Data[i] = s.B + int64(i)
	}
	return parallelize(s, nil)
}

// textFile follows Hadoop: it cuts while over 1.1 sizes remain, and a split reads the lines that
// start in it. The engines give a line that starts right at a cut to different sides.
func textFile(s *step, _ []table) *table {
	s.N = max(1, s.N)
	total := len(textOf(s.Data))
	size := total / s.N
	if size < 10 {
		return nil
	}
	splits := 1
	for float64(total-(splits-1)*size)/float64(size) > 1.1 {
		splits++
	}
	t := &table{parts: make([][]row, splits), placed: true, order: inOrder, located: true}
	offset := 0
	for _, x := range s.Data {
		split := min(splits-1, offset/size)
		t.placed = t.placed && (offset == 0 || offset != split*size)
		t.parts[split] = append(t.parts[split], row{0, x})
		offset += len(textOf([]int64{x}))
	}
	return t
}

// textOf writes a line for each number. All have the same length, for BinaryRecords.
func textOf(numbers []int64) (text []byte) {
	for _, x := range numbers {
		text = fmt.Appendf(text, "%07d\n", x)
	}
	return text
}

const lineSize = 8

// wholeFiles models sources whose partitions are not specified, so the step coalesces them.
func wholeFiles(s *step, _ []table) *table {
	if len(s.Data) < inputFiles {
		return nil
	}
	return &table{parts: [][]row{plainRows(s.Data...)}, located: true}
}

const inputFiles = 3

// narrow returns a table without a partitioner, whose partitions are f of the input's.
func narrow(in table, pairs bool, f func(partition int, rows []row) []row) *table {
	t := &table{pairs: pairs, placed: in.placed, located: in.located, shuffled: []bool{false}}
	if in.order == inOrder {
		t.order = inOrder
	}
	for i, rows := range in.parts {
		t.parts = append(t.parts, f(i, rows))
	}
	return t
}

func each(pairs bool, f func(step, row) []row) model {
	return func(s *step, in []table) *table {
		return narrow(in[0], pairs, func(_ int, rows []row) (out []row) {
			for _, r := range rows {
				out = append(out, f(*s, r)...)
			}
			return out
		})
	}
}

func keepingKeys(f func(step, row) []row) model {
	return func(s *step, in []table) *table {
		t := each(in[0].pairs, f)(s, in)
		t.partitioner, t.order = in[0].partitioner, in[0].order
		return t
	}
}

func stored(s *step, in []table) *table {
	t := keepingKeys(same)(s, in)
	t.located = true
	return t
}

// sampleByKey takes all or nothing of each key, since the engines' random numbers differ.
func sampleByKey(s *step, in []table) *table {
	s.Data = distinctKeys(in[0].rows())
	return keepingKeys(func(s step, r row) []row { return only(s.keep(r[key]), r) })(s, in)
}

// mapPartitions mixes the partition's index into values, and adds its size to an RDD without keys.
func mapPartitions(s *step, in []table) *table {
	t := narrow(in[0], in[0].pairs, func(partition int, rows []row) (out []row) {
		for _, r := range rows {
			out = append(out, row{r[key], s.mixPartition(r[value], partition)})
		}
		return append(out, only(s.Placed && !in[0].pairs, row{0, int64(len(rows))})...)
	})
	if s.Flag {
		t.partitioner = in[0].partitioner
	}
	return t
}

func (s step) mixPartition(v int64, partition int) int64 {
	if !s.Placed {
		partition = 0
	}
	return mix(v, int64(partition))
}

func coalesce(s *step, in []table) *table {
	s.N = max(1, s.N)
	t := narrow(in[0], in[0].pairs, func(_ int, rows []row) []row { return rows })
	neighbours := slice(t.parts, min(s.N, len(t.parts)))
	t.parts = nil
	for _, group := range neighbours {
		t.parts = append(t.parts, slices.Concat(group...))
	}
	if t.located {
		t.placed, t.order = false, unordered
	}
	return t
}

// rejoinedSplits is the union of a three-way RandomSplit.
func rejoinedSplits(_ *step, in []table) *table {
	if !in[0].exact() { // in Spark, the splits overlap if the order changes between readings
		return nil
	}
	t := &table{parts: make([][]row, 3*len(in[0].parts)), located: in[0].located, shuffled: []bool{false}}
	t.parts[0] = in[0].rows()
	return t
}

// combined starts a table that reads all of its inputs without a shuffle.
func combined(in []table, pairs bool) *table {
	t := &table{pairs: pairs, placed: true, order: inOrder, shuffled: make([]bool, len(in))}
	for _, input := range in {
		t.placed = t.placed && input.placed
		t.located = t.located || input.located
		if input.order != inOrder {
			t.order = unordered
		}
	}
	return t
}

func union(_ *step, in []table) *table {
	t := combined(in, in[0].pairs)
	if p := in[0].partitioner; p.n > 0 && p == in[1].partitioner {
		t.partitioner = p
		if !t.placed {
			t.order = unordered
		}
		for i := range p.n {
			t.parts = append(t.parts, slices.Concat(in[0].parts[i], in[1].parts[i]))
		}
		return t
	}
	for _, input := range in {
		t.parts = append(t.parts, input.parts...)
	}
	return t
}

func cartesian(_ *step, in []table) *table {
	if len(in[0].rows())*len(in[1].rows()) > maxRows {
		return nil
	}
	t := combined(in, paired)
	if !t.placed {
		t.order = unordered
	}
	for _, left := range in[0].parts {
		for _, right := range in[1].parts {
			var rows []row
			for _, l := range left {
				rows = append(rows, withKey(l[value], column(right, value))...)
			}
			t.parts = append(t.parts, rows)
		}
	}
	return t
}

func zip(_ *step, in []table) *table {
	t := combined(in, paired)
	if !t.exact() || !slices.EqualFunc(in[0].parts, in[1].parts, func(a, b []row) bool { return len(a) == len(b) }) {
		return nil
	}
	for i, left := range in[0].parts {
		rows := make([]row, len(left))
		for j := range rows {
			rows[j] = row{left[j][value], in[1].parts[i][j][value]}
		}
		t.parts = append(t.parts, rows)
	}
	return t
}

// zipPartitions mixes the size of the left partition into the values of the right.
func zipPartitions(_ *step, in []table) *table {
	t := combined(in, plain)
	if !t.placed || len(in[0].parts) != len(in[1].parts) {
		return nil
	}
	for i, left := range in[0].parts {
		rows := slices.Clone(left)
		for _, r := range in[1].parts[i] {
			rows = append(rows, row{0, mix(r[value], int64(len(left)))})
		}
		t.parts = append(t.parts, rows)
	}
	return t
}

func zipWithIndex(s *step, in []table) *table {
	if in[0].order != inOrder {
		return nil
	}
	index := int64(-1)
	return each(paired, func(_ step, r row) []row {
		index++
		return []row{{index, r[value]}}
	})(s, in)
}

func zipWithUniqueID(_ *step, in []table) *table {
	if !in[0].exact() {
		return nil
	}
	return narrow(in[0], paired, func(partition int, rows []row) (out []row) {
		for i, r := range rows {
			out = append(out, row{int64(i*len(in[0].parts) + partition), r[value]})
		}
		return out
	})
}
