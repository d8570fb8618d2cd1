package differential

// The interpreter of steps on Hibana.

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/hibana-go/hibana/rdd"
)

// A node is a step's dataset: a plain one, or else pairs.
type node[T element] struct {
	plain   rdd.RDD[T]
	pairs   rdd.PairRDD[T, T]
	isPairs bool
}

func plainNode[T element](r rdd.RDD[T]) node[T] { return node[T]{plain: r} }

func pairNode[T element](p rdd.PairRDD[T, T]) node[T] { return node[T]{pairs: p, isPairs: true} }

func (n node[T]) named(name string) described {
	if n.isPairs {
		return n.pairs.Named(name)
	}
	return n.plain.Named(name)
}

type interpreter func(context.Context, *rdd.Context, pipeline) outcome

// interpreters has one for each type of element. Each compiles the whole API for a dozen record
// types, so the others wait for the build tag spark.
var interpreters = []interpreter{interpretAs[string]}

// interpret runs a pipeline on Hibana.
func interpret(ctx context.Context, sc *rdd.Context, p pipeline) (o outcome) {
	defer func() {
		if failure := recover(); failure != nil {
			o.Err = fmt.Sprint(failure)
		}
	}()
	// The first step's arguments pick the type, since seeds go in step with the operations.
	return interpreters[int(p.Steps[0].A)%len(interpreters)](ctx, sc, p)
}

func interpretAs[T element](ctx context.Context, sc *rdd.Context, p pipeline) (o outcome) {
	var nodes []node[T]
	for _, s := range p.Steps {
		in := mapped(s.In, func(i int) node[T] { return nodes[i] })
		var n node[T]
		switch owner, op, _ := strings.Cut(s.Op, "."); owner {
		case "Context":
			n = plainNode(source(ctx, sc, op, s, in))
		case "RDD":
			n = transformPlain(op, s, mapped(in, func(n node[T]) rdd.RDD[T] { return n.plain }))
		case "PairRDD":
			n = transformPairs(op, s, mapped(in, func(n node[T]) rdd.PairRDD[T, T] { return n.pairs }))
		}
		inputs := mapped(s.In, func(i int) string { return p.Steps[i].Name })
		nodes, o.Shapes = append(nodes, n), append(o.Shapes, shapeOf(ctx, n.named(s.Name), inputs))
	}
	for _, s := range p.Actions {
		o.Results = append(o.Results, act(ctx, s, nodes[s.In[0]]))
	}
	return o
}

func source[T element](ctx context.Context, sc *rdd.Context, op string, s step, in []node[T]) rdd.RDD[T] {
	fromText := func(text string) iter.Seq[T] { return wrapped[T](mapped(strings.Fields(text), parse)) }
	fromBytes := func(text []byte) iter.Seq[T] { return fromText(string(text)) }
	switch op {
	case "Parallelize":
		return sc.Parallelize(mapped(s.Data, wrap[T]), s.partitions()...)
	case "Range":
		return sc.Range(s.B, s.B+int64(len(s.Data)), s.partitions()...).Map(wrap[T])
	case "TextFile":
		return sc.TextFile(s.path(), s.partitions()...).FlatMap(fromText)
	case "WholeTextFiles":
		return sc.WholeTextFiles(s.path()).Values().FlatMap(fromText).Coalesce(1)
	case "BinaryFiles":
		return sc.BinaryFiles(s.path()).Values().FlatMap(fromBytes).Coalesce(1)
	case "BinaryRecords":
		return sc.BinaryRecords(s.path(), lineSize).FlatMap(fromBytes).Coalesce(1)
	case "Broadcast":
		shared := sc.Broadcast(s)
		return in[0].plain.Map(lift[T](func(x int64) int64 { return shared.Value().f(x) }))
	case "AddFile":
		succeed(sc.AddFile(ctx, s.path()))
		return in[0].plain.MapPartitions(func(t *rdd.Task, in iter.Seq[T], emit func(T) bool) error {
			b := parse(string(must(os.ReadFile(must(t.File(s.Name))))))
			for e := range in {
				if !emit(wrap[T](mix(unwrap(e), b))) {
					break
				}
			}
			return nil
		})
	}
	panic("no interpretation of " + s.Op)
}

func transformPlain[T element](op string, s step, in []rdd.RDD[T]) node[T] {
	r, f := in[0], lift[T](s.f)
	keep := func(e T) bool { return s.keep(unwrap(e)) }
	unzip := func(j rdd.Joined[T, T]) (T, T) { return j.Left, j.Right }
	wrapIndex := func(i int64, e T) (T, T) { return wrap[T](i), e }
	sortKey := func(e T) []T {
		if s.InOrder {
			return []T{f(e)}
		}
		return []T{f(e), e}
	}
	switch op {
	case "MapToPair":
		return pairNode(r.MapToPair(func(e T) (T, T) { return f(e), wrap[T](mix(unwrap(e), s.A)) }))
	case "FlatMapToPair":
		return pairNode(r.FlatMapToPair(func(e T) iter.Seq2[T, T] { return expandPair(s, wrap[T](0), e) }))
	case "KeyBy":
		return pairNode(r.KeyBy(f))
	case "GroupBy":
		return pairNode(r.GroupBy(f, keyed[T](s)...).MapValues(digestOf[T](s)))
	case "Cartesian":
		return pairNode(r.Cartesian(in[1]).MapToPair(unzip))
	case "Zip":
		return pairNode(r.Zip(in[1]).MapToPair(unzip))
	case "ZipWithIndex":
		return pairNode(r.ZipWithIndex().MapToPair(wrapIndex))
	case "ZipWithUniqueID":
		return pairNode(r.ZipWithUniqueID().MapToPair(wrapIndex))

	case "Map":
		r = r.Map(f)
	case "TryMap":
		r = r.TryMap(func(e T) (T, error) { return f(e), nil })
	case "Filter":
		r = r.Filter(keep)
	case "FilterMap":
		r = r.FilterMap(func(e T) (T, bool) { return f(e), keep(e) })
	case "FlatMap":
		r = r.FlatMap(func(e T) iter.Seq[T] { return wrapped[T](s.expand(unwrap(e))) })
	case "Process":
		r = r.Process(func(_ *rdd.Task, e T, emit func(T)) error {
			for _, x := range s.expand(unwrap(e)) {
				emit(wrap[T](x))
			}
			return nil
		})
	case "Pipe":
		r = r.Map(unwrap[T]).Pipe([]string{"cat"}).Map(parse).Map(wrap[T])
	case "MapPartitions":
		r = r.MapPartitions(func(t *rdd.Task, in iter.Seq[T], emit func(T) bool) error {
			var n int64
			for e := range in {
				if n++; !emit(wrap[T](s.mixPartition(unwrap(e), t.Partition()))) {
					return nil
				}
			}
			if s.Placed {
				emit(wrap[T](n))
			}
			return nil
		})
	case "ZipPartitions":
		r = r.ZipPartitions(in[1], func(_ *rdd.Task, left, right iter.Seq[T], emit func(T) bool) error {
			var n int64
			for e := range left {
				if n++; !emit(e) {
					return nil
				}
			}
			for e := range right {
				if !emit(wrap[T](mix(unwrap(e), n))) {
					break
				}
			}
			return nil
		})
	case "SortBy":
		r = r.SortBy(sortKey, s.sorting()...)
	case "SortFunc":
		r = r.SortFunc(func(a, b T) int { return cmp.Compare(s.sortKey(unwrap(a)), s.sortKey(unwrap(b))) }, s.sorting()...)
	case "Distinct":
		r = r.Distinct(s.partitions()...)
	case "Union":
		r = r.Union(in[1:]...)
	case "Intersection":
		r = r.Intersection(in[1], s.partitions()...)
	case "Subtract":
		r = r.Subtract(in[1], s.partitions()...)
	case "RandomSplit":
		splits := r.RandomSplit([]float64{1, 2, 3}, uint64(s.A))
		r = splits[0].Union(splits[1:]...)
	case "Repartition":
		r = r.Repartition(s.N)
	case "Coalesce":
		r = r.Coalesce(s.N)
	// These mark their receiver, so they get one of their own.
	case "Cache":
		r = r.Map(identity).Cache()
	case "Persist":
		r = r.Map(identity).Persist(s.level())
	case "Checkpoint+Context.SetCheckpointDir":
		r = r.Map(identity).Checkpoint()
	default:
		panic("no interpretation of " + s.Op)
	}
	return plainNode(r)
}

// A tally is a combiner that holds pointers, and that its functions change in place.
type tally struct {
	total int64
	sizes map[bool]int64 // of the odd and the even values
}

func transformPairs[T element](op string, s step, in []rdd.PairRDD[T, T]) node[T] {
	p, f, mixed, opts := in[0], lift[T](s.f), lift2[T](mix), keyed[T](s)
	joining := slices.Concat(opts, s.flagged(rdd.BroadcastRight()))
	expand := func(e T) iter.Seq[T] { return wrapped[T](s.expand(unwrap(e))) }
	digest := digestOf[T](s)
	switch op {
	case "Keys":
		return plainNode(p.Keys())
	case "Values":
		return plainNode(p.Values())
	case "Map":
		return plainNode(p.Map(mixed))
	case "FlatMap":
		return plainNode(p.FlatMap(func(k, v T) iter.Seq[T] { return expand(mixed(k, v)) }))

	case "Pairs":
		p = rdd.AsPairs(p.Pairs().Map(func(r rdd.Pair[T, T]) rdd.Pair[T, T] { return rdd.Pair[T, T]{Key: r.Value, Value: r.Key} }))
	case "MapToPair":
		p = p.MapToPair(func(k, v T) (T, T) { return f(v), mixed(k, v) })
	case "FlatMapToPair":
		p = p.FlatMapToPair(func(k, v T) iter.Seq2[T, T] { return expandPair(s, k, v) })
	case "Process":
		p = p.Process(func(_ *rdd.Task, k, v T, emit func(T, T)) error {
			for k, v := range expandPair(s, k, v) {
				emit(k, v)
			}
			return nil
		})
	case "MapValues":
		p = p.MapValues(f)
	case "FlatMapValues":
		p = p.FlatMapValues(expand)
	case "Filter":
		p = p.Filter(func(k, v T) bool { return s.keep(unwrap(mixed(k, v))) })
	case "SampleByKey":
		fractions := map[T]float64{}
		for _, k := range s.Data {
			fractions[wrap[T](k)] = float64(len(only(s.keep(k), row{})))
		}
		p = p.SampleByKey(false, fractions, uint64(s.A))
	case "MapPartitions":
		p = p.MapPartitions(func(t *rdd.Task, in iter.Seq2[T, T], emit func(T, T) bool) error {
			for k, v := range in {
				if !emit(k, wrap[T](s.mixPartition(unwrap(v), t.Partition()))) {
					break
				}
			}
			return nil
		}, s.flagged(rdd.KeepPartitioner())...)
	case "Distinct":
		p = p.Distinct(s.partitions()...)
	case "ReduceByKey":
		p = p.ReduceByKey(lift2[T](s.combine), opts...)
	case "FoldByKey":
		p = p.FoldByKey(func() T { return wrap[T](0) }, lift2[T](s.combine), opts...)
	case "AggregateByKey":
		p = p.AggregateByKey(func() []T { return nil }, appendOne[T], appendAll[T], opts...).MapValues(digest)
	case "CombineByKey":
		create := func(e T) *tally { return &tally{unwrap(e), map[bool]int64{unwrap(e)%2 == 0: 1}} }
		merge := func(a, b *tally) *tally {
			a.total = s.combine(a.total, b.total)
			for even, n := range b.sizes {
				a.sizes[even] += n
			}
			return a
		}
		p = p.CombineByKey(create, func(a *tally, e T) *tally { return merge(a, create(e)) }, merge, opts...).
			MapValues(func(a *tally) T { return wrap[T](mix(a.total, a.sizes[false]+a.sizes[true])) })
	case "GroupByKey":
		p = p.GroupByKey(opts...).MapValues(digest)
	case "MapGroups":
		p = p.MapGroups(func(_ T, values iter.Seq[T]) T { return digest(slices.Collect(values)) }, opts...)
	case "TopPerKey":
		p = p.TopPerKey(3, opts...).MapValues(func(top []T) T { return wrap[T](mixAll(mapped(top, unwrap[T]))) })
	case "Join":
		p = p.Join(in[1], joining...).MapValues(func(j rdd.Joined[T, T]) T { return mixed(j.Left, j.Right) })
	case "LeftOuterJoin":
		p = p.LeftOuterJoin(in[1], joining...).MapValues(func(j rdd.Joined[T, rdd.Optional[T]]) T { return mixed(j.Left, orAbsent(j.Right)) })
	case "RightOuterJoin":
		p = p.RightOuterJoin(in[1], opts...).MapValues(func(j rdd.Joined[rdd.Optional[T], T]) T { return mixed(orAbsent(j.Left), j.Right) })
	case "FullOuterJoin":
		p = p.FullOuterJoin(in[1], opts...).
			MapValues(func(j rdd.Joined[rdd.Optional[T], rdd.Optional[T]]) T {
				return mixed(orAbsent(j.Left), orAbsent(j.Right))
			})
	case "CoGroup":
		p = p.CoGroup(in[1], opts...).MapValues(func(j rdd.Joined[[]T, []T]) T { return mixed(digest(j.Left), digest(j.Right)) })
	case "SubtractByKey":
		p = p.SubtractByKey(in[1], joining...)
	case "SortByKey":
		p = p.SortByKey(s.sorting()...)
	case "PartitionBy":
		p = p.PartitionBy(partitionerOf[T](s))
	case "RepartitionAndSortWithinPartitions":
		p = p.RepartitionAndSortWithinPartitions(partitionerOf[T](s))
	case "Union":
		p = p.Union(in[1:]...)
	case "Repartition":
		p = p.Repartition(s.N)
	case "Coalesce":
		p = p.Coalesce(s.N)
	case "Cache":
		p = p.MapValues(identity).Cache()
	case "Persist":
		p = p.MapValues(identity).Persist(s.level())
	case "Checkpoint":
		p = p.MapValues(identity).Checkpoint()
	default:
		panic("no interpretation of " + s.Op)
	}
	return pairNode(p)
}

func expandPair[T element](s step, k, v T) iter.Seq2[T, T] {
	return func(yield func(T, T) bool) {
		for _, r := range expandKeys(s, row{unwrap(k), unwrap(v)}) {
			if !yield(wrap[T](r[key]), wrap[T](r[value])) {
				return
			}
		}
	}
}

func digestOf[T element](s step) func([]T) T {
	return func(values []T) T { return wrap[T](s.digest(mapped(values, unwrap[T]))) }
}

func orAbsent[T element](o rdd.Optional[T]) T {
	if !o.OK {
		return wrap[T](absent)
	}
	return o.Value
}

func appendOne[T any](all []T, one T) []T { return append(all, one) }

func appendAll[T any](all, more []T) []T { return append(all, more...) }

func (s step) partitions() []rdd.Option {
	if s.N == 0 {
		return nil
	}
	return []rdd.Option{rdd.Partitions(s.N)}
}

func (s step) flagged(o rdd.Option) []rdd.Option {
	if !s.Flag {
		return nil
	}
	return []rdd.Option{o}
}

func (s step) sorting() []rdd.Option { return append(s.partitions(), s.flagged(rdd.Descending())...) }

func (s step) level() rdd.StorageLevel {
	if s.Flag {
		return rdd.DiskOnly
	}
	return rdd.MemoryAndDisk
}

func keyed[T element](s step) []rdd.Option {
	if s.N > 0 && s.Modulo {
		return []rdd.Option{rdd.PartitionWith(partitionerOf[T](s))}
	}
	return s.partitions()
}

func partitionerOf[T element](s step) rdd.Partitioner[T] {
	if s.Modulo {
		return modulo[T]{s.N}
	}
	return rdd.HashPartitioner[T](s.N)
}
