// Package main has mistakes, each on a line that names its rule, beside correct code that looks much the same.
package main

import (
	"context"
	"database/sql"
	"flag"
	"sync"
	"sync/atomic"

	"github.com/hibana-go/hibana/internal/vet/testdata/lib"
	"github.com/hibana-go/hibana/rdd"
)

var (
	early, late int
	least       = flag.Int("least", 0, "")
	stop        = map[int]bool{}
	config      = &struct{ in, out int }{}
	total       atomic.Int64
	seen        int

	mu    sync.Mutex
	cache = map[int]int{}
)

func main() {
	early = 1
	config.in = 1
	flag.Parse()
	rdd.Main(func(ctx context.Context, sc *rdd.Context) error {
		numbers := sc.Parallelize([]int{1})
		late = 100 // want globals: late is set in the job
		config.out = 2
		loadStop()
		lib.SetLimit(5) // want globals: lib.limit is set in the job (lib.go:
		numbers.Filter(func(n int) bool { return n < late && n > early && n > config.in })
		numbers.Filter(isStop).Filter(lib.Small)
		numbers.Map(func(n int) int { return lib.Table()[n] + cached(n) })
		println(lib.Table()[0], cached(0), len(cache))

		numbers.Map(lib.Count) // want writes: package-level variable lib.Calls
		numbers.Foreach(ctx, func(int) {
			seen++       // want writes: package-level variable seen
			total.Add(1) // want writes: total is changed in a task
		})
		println(total.Load())
		return nil
	})
}

func loadStop() {
	stop[1] = true // want globals: stop is set in the job
}

func isStop(n int) bool { return stop[n] }

func cached(n int) int {
	mu.Lock()
	defer mu.Unlock()
	if _, ok := cache[n]; !ok {
		cache[n] = n * n
	}
	return cache[n]
}

func parsesLate(numbers rdd.RDD[int]) {
	flag.Parse() // want globals: parse the flags before rdd.Main
	numbers.Filter(func(n int) bool { return n > *least })
}

var before, after int

func servesItself() {
	before = 1
	rdd.ServeIfExecutor()
	after = 1 // want globals: after is set in the job
	sc, _ := rdd.New(context.Background(), rdd.Config{})
	sc.Parallelize([]int{1}).Map(func(n int) int { return n + before + after })
}

var (
	mode, width int
	lines       atomic.Int64
	connections = map[string]*sql.DB{}
)

func choosesJob(first bool) {
	if first {
		rdd.Main(usesGlobals)
	} else {
		mode = 2
		rdd.Main(usesGlobals)
	}
	println(lines.Load())
}

func usesGlobals(ctx context.Context, sc *rdd.Context) error {
	flag.NewFlagSet("", 0).IntVar(&width, "width", 0, "") // want globals: width is set in the job
	defer func() {
		for _, db := range connections {
			db.Close()
		}
	}()
	return sc.Parallelize([]int{1}).Foreach(ctx, func(int) {
		lines.Add(int64(mode + width)) // want writes: lines is changed in a task
		mu.Lock()
		defer mu.Unlock()
		connections[""], _ = sql.Open("", "")
	})
}
