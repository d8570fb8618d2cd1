package accesslog

import (
	"context"
	"fmt"
	"iter"

	"github.com/hibana-go/hibana/rdd"
)

// tasksPerCore weighs an even load against the cost of merging the names that each task has counted.
const tasksPerCore = 2

// Analyze reads lines, from [rdd.Context.Lines], and reports on them. Counts by name go through a
// shuffle, so they need not fit in memory; the rest is of a fixed size and travels in an
// accumulator. No lines give a report of zeros.
//
// It looks at the first few lines, and then reads them all once. It reads them a second time only
// if a W3C log was cut into partitions, and its #Fields line differs from that in the first few.
func Analyze(ctx context.Context, lines rdd.RDD[rdd.Line], opts Options) (*Report, error) {
	rules, err := opts.compile()
	if err != nil {
		return nil, err
	}
	start, err := lines.Take(ctx, headerLines)
	if err != nil {
		return nil, err
	}
	rules.headers = guessHeaders(convert(start, func(l rdd.Line) string { return l.Text }))
	p, err := readOnce(ctx, lines, *rules, opts.Top)
	if err != nil {
		return nil, err
	}
	if headers, misread := p.tally.places.actualHeaders(); misread {
		rules.headers = headers
		if p, err = readOnce(ctx, lines, *rules, opts.Top); err != nil {
			return nil, err
		}
	}
	report := newReport(p.tally, p.leaders, rules)
	report.logFormat = opts.LogFormat
	report.scope = describeScope(opts.Since, opts.Until, opts.Status, opts.Path, rules.calendar)
	if opts.ClientsAbove.OK {
		if report.Clients.Top, err = p.clientsAbove(ctx, max(opts.ClientsAbove.Value, 0)); err != nil {
			return nil, err
		}
	}
	return report, nil
}

// A pass is the result of reading the logs.
type pass struct {
	tally    *tally
	measures rdd.PairRDD[string, measure]
	leaders  *leaders
}

func readOnce(ctx context.Context, lines rdd.RDD[rdd.Line], rules rules, top int) (pass, error) {
	sc, cal := lines.Context(), rules.calendar
	total := sc.Accumulator("lines", newTally, func(t, other *tally) *tally { return t.merge(other, cal) })
	// The driver keeps a tally for each task, and each task's output is cut for each reducer, so
	// the number of tasks must not grow with the input.
	keyed := lines.Coalesce(tasksPerCore * sc.DefaultParallelism()).MapPartitions(func(t *rdd.Task, in iter.Seq[rdd.Line], emit func(rdd.Pair[string, measure]) bool) error {
		wanted := true
		s := newScanner(&rules, t.Partition(), func(key string, m measure) {
			wanted = wanted && emit(rdd.Pair[string, measure]{Key: key, Value: m})
		})
		for line := range in {
			if s.scan(line.Path, line.Offset, line.Text); !wanted {
				return nil
			}
		}
		total.Add(t, s.finish())
		return nil
	})
	measures := rdd.AsPairs(keyed).ReduceByKey(measure.plus)
	best, err := measures.Aggregate(ctx,
		func() *leaders { return newLeaders(top) },
		func(l *leaders, p rdd.Pair[string, measure]) *leaders { return l.add(p.Key, p.Value) },
		(*leaders).merge)
	if err != nil {
		return pass{}, err
	}
	return pass{total.Value(), measures, best}, nil
}

// clientsAbove reads the finished shuffle again, not the logs.
func (p pass) clientsAbove(ctx context.Context, floor int64) ([]Count, error) {
	clients, err := p.measures.
		Filter(func(key string, m measure) bool {
			k, _ := splitKey(key)
			return k == clientKind && m.count > floor
		}).
		Map(func(key string, m measure) Count {
			_, name := splitKey(key)
			return Count{name, m.count}
		}).
		Collect(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the clients with more than %d hits: %w", floor, err)
	}
	sortByRank(clients)
	return clients, nil
}
