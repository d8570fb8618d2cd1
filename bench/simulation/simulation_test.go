//go:build simulation

// Package simulation runs the engine's own scheduler, links, writer, store and fetch for a shuffle of 100 TB on
// 1,000 executors. Only the clock and the network are made up. It is a test so that it can use the virtual
// clock of testing/synctest. Each test prints its figures as lines of "name = value", for the benchmark to read.
package simulation

import (
	"flag"
	"fmt"
	"strconv"
	"testing"

	"github.com/docker/go-units"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/task"
)

const (
	executors      = 1000
	coresEach      = 8
	executorMemory = 32 * units.GiB
	shuffleBytes   = 100 * units.TB
	recordSize     = 100
	// taskSpeed is the bytes that a usual task gets through in a second.
	taskSpeed = 100 * units.MB

	shuffleID task.ShuffleID = 1
)

var (
	partitions   = flag.Int("partitions", 100_000, "the number of map tasks, and of reducers")
	compressible = flag.Bool("compressible", false, "shuffle text in place of random bytes")

	defaults conf.Values
)

func partitionBytes() int64 { return shuffleBytes / int64(*partitions) }

func executorID(i int) task.ExecutorID { return task.ExecutorID(strconv.Itoa(i)) }

func report[N int | int64 | uint64 | float64](name string, value N) { fmt.Println(name, "=", value) }

func TestShuffle(t *testing.T) {
	outputs, sample := schedule(t)
	announce(t, outputs)
	replay(t, sample)
	writeIndex(t)
}
