package rdd

// RDD is a lazy, partitioned, immutable collection of records. It is a small handle: copy it freely.
// The zero value is not usable.
type RDD[T any] struct {
	_ [0]*RDD[T] // forbids conversion to an RDD of another type
	dataset
}

// PairRDD is an RDD of keys and values. It is to [RDD] what [iter.Seq2] is to [iter.Seq]: its
// functions take the key and the value as two arguments, and its actions return [Pair] values.
type PairRDD[K comparable, V any] struct {
	_ [0]*PairRDD[K, V]
	dataset
}

// dataset has the methods of both kinds that do not mention the record type.
type dataset struct{ h handle }

// newRDD gives a new handle its record type. One that is derived has its parent's until then.
//
//go:noinline
func newRDD[T any](h handle) RDD[T] { return RDD[T]{dataset: h.typed(new(recordType[T]))} }

//go:noinline
func newPairRDD[K comparable, V any](h handle) PairRDD[K, V] {
	return PairRDD[K, V]{dataset: h.typed(new(pairType[K, V]))}
}

// Pair is a key and its value.
type Pair[K, V any] struct {
	Key   K
	Value V
}

// Joined is what two RDDs contribute to one record.
type Joined[L, R any] struct {
	Left  L
	Right R
}

// Optional is a value that may be missing, such as one side of an outer join.
type Optional[T any] struct {
	Value T
	OK    bool
}

// Number is any integer or floating-point type.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Sum returns a + b, for ReduceByKey and its like.
func Sum[N Number](a, b N) N { return a + b }

// AsPairs views an RDD of pairs as a PairRDD. The two share their partitioner, cache and name.
func AsPairs[K comparable, V any](r RDD[Pair[K, V]]) PairRDD[K, V] {
	return PairRDD[K, V]{dataset: r.dataset}
}

// Pairs views p as an RDD of [Pair] values. The two share their partitioner, cache and name.
func (p PairRDD[K, V]) Pairs[P interface{ Pair[K, V] }]() RDD[P] { return RDD[P]{dataset: p.dataset} }
