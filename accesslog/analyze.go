package accesslog

import (
	"context"
	"fmt"
	"iter"

	"github.com/hibana-go/hibana/rdd"
)

// Options says which clients and endpoints a [Report] lists.
type Options struct {
	// Top is the length of both lists.
	Top int
	// ClientsAbove, if set, lists every client with more hits than its value, however many they are.
	ClientsAbove rdd.Optional[int64]
}

const tasksPerCore = 4

// Analyze reads lines, from [rdd.Context.Lines], in one pass. Counts by client and endpoint go
// through a shuffle, so they need not fit in memory; the rest is of a fixed size and travels in an
// accumulator. No lines give a report of zeros.
func Analyze(ctx context.Context, lines rdd.RDD[rdd.Line], opts Options) (*Report, error) {
	if opts.Top < 0 {
		return nil, fmt.Errorf("accesslog: Top is %d; it cannot be negative", opts.Top)
	}
	sc := lines.Context()
	total := sc.Accumulator("lines", newTally, (*tally).merge)
	// The driver keeps a tally for each task, and each task's output is cut for each reducer, so
	// the number of tasks must not grow with the input.
	names := lines.Coalesce(tasksPerCore * sc.DefaultParallelism()).MapPartitions(func(t *rdd.Task, in iter.Seq[rdd.Line], emit func(rdd.Pair[string, hits]) bool) error {
		s := newScanner(t.Partition())
		for line := range in {
			r := s.scan(line.Path, line.Offset, line.Text)
			if r == nil {
				continue
			}
			if !emit(rdd.Pair[string, hits]{Key: r.Client, Value: hits{asClient: 1}}) ||
				r.Endpoint != "" && !emit(rdd.Pair[string, hits]{Key: r.Endpoint, Value: hits{asEndpoint: 1}}) {
				return nil
			}
		}
		total.Add(t, s.tally)
		return nil
	})
	counts := rdd.AsPairs(names).ReduceByKey(hits.plus)

	top := opts.Top
	best, err := counts.Aggregate(ctx,
		func() *leaders { return newLeaders(top) },
		func(l *leaders, p rdd.Pair[string, hits]) *leaders { return l.add(p.Key, p.Value) },
		(*leaders).merge)
	if err != nil {
		return nil, err
	}
	report := total.Value().report()
	report.Clients, report.Endpoints = best.clients.ranking(), best.endpoints.ranking()
	if opts.ClientsAbove.OK {
		if report.Clients.Top, err = clientsAbove(ctx, counts, max(opts.ClientsAbove.Value, 0)); err != nil {
			return nil, err
		}
	}
	return report, nil
}

// clientsAbove reads the finished shuffle again, not the logs.
func clientsAbove(ctx context.Context, counts rdd.PairRDD[string, hits], floor int64) ([]Count, error) {
	clients, err := counts.
		Filter(func(_ string, h hits) bool { return h.asClient > floor }).
		Map(func(name string, h hits) Count { return Count{name, h.asClient} }).
		Collect(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the clients with more than %d hits: %w", floor, err)
	}
	sortByRank(clients)
	return clients, nil
}
