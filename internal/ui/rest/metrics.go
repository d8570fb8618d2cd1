package rest

import (
	"fmt"
	"io"
	"net/http"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"

	"github.com/hibana-go/hibana/internal/ui/status"
)

// Metrics serves a running application in Prometheus's text format. It is written out here because
// the client library would add to the link time and start-up of every program.
func Metrics(store *status.Store) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		x := &exposition{out: w}
		x.application(store.Application())
		x.executors(slices.DeleteFunc(store.Executors(), func(e status.Executor) bool { return e.Ended() }))
		x.driver()
	})
}

type exposition struct {
	out  io.Writer
	name string // of the family being written
}

func (x *exposition) family(name, help string) *exposition {
	kind := "gauge"
	if strings.HasSuffix(name, "_total") {
		kind = "counter"
	}
	x.name = "hibana_" + name
	fmt.Fprintf(x.out, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", x.name, help, kind)
	return x
}

// sample takes labels as names and values in turn.
func (x *exposition) sample[N int | int64 | uint64 | float64](value N, labels ...string) {
	var written []string
	for label := range slices.Chunk(labels, 2) {
		escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(strings.ToValidUTF8(label[1], "\uFFFD"))
		written = append(written, label[0]+`="`+escaped+`"`)
	}
	series := x.name
	if written != nil {
		series += "{" + strings.Join(written, ",") + "}"
	}
	fmt.Fprintln(x.out, series, strconv.FormatFloat(float64(value), 'f', -1, 64))
}

func (x *exposition) counts(things string, c status.Counts) {
	x.family(things+"_running", "The "+things+" that are running.").sample(c.Running)
	x.family(things+"_total", "The "+things+" that have ended.")
	x.sample(c.Succeeded, "outcome", "succeeded")
	x.sample(c.Failed, "outcome", "failed")
	x.sample(c.Killed, "outcome", "killed")
}

func (x *exposition) application(app status.Application) {
	x.family("application_info", "The application, in its labels.").sample(1, "id", app.ID, "name", app.Name)
	x.family("application_start_time_seconds", "When the application started, in Unix time.").sample(app.Start.Unix())
	x.counts("jobs", app.Jobs)
	x.counts("stages", app.Stages)
	x.counts("tasks", app.Tasks)
	m := app.Metrics
	x.family("task_run_seconds_total", "Time that ended tasks ran.").sample(m.RunTime.Seconds())
	x.family("spilled_bytes_total", "Bytes that ended tasks spilled to disk.").sample(m.SpilledBytes)
	flows := []string{"input", "output", "shuffle_read", "shuffle_write"}
	x.family("task_bytes_total", "Bytes that ended tasks read or wrote.")
	for i, bytes := range []int64{m.Input.Bytes, m.Output.Bytes, m.ShuffleRead.Bytes, m.ShuffleWrite.Bytes} {
		x.sample(bytes, "flow", flows[i])
	}
	x.family("task_records_total", "Records that ended tasks read or wrote.")
	for i, records := range []int64{m.Input.Records, m.Output.Records, m.ShuffleRead.Records, m.ShuffleWrite.Records} {
		x.sample(records, "flow", flows[i])
	}
}

func (x *exposition) executors(live []status.Executor) {
	x.family("executors", "Live executors.").sample(len(live))
	each := func(name, help string, value func(status.Executor) int64) {
		x.family("executor_"+name, help)
		for _, e := range live {
			x.sample(value(e), "executor", string(e.ID))
		}
	}
	each("cores", "Tasks that an executor runs at once.", func(e status.Executor) int64 { return int64(e.Cores) })
	each("tasks_running", "Tasks that an executor has been given and has not ended.", func(e status.Executor) int64 { return int64(e.Tasks.Running) })
	each("tasks_failed_total", "Tasks that failed on an executor.", func(e status.Executor) int64 { return int64(e.Tasks.Failed) })
	each("memory_budget_bytes", "An executor's memory for shuffles and the cache.", func(e status.Executor) int64 { return e.Memory })
	each("cache_memory_bytes", "An executor's cached blocks in memory.", func(e status.Executor) int64 { return e.MemoryBytes })
	each("cache_disk_bytes", "An executor's cached blocks on disk.", func(e status.Executor) int64 { return e.DiskBytes })
}

func (x *exposition) driver() {
	read := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/sched/goroutines:goroutines"}, {Name: "/cpu/classes/gc/total:cpu-seconds"}}
	metrics.Read(read)
	x.family("driver_heap_bytes", "Objects on the driver's heap.").sample(read[0].Value.Uint64())
	x.family("driver_goroutines", "Goroutines of the driver.").sample(read[1].Value.Uint64())
	x.family("driver_gc_cpu_seconds_total", "CPU time of the driver's garbage collector.").sample(read[2].Value.Float64())
}
