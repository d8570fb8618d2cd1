// Job is the program that the cluster suite submits. Each argument is a step, as NAME or NAME=VALUE.
package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/hibana-go/hibana/rdd"
)

func main() {
	if file, ok := strings.CutPrefix(os.Args[1], "before-main="); ok {
		fmt.Println("started")
		_ = awaitFile(context.Background(), file) // that context never ends
	}
	rdd.Main(func(ctx context.Context, sc *rdd.Context) error {
		for _, step := range os.Args[1:] {
			name, value, _ := strings.Cut(step, "=")
			if err := run(ctx, sc, name, value); err != nil {
				return err
			}
		}
		return nil
	})
}

func run(ctx context.Context, sc *rdd.Context, step, value string) error {
	switch step {
	case "path":
		fmt.Println(os.Args[0])
	case "print":
		fmt.Println(value)
	case "pid":
		fmt.Println("pid", os.Getpid())
	case "setting":
		fmt.Println(sc.Setting(value))
	case "describe":
		return describe(ctx, sc, value)
	case "wait":
		return awaitFile(ctx, value)
	case "sum":
		return sum(ctx, sc, value)
	case "hold":
		dir, executors, _ := strings.Cut(value, ",")
		return hold(ctx, sc, dir, executors)
	case "read":
		return read(ctx, sc, value)
	case "pipe": // a command that comes to a gate, and stays
		_, err := sc.Range(0, 1, rdd.Partitions(1)).Pipe([]string{"sh", "-c", `: >"$0/$$"; exec sleep 600`, value}).Count(ctx)
		return err
	case "lines":
		lines, err := sc.TextFile(value).Collect(ctx)
		fmt.Println(lines)
		return err
	case "say":
		return sc.Range(0, 1).Foreach(ctx, func(int64) { fmt.Println(value) })
	case "count-aloud":
		last, _ := strconv.ParseInt(value, 10, 64)
		return sc.Range(1, last+1, rdd.Partitions(1)).Foreach(ctx, func(n int64) { fmt.Println(n) })
	case "fail-once":
		if os.Mkdir(value, 0o700) == nil {
			return errors.New("the first try fails")
		}
	case "panic":
		return sc.Range(0, 1).Foreach(ctx, func(int64) { panic(value) })
	case "exit":
		status, _ := strconv.Atoi(value)
		os.Exit(status)
	}
	return nil
}

// sum adds up 1 to 100,000 by last digit. If there is a gate, each reduce task leaves its process id
// in that folder, and waits for the file "open" there.
func sum(ctx context.Context, sc *rdd.Context, gate string) error {
	records, base := sc.Counter("records"), sc.Broadcast(int64(10))
	sums, err := sc.Range(1, 100_001, rdd.Partitions(8)).
		Process(func(t *rdd.Task, n int64, emit func(int64)) error {
			records.Add(t, 1)
			emit(n)
			return nil
		}).
		MapToPair(func(n int64) (int64, int64) { return n % base.Value(), n }).
		ReduceByKey(rdd.Sum, rdd.Partitions(8)).
		MapPartitions(func(t *rdd.Task, in iter.Seq2[int64, int64], emit func(int64, int64) bool) error {
			if gate != "" {
				arrived := os.WriteFile(filepath.Join(gate, strconv.Itoa(os.Getpid())), nil, 0o600)
				if err := errors.Join(arrived, awaitFile(t.Context(), filepath.Join(gate, "open"))); err != nil {
					return err
				}
			}
			in(emit)
			return nil
		}).
		CollectAsMap(ctx)
	if err == nil {
		fmt.Println(records.Value(), "records:", sums)
	}
	return err
}

// hold spreads cached blocks and map output over a number of executors, reduces them in one task that first waits
// at the gate dir/gate, and reads the cache again. Each partition that is computed leaves a file in dir.
func hold(ctx context.Context, sc *rdd.Context, dir, executors string) error {
	pid := func() string { return strconv.Itoa(os.Getpid()) }
	noting := func(kind string, wait func(*rdd.Task) error) func(*rdd.Task, iter.Seq[int64], func(int64) bool) error {
		return func(t *rdd.Task, in iter.Seq[int64], emit func(int64) bool) error {
			note, err := os.CreateTemp(dir, kind+"-")
			if err = errors.Join(err, note.Close(), wait(t)); err == nil {
				in(emit)
			}
			return err
		}
	}
	awaitOthers := func(t *rdd.Task) error {
		arrived := filepath.Join(dir, "executors")
		err := errors.Join(os.MkdirAll(arrived, 0o700), os.WriteFile(filepath.Join(arrived, pid()), nil, 0o600))
		for wanted, _ := strconv.Atoi(executors); err == nil; err = t.Context().Err() {
			if entries, _ := os.ReadDir(arrived); len(entries) >= wanted {
				break
			}
			time.Sleep(10 * time.Millisecond)
		}
		return err
	}
	awaitGate := func(t *rdd.Task) error {
		gate := filepath.Join(dir, "gate")
		return errors.Join(os.MkdirAll(gate, 0o700), os.WriteFile(filepath.Join(gate, pid()), nil, 0o600), awaitFile(t.Context(), filepath.Join(gate, "open")))
	}
	cached := sc.Range(1, 100_001, rdd.Partitions(8)).MapPartitions(noting("cache", awaitOthers)).Cache()
	total, err := cached.MapPartitions(noting("map", awaitOthers)).Repartition(1).MapPartitions(noting("reduce", awaitGate)).Reduce(ctx, rdd.Sum)
	if err != nil {
		return err
	}
	records, err := cached.Count(ctx)
	fmt.Println(records, "records:", total)
	return err
}

// describe prints the memory limit and a variable of the driver, and then those of an executor.
func describe(ctx context.Context, sc *rdd.Context, variable string) error {
	self := func(int64) string { return fmt.Sprintf("%dm %q", debug.SetMemoryLimit(-1)>>20, os.Getenv(variable)) }
	executor, err := sc.Range(0, 1).Map(self).First(ctx)
	fmt.Printf("driver %s, executor %s\n", self(0), executor)
	return err
}

// read prints a file as a task sees it. The path starts with a name from --files or --archives.
func read(ctx context.Context, sc *rdd.Context, path string) error {
	name, inside, _ := strings.Cut(path, "/")
	content, err := sc.Range(0, 1).Process(func(t *rdd.Task, _ int64, emit func(string)) error {
		file, err := t.File(name)
		if err != nil {
			return err
		}
		content, err := os.ReadFile(filepath.Join(file, inside))
		emit(string(content))
		return err
	}).First(ctx)
	fmt.Println(content)
	return err
}

func awaitFile(ctx context.Context, path string) error {
	for ctx.Err() == nil {
		if _, err := os.Stat(path); err == nil {
			return nil
		}
		time.Sleep(10 * time.Millisecond)
	}
	return ctx.Err()
}
