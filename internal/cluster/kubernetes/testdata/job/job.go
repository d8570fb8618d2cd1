// Job is the program that the Kubernetes suite submits. Each argument is a step, as NAME or NAME=VALUE.
package main

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/hibana-go/hibana/rdd"
)

func main() {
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
	case "sum":
		return sum(ctx, sc, value)
	case "visit":
		return visit(ctx, value)
	case "write":
		fmt.Print(value)
	case "flood":
		fmt.Print(strings.Repeat(strings.Repeat("x", 99_999)+"\n", 120))
	case "log":
		fmt.Fprintln(os.Stderr, value)
	case "env":
		fmt.Println(os.Getenv(value))
	case "exit":
		status, _ := strconv.Atoi(value)
		os.Exit(status)
	case "eat":
		eat()
	default:
		answer, err := sc.Range(0, 1, rdd.Partitions(1)).Process(func(t *rdd.Task, _ int64, emit func(string)) error {
			answer, err := onExecutor(t, step, value)
			emit(answer)
			return err
		}).First(ctx)
		fmt.Println(answer)
		return err
	}
	return nil
}

func onExecutor(t *rdd.Task, step, value string) (_ string, err error) {
	switch step {
	case "task-env":
		return os.Getenv(value), nil
	case "task-zone":
		zone, err := time.LoadLocation(value)
		return fmt.Sprint(zone), err
	case "task-list":
		entries, err := os.ReadDir(value)
		return fmt.Sprint(entries), err
	case "task-eat":
		eat()
	case "task-recurse":
		return onExecutor(t, step, value)
	case "task-file":
		if value, err = t.File(value); err != nil {
			return "", err
		}
	}
	content, err := os.ReadFile(value)
	return string(content), err
}

// sum adds up 1 to 100,000 by last digit. Given a test's server, each map task visits its /map and each reduce task its /reduce.
func sum(ctx context.Context, sc *rdd.Context, server string) error {
	sums, err := sc.Range(1, 100_001, rdd.Partitions(8)).
		Process(func(t *rdd.Task, n int64, emit func(int64)) error {
			emit(n)
			if server != "" && n%12_500 == 0 {
				return visit(t.Context(), server+"/map")
			}
			return nil
		}).
		MapToPair(func(n int64) (int64, int64) { return n % 10, n }).
		ReduceByKey(rdd.Sum, rdd.Partitions(8)).
		MapPartitions(func(t *rdd.Task, in iter.Seq2[int64, int64], emit func(int64, int64) bool) error {
			if server != "" {
				if err := visit(t.Context(), server+"/reduce"); err != nil {
					return err
				}
			}
			in(emit)
			return nil
		}).
		CollectAsMap(ctx)
	if err == nil {
		fmt.Println(sums)
	}
	return err
}

// visit tells a test's server which pod has come this far, and waits for its answer.
func visit(ctx context.Context, url string) error {
	pod, _ := os.Hostname()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"?pod="+pod, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// eat takes a gigabyte, which is more than the tests allow a pod.
func eat() {
	debug.SetMemoryLimit(1 << 40)
	var held []string
	for range 1024 {
		held = append(held, strings.Repeat("x", 1<<20))
	}
	fmt.Println("still alive with", len(held), "MiB")
}
