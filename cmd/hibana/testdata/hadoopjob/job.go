// Job is the program that the Hadoop suite submits. Each argument is a step, as NAME or NAME=VALUE,VALUE...
package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/hibana-go/hibana/rdd"
)

func main() {
	rdd.Main(func(ctx context.Context, sc *rdd.Context) error {
		for _, step := range os.Args[1:] {
			name, values, _ := strings.Cut(step, "=")
			if err := run(ctx, sc, name, strings.Split(values, ",")); err != nil {
				return err
			}
		}
		return nil
	})
}

func run(ctx context.Context, sc *rdd.Context, step string, values []string) error {
	switch step {
	case "echo":
		fmt.Printf("%q\n", values[0])
		return inTask(ctx, sc, func(*rdd.Task) (string, error) { return fmt.Sprintf("%q", os.Args[len(os.Args)-1]), nil })
	case "say":
		return sc.Range(0, 1, rdd.Partitions(1)).Foreach(ctx, func(int64) { fmt.Println(values[0]) })
	case "file":
		return inTask(ctx, sc, func(t *rdd.Task) (string, error) {
			path, err := t.File(values[0])
			if err != nil {
				return "", err
			}
			content, err := os.ReadFile(path)
			return string(content), err
		})
	case "hog":
		return inTask(ctx, sc, hog)
	case "wait":
		return stopAt(ctx, values[0])
	case "sort":
		return sort(ctx, sc, values[0], values[1], values[2])
	case "where":
		return where(ctx, sc, values[0], values[1])
	case "rivals":
		return rivals(ctx, sc, values[0], values[1], values[2])
	case "formats":
		return formats(ctx, sc, values[0], values[1])
	}
	return fmt.Errorf("there is no step %q", step)
}

// inTask prints what f returns on an executor.
func inTask(ctx context.Context, sc *rdd.Context, f func(*rdd.Task) (string, error)) error {
	line, err := sc.Range(0, 1, rdd.Partitions(1)).Process(func(t *rdd.Task, _ int64, emit func(string)) error {
		line, err := f(t)
		emit(line)
		return err
	}).First(ctx)
	fmt.Println(line)
	return err
}

// hog takes more address space than a container of the usual size may have.
func hog(t *rdd.Task) (string, error) {
	memory := make([]byte, 8<<30)
	<-t.Context().Done()
	runtime.KeepAlive(memory)
	return "", t.Context().Err()
}

// stopAt leaves this process's id in a gate's folder, and waits for the file "open" there.
func stopAt(ctx context.Context, gate string) error {
	if err := os.WriteFile(filepath.Join(gate, strconv.Itoa(os.Getpid())), nil, 0o600); err != nil {
		return err
	}
	for ctx.Err() == nil {
		if _, err := os.Stat(filepath.Join(gate, "open")); err == nil {
			return nil
		}
		time.Sleep(20 * time.Millisecond)
	}
	return ctx.Err()
}

// halfway calls f in each task once it has passed on enough lines for some to be on DataNodes.
func halfway(lines rdd.RDD[string], f func(*rdd.Task) error) rdd.RDD[string] {
	return lines.MapPartitions(func(t *rdd.Task, in iter.Seq[string], emit func(string) bool) error {
		passed := 0
		for line := range in {
			if passed++; passed == 4000 {
				if err := f(t); err != nil {
					return err
				}
			}
			if !emit(line) {
				break
			}
		}
		return nil
	})
}

// sort stops at a gate with its files half written.
func sort(ctx context.Context, sc *rdd.Context, from, to, gate string) error {
	sorted := sc.TextFile(from).SortBy(func(line string) string { return line[:10] }, rdd.Partitions(4))
	return halfway(sorted, func(t *rdd.Task) error { return stopAt(t.Context(), gate) }).SaveAsTextFile(ctx, to)
}

// where prints how many lines each NodeManager's or worker's tasks read. Each task first stops at a gate.
func where(ctx context.Context, sc *rdd.Context, from, gate string) error {
	lines, err := sc.TextFile(from, rdd.Partitions(4)).
		MapPartitions(func(t *rdd.Task, in iter.Seq[string], emit func(string) bool) error {
			if err := stopAt(t.Context(), gate); err != nil {
				return err
			}
			in(func(string) bool { return emit(os.Getenv("NM_HOST")) })
			return nil
		}).
		Aggregate(ctx, func() map[string]int { return map[string]int{} },
			func(counts map[string]int, host string) map[string]int { counts[host]++; return counts },
			func(counts, more map[string]int) map[string]int {
				for host, n := range more {
					counts[host] += n
				}
				return counts
			})
	fmt.Println(lines)
	return err
}

// rivals copies a file. One task fails halfway and is retried. Another hangs there, deaf to its
// cancellation, until the gate opens: a speculative attempt beats it, and it then writes on.
func rivals(ctx context.Context, sc *rdd.Context, from, to, gate string) error {
	return halfway(sc.TextFile(from), func(t *rdd.Task) error {
		switch {
		case t.Attempt() > 0:
		case t.Partition() == 0:
			return errors.New("the first attempt fails")
		case t.Partition() == 1:
			return stopAt(context.Background(), gate)
		}
		return nil
	}).SaveAsTextFile(ctx, to)
}

type row struct {
	N    int64
	Name string
}

// formats sends rows through a checkpoint and each kind of file, and stops at a gate while the checkpoint exists.
func formats(ctx context.Context, sc *rdd.Context, dir, gate string) error {
	if err := sc.SetCheckpointDir(dir + "/checkpoints"); err != nil {
		return err
	}
	rows := sc.Range(1, 1001, rdd.Partitions(2)).Map(func(n int64) row { return row{n, fmt.Sprint("row ", n)} }).Checkpoint()
	err := errors.Join(
		rows.SaveAsCSV(ctx, dir+"/csv", rdd.Compression("gzip")),
		rows.SaveAsJSONLines(ctx, dir+"/json"),
		rows.SaveAsTextFile(ctx, dir+"/parquet"),
		rows.SaveAsParquet(ctx, dir+"/parquet", rdd.Overwrite()),
	)
	if err != nil {
		return err
	}
	for _, read := range []rdd.RDD[row]{rows, sc.CSV[row](dir + "/csv"), sc.JSONLines[row](dir + "/j*n"), sc.Parquet[row](dir + "/parquet")} {
		stats, err := read.Stats(ctx, func(r row) float64 { return float64(r.N) })
		if err != nil {
			return err
		}
		fmt.Println(stats.Count, stats.Sum)
	}
	files, err := sc.WholeTextFiles(dir + "/json").Count(ctx)
	fmt.Println(files, "files")
	defer runtime.KeepAlive(rows)
	return errors.Join(err, stopAt(ctx, gate))
}
