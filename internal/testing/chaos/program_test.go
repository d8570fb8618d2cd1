//go:build chaos && linux

package chaos

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"net"
	"os"
	"path/filepath"

	"github.com/hibana-go/hibana/rdd"
)

// programs are what the test binary is when it is started as: NAME DIR NUMBER SETTING=VALUE...
var programs = map[string]func(ctx context.Context, sc *rdd.Context, dir string, number int) error{
	mainProgram: program, savingProgram: saveSecondVersion,
}

const (
	mainProgram, savingProgram = "program", "saving"
	// hostEnv tells an executor which of the test's hosts it is on.
	hostEnv = "CHAOS_HOST"

	records, keys, partitions = 60_000, 5_000, 6
)

// program prints and saves results that change if a record is lost, repeated or taken out of turn.
func program(ctx context.Context, sc *rdd.Context, dir string, replicas int) error {
	if err := sc.SetCheckpointDir(filepath.Join(dir, checkpointName)); err != nil {
		return err
	}
	table := make([]float64, 20_000) // large enough to travel from peer to peer
	for i := range table {
		table[i] = math.Exp(float64(i%61)) / float64(i+1)
	}
	weights := sc.Broadcast(table)
	w := watcher{
		socket: filepath.Join(dir, socketName), seen: sc.Counter("records"),
		drift: sc.Accumulator("drift", func() float64 { return 0 }, rdd.Sum[float64]),
	}

	// These go first because they leave no files, and a fault that damages files must find some before the end.
	if err := actInMapOrder(ctx, sc, w); err != nil {
		return err
	}
	if err := growAccumulators(ctx, sc, w, weights); err != nil {
		return err
	}

	if err := joinOnAHotKey(ctx, sc, w); err != nil {
		return err
	}

	events := w.pairs(sc.Range(0, records, rdd.Partitions(partitions)).MapToPair(func(i int64) (int64, float64) {
		return i * 7919 % keys, weights.Value()[i*31%20_000]
	})).Persist(rdd.DiskOnly, rdd.Replicas(replicas))
	sums := w.pairs(events.ReduceByKey(rdd.Sum)).Checkpoint()
	chains := events.MapGroups(func(_ int64, values iter.Seq[float64]) (chain float64) {
		for v := range values {
			chain = chain/3 + v
		}
		return chain
	})
	joined := w.pairs(sums.Join(w.pairs(chains)).MapValues(func(j rdd.Joined[float64, float64]) float64 { return j.Left - j.Right })).Cache()
	// Every executor fetches all of sums for this.
	shares := events.Join(sums, rdd.BroadcastRight()).MapValues(func(j rdd.Joined[float64, float64]) float64 { return j.Left / j.Right })
	dealt := w.pairs(joined.Union(shares).Repartition(partitions))
	numbered := dealt.SortByKey().Values().ZipWithIndex()
	if err := w.pairs(numbered).SaveAsTextFile(ctx, filepath.Join(dir, outputName, "result")); err != nil {
		return err
	}
	total, err := w.pairs(joined).Values().Reduce(ctx, rdd.Sum)
	if err != nil {
		return err
	}
	fmt.Printf("total %x, records %d, drift %x\n", total, w.seen.Value(), w.drift.Value())
	return nil
}

const hotJoinRows = 24_000

// joinOnAHotKey has tasks share a partition, and checks in amid the pieces. Its total depends on the order of the rows.
func joinOnAHotKey(ctx context.Context, sc *rdd.Context, w watcher) error {
	const smallKeys = 300
	large := w.numbers(sc, hotJoinRows, partitions).MapToPair(func(i int64) (int64, float64) { return i % 2 * (i / 2 % smallKeys), float64(i) })
	small := sc.Range(0, smallKeys, rdd.Partitions(2)).MapToPair(func(i int64) (int64, float64) { return i, 1 / float64(i+1) })
	total, err := large.Join(small, rdd.Partitions(partitions)).Process(
		func(t *rdd.Task, k int64, j rdd.Joined[float64, float64], emit func(int64, float64)) error {
			w.seen.Add(t, 1)
			emit(k, j.Left*j.Right)
			if int(j.Left)%2000 == 0 {
				return w.checkIn()
			}
			return nil
		}).Values().Reduce(ctx, func(a, b float64) float64 { return a*0.9999 + b })
	if err == nil {
		fmt.Printf("hot join %x\n", total)
	}
	return err
}

// watcher passes records on, adds them to accumulators, and checks in before and amid each partition.
type watcher struct {
	socket string
	seen   rdd.Accumulator[int64]
	drift  rdd.Accumulator[float64]
}

func (w watcher) pairs(p rdd.PairRDD[int64, float64]) rdd.PairRDD[int64, float64] {
	type record = rdd.Pair[int64, float64]
	return rdd.AsPairs(p.Pairs().MapPartitions(func(t *rdd.Task, in iter.Seq[record], emit func(record) bool) error {
		n, err := 0, w.checkIn()
		for r := range in {
			w.seen.Add(t, 1)
			w.drift.Add(t, r.Value)
			if n++; n == 500 {
				err = errors.Join(err, w.checkIn())
			}
			if !emit(r) {
				break
			}
		}
		return err
	}, rdd.KeepPartitioner()))
}

// numbers returns those below n, and checks in before each partition.
func (w watcher) numbers(sc *rdd.Context, n int64, partitions int) rdd.RDD[int64] {
	return w.before(sc.Range(0, n, rdd.Partitions(partitions)))
}

// before checks in before each partition. It adds nothing to the accumulators, so the records may come in any order.
func (w watcher) before(r rdd.RDD[int64]) rdd.RDD[int64] {
	return r.MapPartitions(func(_ *rdd.Task, in iter.Seq[int64], emit func(int64) bool) error {
		if err := w.checkIn(); err != nil {
			return err
		}
		in(emit)
		return nil
	})
}

// checkIn returns when the test lets the task go on.
func (w watcher) checkIn() error {
	conn, err := net.Dial("unix", w.socket)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := fmt.Fprintf(conn, "%d %q\n", os.Getpid(), os.Getenv(hostEnv)); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, conn)
	return err
}
