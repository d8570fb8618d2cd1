package differential

// The models of operations that may shuffle.

import (
	"cmp"
	"maps"
	"slices"
)

// requested returns the partitioner that a step asks for, or else fallback.
func (s step) requested(fallback partitioner) partitioner {
	switch {
	case s.N == 0:
		return fallback
	case s.Modulo:
		return partitioner{kind: modular, n: s.N}
	}
	return partitioner{kind: hashed, n: s.N}
}

// defaultPartitioner takes the widest partitioner that an input has, unless it has a tenth or less
// of the widest input's partitions.
func defaultPartitioner(in []table) partitioner {
	widest, existing := 0, partitioner{}
	for _, t := range in {
		widest = max(widest, len(t.parts))
		if t.partitioner.n > existing.n {
			existing = t.partitioner
		}
	}
	if existing.n*10 > widest {
		return existing
	}
	return partitioner{kind: hashed, n: widest}
}

// partitioned returns rows on a partitioner, and shuffles the inputs that are not on it already.
func partitioned(p partitioner, in []table, rows []row) *table {
	t := &table{pairs: true, parts: make([][]row, p.n), placed: p.kind == modular, partitioner: p, located: true}
	for _, input := range in {
		t.shuffled = append(t.shuffled, input.partitioner != p)
	}
	for _, r := range rows {
		t.parts[r[key]%int64(p.n)] = append(t.parts[r[key]%int64(p.n)], r)
	}
	return t
}

// scattered returns rows that were shuffled into n partitions and have no partitioner.
func scattered(n int, in []table, rows []row) *table {
	t := &table{pairs: in[0].pairs, parts: make([][]row, n), located: true, shuffled: slices.Repeat([]bool{true}, len(in))}
	t.parts[0] = rows
	return t
}

func repartition(s *step, in []table) *table {
	s.N = max(1, s.N)
	return scattered(s.N, in, in[0].rows())
}

func distinct(s *step, in []table) *table {
	n := cmp.Or(s.N, len(in[0].parts))
	if p := in[0].partitioner; p.n == n {
		return partitioned(p, in, distinctRows(in[0].rows()))
	}
	return scattered(n, in, distinctRows(in[0].rows()))
}

func intersection(s *step, in []table) *table {
	return scattered(cmp.Or(s.N, defaultPartitioner(in).n), in, distinctRows(matching(in, value, true)))
}

func subtract(s *step, in []table) *table {
	return scattered(cmp.Or(s.N, len(in[0].parts)), in, matching(in, value, false))
}

func subtractByKey(s *step, in []table) *table {
	fallback := cmp.Or(in[0].partitioner, partitioner{kind: hashed, n: len(in[0].parts)})
	return partitioned(s.requested(fallback), in, matching(in, key, false))
}

// matching returns the first input's rows whose key or value is, or is not, in the second.
func matching(in []table, which int, present bool) []row {
	others := map[int64]bool{}
	for _, x := range column(in[1].rows(), which) {
		others[x] = true
	}
	return slices.DeleteFunc(in[0].rows(), func(r row) bool { return others[r[which]] != present })
}

func perKey(summarize func(step, []int64) int64) model {
	return func(s *step, in []table) *table {
		var rows []row
		byKey := groups(in[0].rows())
		for _, k := range slices.Sorted(maps.Keys(byKey)) {
			rows = append(rows, row{k, summarize(*s, byKey[k])})
		}
		return partitioned(s.requested(defaultPartitioner(in)), in, rows)
	}
}

func topThree(_ step, values []int64) int64 {
	sorted := slices.Sorted(slices.Values(values))
	slices.Reverse(sorted)
	return mixAll(sorted[:min(3, len(sorted))])
}

func mixAll(values []int64) (mixed int64) {
	for _, v := range values {
		mixed = mix(mixed, v)
	}
	return mixed
}

// coGrouped calls f with each key's values in both inputs. It gives up when rows grow too many.
func coGrouped(s *step, in []table, f func(left, right []int64) []int64) *table {
	var rows []row
	left, right := groups(in[0].rows()), groups(in[1].rows())
	for _, k := range distinctKeys(slices.Concat(in[0].rows(), in[1].rows())) {
		if len(rows)+len(left[k])*len(right[k]) > maxRows {
			return nil
		}
		rows = append(rows, withKey(k, f(left[k], right[k]))...)
	}
	return partitioned(s.requested(defaultPartitioner(in)), in, rows)
}

func coGroup(s *step, in []table) *table {
	return coGrouped(s, in, func(left, right []int64) []int64 { return []int64{mix(s.digest(left), s.digest(right))} })
}

// absent stands for the missing side of an outer join.
const absent = domain + 1

func join(keepLeft, keepRight bool) model {
	return func(s *step, in []table) *table {
		return coGrouped(s, in, func(left, right []int64) (joined []int64) {
			if len(right) == 0 && keepLeft {
				right = []int64{absent}
			}
			if len(left) == 0 && keepRight {
				left = []int64{absent}
			}
			for _, l := range left {
				for _, r := range right {
					joined = append(joined, mix(l, r))
				}
			}
			return joined
		})
	}
}

// orBroadcast gives a third of a join's steps the option BroadcastRight, which their Flag then stands for.
// Each partition of the left side is then joined with all of the right.
func orBroadcast(join model) model {
	return func(s *step, in []table) *table {
		s.Flag = s.Flag && s.A%3 != 0
		whole := join(s, in)
		if !s.Flag || whole == nil {
			return whole
		}
		s.N = 0
		t := narrow(in[0], paired, func(_ int, rows []row) []row {
			return join(s, []table{{parts: [][]row{rows}}, in[1]}).rows()
		})
		t.partitioner, t.order, t.located, t.shuffled = in[0].partitioner, unordered, true, []bool{false, true}
		return t
	}
}

func partitionBy(s *step, in []table) *table {
	s.N = max(1, s.N)
	return partitioned(s.requested(partitioner{}), in, in[0].rows())
}

func repartitionAndSort(s *step, in []table) *table {
	s.N, s.Modulo, s.Flag = max(1, s.N), true, false
	t := partitioned(s.requested(partitioner{}), in, s.sorted(in[0].rows()))
	t.order = s.sortedOrder()
	return t
}

// sorted returns rows by key, those with equal keys as they came.
func (s step) sorted(rows []row) []row {
	return slices.SortedStableFunc(slices.Values(rows), func(a, b row) int {
		if s.Flag {
			a, b = b, a
		}
		return cmp.Compare(a[key], b[key])
	})
}

func (s step) sortedOrder() order {
	if s.InOrder {
		return inOrder
	}
	return byKey
}

func sortByKey(s *step, in []table) *table {
	n := cmp.Or(s.N, len(in[0].parts))
	t := scattered(n, in, s.sorted(in[0].rows()))
	t.order, t.partitioner = s.sortedOrder(), partitioner{ranged, n, s.Name}
	t.fewKeys = n > 1 && len(t.parts[0]) == 0
	for _, values := range groups(t.parts[0]) {
		t.fewKeys = t.fewKeys || n > 1 && len(values)*4*n > len(t.parts[0])
	}
	return t
}

// sortBy sorts by the step's function. Ties keep their order if that is specified, and else go by value.
func sortBy(s *step, in []table) *table {
	keyed := each(paired, func(s step, r row) []row { return []row{{s.sortKey(r[value]), r[value]}} })
	t := then(keyed, sortByKey)(s, in)
	t.parts[0] = plainRows(column(t.parts[0], value)...)
	t.pairs, t.order, t.partitioner = false, inOrder, partitioner{}
	return t
}

func (s step) sortKey(x int64) int64 {
	if s.InOrder {
		return s.f(x) * domain
	}
	return s.f(x)*domain + x
}
