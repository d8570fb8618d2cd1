package shuffle

import (
	"slices"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/frame"
)

// Records is a batch of decoded records, with the encoding of each key.
type Records struct {
	Keys, Values codec.Values
	Encoded      []string
	// Size is about the bytes of a batch that was gathered or decoded. It depends on the content alone.
	Size int
	// Owned says that the values' strings pin nothing but themselves.
	Owned bool
}

// Len returns the number of records.
func (r *Records) Len() int { return len(r.Encoded) }

func (r *Records) sub(from, to int) *Records {
	keys := r.Keys
	if keys.Len() > 0 {
		keys = keys.Sub(from, to)
	}
	return &Records{keys, r.Values.Sub(from, to), r.Encoded[from:to], r.Size * (to - from) / r.Len(), r.Owned}
}

// Stream lends batches of records to yield, and reports whether it reached its end.
type Stream func(yield func(*Records) bool) bool

// Format converts records to and from bytes, for one goroutine. What it returns is valid until its next call.
//
// Where a key cannot be rebuilt from its encoding, such as a time with its zone, the original goes in front of the value.
type Format struct {
	// Own makes Decode copy strings, so that a value which is kept pins no others.
	Own bool
	// EncodedKeysSuffice lets a table leave out [Records.Keys] where Encode does not need them.
	EncodedKeysSuffice bool

	work       *Workspace
	key, value *codec.Type
	exact      bool

	records Records
	batch   Batch
	buf     []byte
	ends    []int
	chunks  []Chunk
	taken   codec.Values

	oneKey, skippedKey codec.Values
	oneEncoded         [1]string
}

// NewFormat returns the format of records with these types of key and value.
func (w *Workspace) NewFormat(key, value *codec.Type) *Format {
	w.Must(key.CheckKey())
	return &Format{
		work: w, key: key, value: value, exact: key.ExactKey(),
		records: Records{Keys: key.Make(0), Values: value.Make(0)}, taken: value.Make(0), oneKey: key.Make(1), skippedKey: key.Make(1),
	}
}

// Encode returns the bytes of r.
func (f *Format) Encode(r *Records) *Batch {
	var err error
	f.buf, f.ends = frame.Reuse(f.buf), f.ends[:0]
	if len(f.batch.Values) > r.Len() {
		clear(f.batch.Values[r.Len():]) // they may point into an old buffer
	}
	f.batch.Keys, f.batch.Values = r.Encoded, slices.Grow(f.batch.Values[:0], r.Len())[:r.Len()]
	switch width := f.value.Width(); {
	case !f.exact:
		for i := range r.Len() {
			f.buf, err = r.Keys.At(i).Append(f.buf)
			f.work.Must(err)
			f.buf, f.ends, err = r.Values.At(i).AppendEach(f.buf, f.ends)
			f.work.Must(err)
		}
	case width < 0:
		f.buf, f.ends, err = r.Values.AppendEach(f.buf, f.ends)
		f.work.Must(err)
	default:
		f.buf, err = r.Values.Append(f.buf)
		f.work.Must(err)
		for i, buf := 0, f.buf; i < len(f.batch.Values); i, buf = i+1, buf[width:] {
			f.batch.Values[i] = buf[:width]
		}
	}
	start := 0
	for i, end := range f.ends {
		f.batch.Values[i], start = f.buf[start:end], end
	}
	return &f.batch
}

// Decode returns the records of a batch whose bytes never change.
func (f *Format) Decode(b *Batch) *Records {
	r, n := &f.records, len(b.Keys)
	r.Keys, r.Values, r.Encoded = r.Keys.Refit(n), r.Values.Refit(n), b.Keys
	r.Size, r.Owned = n*f.value.Size(), f.Own
	if !f.value.PointerFree() {
		for _, value := range b.Values {
			r.Size += len(value)
		}
	}
	if !f.exact {
		for i, value := range b.Values {
			f.decode(f.decodeOriginal(value, r.Keys.At(i)), r.Values.At(i))
		}
		return r
	}
	r.Keys.DecodeKeys(b.Keys)
	f.work.Must(r.Values.DecodeEach(b.Values, !f.Own))
	return r
}

func (f *Format) decodeOriginal(src []byte, key codec.Values) []byte {
	rest, err := key.Decode(src)
	f.work.Must(err)
	return rest
}

func (f *Format) decode(src []byte, values codec.Values) (rest []byte) {
	var err error
	if f.Own {
		rest, err = values.Decode(src)
	} else {
		rest, err = values.Share(src)
	}
	f.work.Must(err)
	return rest
}

// Decoded returns the records of an input whose bytes never change.
func (f *Format) Decoded(in Input) Stream {
	return func(yield func(*Records) bool) bool {
		return in(func(b *Batch) bool { return yield(f.Decode(b)) })
	}
}

// Encoded returns the bytes of a stream.
func (f *Format) Encoded(in Stream) Input {
	return func(yield func(*Batch) bool) bool {
		return in(func(r *Records) bool { return yield(f.Encode(r)) })
	}
}

// Key returns one key, from its encoding and the start of its values.
func (f *Format) Key(encoded string, values []byte) codec.Values {
	if f.exact {
		f.oneEncoded[0] = encoded
		f.oneKey.DecodeKeys(f.oneEncoded[:])
	} else {
		f.decodeOriginal(values, f.oneKey)
	}
	return f.oneKey
}

// GroupKey returns the key of a group that has not been read yet.
func (f *Format) GroupKey(g *Group) codec.Values { return f.Key(g.Key, g.first()) }

// Take fills values from the start of a chunk, and returns the rest of it.
func (f *Format) Take(c Chunk, values codec.Values) Chunk {
	c.Count -= values.Len()
	if f.exact {
		c.Values = f.decode(c.Values, values)
		return c
	}
	for i := range values.Len() {
		c.Values = f.decode(f.decodeOriginal(c.Values, f.skippedKey), values.At(i))
	}
	return c
}

// Each lends yield the values of a chunk, a batch at a time, and reports whether it reached the end.
func (f *Format) Each(c Chunk, yield func(codec.Values) bool) bool {
	for c.Count > 0 {
		n := min(c.Count, batchSize)
		if len(c.Values) > batchBytes {
			n = min(n, batchLength(int64(len(c.Values)/c.Count)))
		}
		f.taken = f.taken.Resize(n)
		if c = f.Take(c, f.taken); !yield(f.taken) {
			return false
		}
		f.work.Check()
	}
	return true
}

// Values returns one side of a group in new memory, or the zero value if it has none. It fails if they are too many.
func (f *Format) Values(g *Group, side int) codec.Values {
	var count int
	if f.chunks, count = g.gather(f.work, f.chunks[:0], side, f.value.Size()); count == 0 {
		return codec.Values{}
	}
	values, at := f.value.Make(count), 0
	for _, c := range f.chunks {
		f.Take(c, values.Sub(at, at+c.Count))
		at += c.Count
	}
	clear(f.chunks)
	return values
}
