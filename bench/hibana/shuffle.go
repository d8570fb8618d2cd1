package hibana

// The jobs that strain the shuffle itself. No other engine runs them, so each checks its own answer.

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"

	"github.com/hibana-go/hibana/bench/job"
	"github.com/hibana-go/hibana/rdd"
)

func expectCount(want, got int64, err error) (string, error) {
	if err == nil && got != want {
		err = fmt.Errorf("%d records came out of %d", got, want)
	}
	return fmt.Sprint(got), err
}

// wide has a map task and a reducer for every hundred records, so most of its blocks are empty.
func wide(ctx context.Context, sc *rdd.Context, args job.Args) (string, error) {
	keys, err := sc.Range(0, args.Size, rdd.Partitions(int(max(args.Size/100, 1)))).
		MapToPair(func(i int64) (string, int64) { return fmt.Sprint(i), 1 }).
		ReduceByKey(rdd.Sum).
		Count(ctx)
	return expectCount(args.Size, keys, err)
}

// sortLog sorts by the whole line, so each is shuffled twice over: as the key and as the value.
func sortLog(ctx context.Context, sc *rdd.Context, args job.Args) (string, error) {
	lines := sc.Counter("lines")
	err := sc.TextFile(args.Input).
		SortBy(func(line string) string { return line }).
		ForeachPartition(ctx, func(task *rdd.Task, sorted iter.Seq[string]) error {
			previous := ""
			for line := range sorted {
				if line < previous {
					return errors.New("the lines are out of order")
				}
				previous = line
				lines.Add(task, 1)
			}
			return nil
		})
	return expectCount(args.Size, lines.Value(), err)
}

// hotJoin has half of its rows on one key, and hashes each joined row 32 times.
func hotJoin(ctx context.Context, sc *rdd.Context, args job.Args) (string, error) {
	keys := max(args.Size/100, 1)
	rows := sc.Range(0, args.Size).MapToPair(func(i int64) (int64, int64) { return i % 2 * (i / 2 % keys), i })
	names := sc.Range(0, keys).MapToPair(func(key int64) (int64, string) { return key, fmt.Sprint("name ", key) })
	stats, err := rows.Join(names).Values().
		Map(func(j rdd.Joined[int64, string]) byte {
			digest := sha256.Sum256(fmt.Append(nil, j.Left, j.Right))
			for range 31 {
				digest = sha256.Sum256(digest[:])
			}
			return digest[0]
		}).
		Stats(ctx, func(b byte) float64 { return float64(b) })
	count, err := expectCount(args.Size, stats.Count, err)
	return fmt.Sprint(count, " ", stats.Sum), err
}
