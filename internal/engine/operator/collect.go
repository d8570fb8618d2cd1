package operator

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/engine/action"
	"github.com/hibana-go/hibana/internal/engine/driver"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/plan"
)

// Collect returns all records, partition after partition.
func Collect(a *action.Action) (codec.Values, error) {
	results, err := a.Gather(plan.Job{Sink: collectSink{math.MaxInt}})
	return decodeRecords(a.Type(), results, err)
}

// CollectEach passes yield the records of one partition after another, until it returns false. Each is a job of its own.
func CollectEach(a *action.Action, yield func(codec.Values) bool) error {
	n, err := a.Prepare()
	if err != nil {
		return err
	}
	for p := range n.Partitions {
		results, err := a.Gather(plan.Job{Sink: collectSink{math.MaxInt}, Partitions: []int{p}})
		records, err := decodeRecords(a.Type(), results, err)
		if err != nil || !yield(records) {
			return err
		}
	}
	return nil
}

// CheckCount says why n records cannot be asked for, or returns nil.
func CheckCount(n int) error {
	if n < 0 {
		return fmt.Errorf("n is negative: %d", n)
	}
	return nil
}

// Take returns the first n records, or all if there are fewer.
func Take(a *action.Action, n int) (codec.Values, error) {
	results, err := scanFor(a, n, func(limit int) executor.Sink { return collectSink{limit} })
	records, err := decodeRecords(a.Type(), results, err)
	if records.Len() > max(n, 0) {
		records = records.Sub(0, n)
	}
	return records, err
}

// IsEmpty reports whether there are no records.
func IsEmpty(a *action.Action) (bool, error) {
	results, err := scanFor(a, 1, func(int) executor.Sink { return countSink{limit: 1} })
	return err == nil && countRecords(results...) == 0, err
}

// scanFor runs jobs on more and more partitions, as Spark does, until their results hold n records.
func scanFor(a *action.Action, n int, sink func(limit int) executor.Sink) (results [][]byte, _ error) {
	if err := CheckCount(n); err != nil {
		return nil, a.Blame(err)
	}
	node, err := a.Prepare()
	if err != nil {
		return nil, err
	}
	maxSize, size := conf.MaxResultSize.Get(a.App.Settings), int64(0)
	for found := 0; found < n && len(results) < node.Partitions; {
		read := len(results)
		more := float64(max(4*read, 1))
		if found > 0 {
			more = min(more, math.Ceil(1.5*float64(n-found)*float64(read)/float64(found)))
		}
		next, err := a.Gather(plan.Job{Sink: sink(n - found), Partitions: plan.Span(read, min(read+int(more), node.Partitions))})
		if err != nil {
			return nil, err
		}
		for _, result := range next {
			found, size = found+countRecords(result), size+int64(len(result))
		}
		if maxSize > 0 && size > maxSize {
			return nil, driver.ResultTooLarge(maxSize)
		}
		results = append(results, next...)
	}
	return results, nil
}

// Count returns the number of records.
func Count(a *action.Action) (int64, error) {
	results, err := a.Gather(plan.Job{Sink: countSink{}})
	return int64(countRecords(results...)), err
}

// countSink counts until it reaches limit, unless that is zero.
type countSink struct{ limit int64 }

func (s countSink) Drain(c *executor.Call) []byte {
	var n int64
	c.ReadValues(0, func(batch codec.Values) bool {
		n += int64(batch.Len())
		return s.limit == 0 || n < s.limit
	})
	return binary.NativeEndian.AppendUint64(nil, uint64(n))
}

// Combine implements [plan.DivisibleSink].
func (countSink) Combine(results [][]byte) []byte {
	return binary.NativeEndian.AppendUint64(nil, uint64(countRecords(results...)))
}

// collectSink returns up to limit records.
type collectSink struct{ limit int }

func (s collectSink) Drain(c *executor.Call) []byte {
	out := newRecordsResult(c)
	c.ReadValues(0, func(batch codec.Values) bool {
		out.add(batch.Sub(0, min(batch.Len(), s.limit-out.count)))
		return out.count < s.limit
	})
	return out.bytes()
}
