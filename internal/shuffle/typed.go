package shuffle

import (
	"reflect"

	"github.com/hibana-go/hibana/internal/codec"
)

// Records is a batch of decoded records, with the encoding of each key.
type Records[K, V any] struct {
	Keys    []K
	Values  []V
	Encoded []string
}

// Stream passes batches of records to yield, and reports whether it reached its end.
type Stream[K, V any] func(yield func(*Records[K, V]) bool) bool

// Format converts records to and from bytes, for one goroutine. What it returns is valid until its next call.
//
// Where a key cannot be rebuilt from its encoding, such as a time with its zone, the original goes in front of the value.
type Format[K, V any] struct {
	// Own makes Decode copy strings, so that a value which is kept pins no others.
	Own bool

	work     *Workspace
	key      *codec.Key[K]
	original *codec.Codec[K] // nil if the key's encoding is exact
	value    *codec.Codec[V]
	width    int // of a V in memory

	views   codec.KeyBatch
	records Records[K, V]
	batch   Batch
	buf     []byte
	ends    []int
	chunks  []Chunk
	taken   []V

	oneKey     [1]K
	oneEncoded [1]string
}

// NewFormat returns the format of records with keys K and values V.
func NewFormat[K, V any](w *Workspace) *Format[K, V] {
	key, err := codec.OrderFor[K]()
	w.Must(err)
	f := &Format[K, V]{work: w, key: key, value: codec.For[V](), width: int(reflect.TypeFor[V]().Size())}
	if !key.Exact() {
		f.original = codec.For[K]()
	}
	return f
}

// Complete encodes the keys of r, and returns how many such records the next batch should hold.
// That starts low and stays so for large records, since a batch is outside the budget.
func (f *Format[K, V]) Complete(r *Records[K, V]) int {
	r.Encoded = f.key.Views(r.Keys, &f.views)
	last := len(r.Keys) - 1
	size := int64(len(r.Encoded[last])) + f.value.HeapSize(&r.Values[last])
	return int(max(min(batchSize, 4*int64(len(r.Keys)), 256<<10/(size+1)), 1))
}

// Encode returns the bytes of r.
func (f *Format[K, V]) Encode(r *Records[K, V]) *Batch {
	var err error
	f.buf, f.ends = f.buf[:0], f.ends[:0]
	if width := f.value.Width(); width >= 0 && f.original == nil {
		f.buf, err = f.value.AppendAll(f.buf, r.Values)
		f.work.Must(err)
		for i := range r.Values {
			f.ends = append(f.ends, (i+1)*width)
		}
	} else {
		for i := range r.Values {
			if f.original != nil {
				f.buf, err = f.original.Append(f.buf, &r.Keys[i])
				f.work.Must(err)
			}
			f.buf, err = f.value.Append(f.buf, &r.Values[i])
			f.work.Must(err)
			f.ends = append(f.ends, len(f.buf))
		}
	}
	f.batch.Keys, f.batch.Values = r.Encoded, cut(f.batch.Values[:0], f.buf, f.ends)
	return &f.batch
}

func cut(dst [][]byte, buf []byte, ends []int) [][]byte {
	start := 0
	for _, end := range ends {
		dst, start = append(dst, buf[start:end]), end
	}
	return dst
}

// Decode returns the records of a batch whose keys never change.
func (f *Format[K, V]) Decode(b *Batch) *Records[K, V] {
	r, n := &f.records, len(b.Keys)
	if cap(r.Keys) < n {
		r.Keys, r.Values = make([]K, n), make([]V, n)
	}
	r.Keys, r.Values, r.Encoded = r.Keys[:n], r.Values[:n], b.Keys
	if f.original != nil {
		for i, value := range b.Values {
			f.decode(f.decodeOriginal(value, &r.Keys[i]), r.Values[i:i+1])
		}
		return r
	}
	f.key.DecodeAll(b.Keys, r.Keys)
	// One call of the codec on a copy beats one for each value. Strings will point into the copy.
	if !f.Own && !f.value.PointerFree() {
		f.decode(b.Concat(false), r.Values)
		return r
	}
	f.buf = concat(f.buf[:0], b.Values)
	f.decode(f.buf, r.Values)
	return r
}

func concat(dst []byte, parts [][]byte) []byte {
	for _, part := range parts {
		dst = append(dst, part...)
	}
	return dst
}

func (f *Format[K, V]) decodeOriginal(src []byte, key *K) []byte {
	rest, err := f.original.Decode(src, key)
	f.work.Must(err)
	return rest
}

func (f *Format[K, V]) decode(src []byte, values []V) (rest []byte) {
	var err error
	if f.Own {
		rest, err = f.value.DecodeAll(src, values)
	} else {
		rest, err = f.value.ShareAll(src, values)
	}
	f.work.Must(err)
	return rest
}

// Decoded returns the records of an input whose keys never change.
func (f *Format[K, V]) Decoded(in Input) Stream[K, V] {
	return func(yield func(*Records[K, V]) bool) bool {
		return in(func(b *Batch) bool { return yield(f.Decode(b)) })
	}
}

// Encoded returns the bytes of a stream.
func (f *Format[K, V]) Encoded(in Stream[K, V]) Input {
	return func(yield func(*Batch) bool) bool {
		return in(func(r *Records[K, V]) bool { return yield(f.Encode(r)) })
	}
}

// Key returns a key from its encoding and the start of its values.
func (f *Format[K, V]) Key(encoded string, values []byte) K {
	if f.original != nil {
		f.decodeOriginal(values, &f.oneKey[0])
	} else {
		f.oneEncoded[0] = encoded
		f.key.DecodeAll(f.oneEncoded[:], f.oneKey[:])
	}
	return f.oneKey[0]
}

// GroupKey returns the key of a group that has not been read yet.
func (f *Format[K, V]) GroupKey(g *Group) K { return f.Key(g.Key, g.first()) }

// Take decodes the first len(values) values of a chunk, and returns the others.
func (f *Format[K, V]) Take(c Chunk, values []V) Chunk {
	c.Count -= len(values)
	if f.original == nil {
		c.Values = f.decode(c.Values, values)
		return c
	}
	for i := range values {
		c.Values = f.decode(f.decodeOriginal(c.Values, &f.oneKey[0]), values[i:i+1])
	}
	return c
}

// Each calls yield with each value of a chunk, and reports whether it reached the end.
func (f *Format[K, V]) Each(c Chunk, yield func(V) bool) bool {
	for c.Count > 0 {
		n := min(c.Count, batchSize)
		if cap(f.taken) < n {
			f.taken = make([]V, n)
		}
		c = f.Take(c, f.taken[:n])
		for i := range n {
			if !yield(f.taken[i]) {
				return false
			}
		}
		f.work.Check()
	}
	return true
}

// Values returns one side of a group as a new slice, or nil if it has no values. It fails if they are too many.
func (f *Format[K, V]) Values(g *Group, side int) []V {
	var count int
	if f.chunks, count = g.gather(f.work, f.chunks[:0], side, f.width); count == 0 {
		return nil
	}
	values, at := make([]V, count), 0
	for _, c := range f.chunks {
		f.Take(c, values[at:at+c.Count])
		at += c.Count
	}
	clear(f.chunks)
	return values
}
