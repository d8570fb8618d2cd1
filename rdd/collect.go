package rdd

import (
	"context"
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"github.com/hibana-go/hibana/internal/codec"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/driver"
	"github.com/hibana-go/hibana/internal/lineage"
)

// Collect returns all records, partition after partition: an empty slice if there are none.
// A result over spark.driver.maxResultSize is refused.
func (d dataset[T]) Collect(ctx context.Context) ([]T, error) {
	return decodeRecords[T](d.h.run(ctx, "Collect", collectSink[T]{math.MaxInt}))
}

// All yields the records in the order of Collect, running a job for each partition and holding only that one.
// An error is the last thing yielded.
func (d dataset[T]) All(ctx context.Context) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for result, err := range d.h.eachPartition(ctx, collectSink[T]{math.MaxInt}) {
			records, err := decodeRecords[T](result, err)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for i := range records {
				if !yield(records[i], nil) {
					return
				}
			}
		}
	}
}

func (h handle) eachPartition(ctx context.Context, sink lineage.Sink) iter.Seq2[[][]byte, error] {
	return func(yield func([][]byte, error) bool) {
		layout, err := h.prepare(ctx)
		if err != nil {
			yield(nil, err)
			return
		}
		for p := range layout.Partitions {
			if !yield(h.runJob(ctx, lineage.Job{Action: "All", Sink: sink, Partitions: []int{p}})) {
				return
			}
		}
	}
}

// Take returns the first n records, or all if there are fewer. It reads partitions only until it has enough.
func (d dataset[T]) Take(ctx context.Context, n int) ([]T, error) {
	records, err := decodeRecords[T](d.h.take(ctx, "Take", n, collectSinkOf[T]))
	return records[:min(len(records), max(n, 0))], err
}

// First returns the first record, or [ErrEmpty].
func (d dataset[T]) First(ctx context.Context) (T, error) {
	return firstOf(decodeRecords[T](d.h.take(ctx, "First", 1, collectSinkOf[T])))
}

func firstOf[T any](records []T, err error) (first T, _ error) {
	if err == nil && len(records) == 0 {
		err = ErrEmpty
	}
	if err != nil {
		return first, err
	}
	return records[0], nil
}

// IsEmpty reports whether there are no records. It stops at the first.
func (d dataset[T]) IsEmpty(ctx context.Context) (bool, error) {
	results, err := d.h.take(ctx, "IsEmpty", 1, func(int) lineage.Sink { return countSink[T]{limit: 1} })
	return err == nil && countRecords(results) == 0, err
}

// take runs jobs on more and more partitions, as Spark does, until their results hold n records.
func (h handle) take(ctx context.Context, action string, n int, sink func(limit int) lineage.Sink) ([][]byte, error) {
	if err := checkCount(action, n, nil); err != nil {
		return nil, err
	}
	layout, err := h.prepare(ctx)
	if err != nil {
		return nil, err
	}
	var results [][]byte
	for found := 0; found < n && len(results) < layout.Partitions; found = countRecords(results) {
		read := len(results)
		more := float64(max(4*read, 1))
		if found > 0 {
			more = min(more, math.Ceil(1.5*float64(n-found)*float64(read)/float64(found)))
		}
		next, err := h.runJob(ctx, lineage.Job{Action: action, Sink: sink(n - found), Partitions: span(read, min(read+int(more), layout.Partitions))})
		if err != nil {
			return nil, err
		}
		results = append(results, next...)
		if err := h.checkResultSize(results); err != nil {
			return nil, err
		}
	}
	return results, nil
}

func (h handle) checkResultSize(results [][]byte) error {
	limit, size := conf.MaxResultSize.Get(h.sc.driver.Settings), int64(0)
	for _, result := range results {
		size += int64(len(result))
	}
	if limit > 0 && size > limit {
		return driver.ResultTooLarge(limit)
	}
	return nil
}

// span returns the integers from start up to end.
func span(start, end int) []int {
	numbers := make([]int, end-start)
	for i := range numbers {
		numbers[i] = start + i
	}
	return numbers
}

// Count returns the number of records.
func (d dataset[T]) Count(ctx context.Context) (int64, error) {
	results, err := d.h.run(ctx, "Count", countSink[T]{})
	return int64(countRecords(results)), err
}

// countSink counts up to limit, unless that is zero.
type countSink[T any] struct{ limit int64 }

func (s countSink[T]) Drain(c *lineage.Call) []byte {
	var n int64
	lineage.Read(c, 0, func(T) bool {
		n++
		return n != s.limit
	})
	return binary.NativeEndian.AppendUint64(nil, uint64(n))
}

// collectSink returns up to limit records.
type collectSink[T any] struct{ limit int }

func collectSinkOf[T any](limit int) lineage.Sink { return collectSink[T]{limit} }

func (s collectSink[T]) Drain(c *lineage.Call) []byte {
	out := newRecordsResult[T](c)
	lineage.Read(c, 0, func(v T) bool { return out.add(v) < s.limit })
	return out.bytes()
}

// countSize is the room for the number of records, with which a result of several starts.
const countSize = 8

// recordsResult builds a task's result from records, within the limit on results.
type recordsResult[T any] struct {
	call  *lineage.Call
	codec *codec.Codec[T]
	limit int64
	buf   []byte
	count int
}

func newRecordsResult[T any](c *lineage.Call) *recordsResult[T] {
	return &recordsResult[T]{call: c, codec: codec.For[T](), limit: conf.MaxResultSize.Get(c.Settings), buf: make([]byte, countSize, 64)}
}

// add returns the number of records so far.
func (r *recordsResult[T]) add(v T) int {
	if cap(r.buf)-len(r.buf) < len(r.buf)/16 {
		r.buf = slices.Grow(r.buf, len(r.buf)) // doubling copies a large result less often than append would
	}
	var err error
	r.buf, err = r.codec.Append(r.buf, &v)
	if r.call.Must(err); r.limit > 0 && int64(len(r.buf)) > r.limit {
		r.call.Fail(driver.ResultTooLarge(r.limit))
	}
	r.count++
	return r.count
}

func (r *recordsResult[T]) bytes() []byte {
	binary.NativeEndian.PutUint64(r.buf, uint64(r.count))
	return slices.Clip(r.buf)
}

func countRecords(results [][]byte) (n int) {
	for _, result := range results {
		n += int(binary.NativeEndian.Uint64(result))
	}
	return n
}

// decodeRecords returns the records of all results, unless err is set.
func decodeRecords[T any](results [][]byte, err error) ([]T, error) {
	if err != nil {
		return nil, err
	}
	records, at := make([]T, countRecords(results)), 0
	for i, result := range results {
		n := countRecords(results[i : i+1])
		if _, err := codec.For[T]().ShareAll(result[countSize:], records[at:at+n]); err != nil {
			return nil, err
		}
		at += n
	}
	return records, nil
}

// encodeResult returns one value as a task's result.
func encodeResult[R any](c *lineage.Call, value R) []byte {
	result, err := codec.For[R]().Append(nil, &value)
	c.Must(err)
	return result
}

// decodeResults is the inverse of encodeResult, for each result.
func decodeResults[R any](results [][]byte) ([]R, error) {
	values := make([]R, len(results))
	for i, result := range results {
		if _, err := codec.For[R]().Decode(result, &values[i]); err != nil {
			return nil, err
		}
	}
	return values, nil
}
