package rest

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/status"
)

type taskData struct {
	TaskID         task.ID             `json:"taskId"`
	Index          int32               `json:"index"`
	PartitionID    int32               `json:"partitionId"`
	Attempt        int32               `json:"attempt"`
	LaunchTime     string              `json:"launchTime"`
	Duration       int64               `json:"duration"`
	ExecutorID     task.ExecutorID     `json:"executorId"`
	Host           string              `json:"host"`
	Status         string              `json:"status"`
	TaskLocality   event.Locality      `json:"taskLocality"`
	Speculative    bool                `json:"speculative"`
	SchedulerDelay int64               `json:"schedulerDelay"`
	ErrorMessage   string              `json:"errorMessage,omitzero"`
	TaskMetrics    *taskMetrics[int64] `json:"taskMetrics,omitzero"`
}

// taskMetrics holds a number for each metric of a task, or its quantiles over a stage.
type taskMetrics[V any] struct {
	ExecutorRunTime    V `json:"executorRunTime"`
	ExecutorCPUTime    V `json:"executorCpuTime"`
	MemoryBytesSpilled V `json:"memoryBytesSpilled"`
	DiskBytesSpilled   V `json:"diskBytesSpilled"`
	InputMetrics       struct {
		Bytes   V `json:"bytesRead"`
		Records V `json:"recordsRead"`
	} `json:"inputMetrics"`
	OutputMetrics struct {
		Bytes   V `json:"bytesWritten"`
		Records V `json:"recordsWritten"`
	} `json:"outputMetrics"`
	// Spark names these one way for a task and another for quantiles; both names are given.
	ShuffleReadMetrics struct {
		Bytes       V `json:"readBytes"`
		Records     V `json:"readRecords"`
		LocalBytes  V `json:"localBytesRead"`
		RemoteBytes V `json:"remoteBytesRead"`
		TaskRecords V `json:"recordsRead"`
	} `json:"shuffleReadMetrics"`
	ShuffleWriteMetrics struct {
		Bytes       V `json:"writeBytes"`
		Records     V `json:"writeRecords"`
		TaskBytes   V `json:"bytesWritten"`
		TaskRecords V `json:"recordsWritten"`
	} `json:"shuffleWriteMetrics"`
}

type measure = func(*status.Task) int64

func metricsOf[V any](value func(measure) V) *taskMetrics[V] {
	volume := func(of func(*task.Metrics) task.Volume) (bytes, records V) {
		return value(func(t *status.Task) int64 { return of(&t.Metrics).Bytes }), value(func(t *status.Task) int64 { return of(&t.Metrics).Records })
	}
	unmeasured := value(func(*status.Task) int64 { return 0 })
	spilled := value(func(t *status.Task) int64 { return t.Metrics.SpilledBytes })
	m := &taskMetrics[V]{ExecutorRunTime: value(runTime), ExecutorCPUTime: unmeasured, MemoryBytesSpilled: spilled, DiskBytesSpilled: spilled}
	m.InputMetrics.Bytes, m.InputMetrics.Records = volume(func(m *task.Metrics) task.Volume { return m.Input })
	m.OutputMetrics.Bytes, m.OutputMetrics.Records = volume(func(m *task.Metrics) task.Volume { return m.Output })
	read, write := &m.ShuffleReadMetrics, &m.ShuffleWriteMetrics
	read.Bytes, read.Records = volume(func(m *task.Metrics) task.Volume { return m.ShuffleRead })
	read.LocalBytes, read.RemoteBytes, read.TaskRecords = read.Bytes, unmeasured, read.Records
	write.Bytes, write.Records = volume(func(m *task.Metrics) task.Volume { return m.ShuffleWrite })
	write.TaskBytes, write.TaskRecords = write.Bytes, write.Records
	return m
}

func runTime(t *status.Task) int64  { return t.Metrics.RunTime.Milliseconds() }
func duration(t *status.Task) int64 { return t.Duration.Milliseconds() }
func delay(t *status.Task) int64    { return max(t.Duration-t.Metrics.RunTime, 0).Milliseconds() }

func taskStatus(t *status.Task) string { return spark(t.State, "RUNNING", "SUCCESS", "KILLED") }

func (r *request) taskFilter(name string) func(string) bool {
	return r.filter(name, "RUNNING", "SUCCESS", "FAILED", "KILLED", "UNKNOWN")
}

func taskDescriber(d status.StageDetail) func(*status.Task) taskData {
	messages := map[task.ID]string{}
	for _, f := range d.Failures {
		messages[f.Task] = failureText(f.Failure)
	}
	return func(t *status.Task) taskData {
		executor := d.Executors[t.Executor]
		data := taskData{
			TaskID: t.ID, Index: t.Partition, PartitionID: t.Partition, Attempt: t.Attempt,
			LaunchTime: date(d.Start.Add(t.Launch)), Duration: duration(t), ExecutorID: executor.ID, Host: executor.Host,
			Status: taskStatus(t), TaskLocality: t.Locality(), Speculative: t.Speculative, ErrorMessage: messages[t.ID],
		}
		if t.State != status.Running && t.State != status.Unfinished {
			data.SchedulerDelay, data.TaskMetrics = delay(t), metricsOf(func(of measure) int64 { return of(t) })
		}
		return data
	}
}

func taskList(r *request) (any, error) {
	d, err := r.detail()
	if err != nil {
		return nil, err
	}
	wanted := r.taskFilter("status")
	tasks := slices.DeleteFunc(d.TaskList, func(t *status.Task) bool { return !wanted(taskStatus(t)) })
	direction := 0
	switch order := r.FormValue("sortBy"); strings.ToUpper(order) {
	case "", "ID":
	case "RUNTIME", "INCREASING_RUNTIME":
		direction = 1
	case "-RUNTIME", "DECREASING_RUNTIME":
		direction = -1
	default:
		r.reject("sortBy", order, "id, runtime or -runtime")
	}
	slices.SortFunc(tasks, func(a, b *status.Task) int {
		return cmp.Or(direction*cmp.Compare(a.Metrics.RunTime, b.Metrics.RunTime), cmp.Compare(a.ID, b.ID))
	})
	tasks = tasks[min(r.queryNumber("offset", 0), len(tasks)):]
	return list(tasks[:min(r.queryNumber("length", 20), len(tasks))], taskDescriber(d), nil), nil
}

type distributions struct {
	Quantiles      []float64 `json:"quantiles"`
	Duration       []int64   `json:"duration"`
	SchedulerDelay []int64   `json:"schedulerDelay"`
	*taskMetrics[[]int64]
}

func distribute(d status.StageDetail, quantiles []float64) *distributions {
	of := func(m measure) []int64 { return d.Quantiles(m, quantiles...) }
	durations := of(duration)
	if durations == nil {
		return nil
	}
	return &distributions{quantiles, durations, of(delay), metricsOf(of)}
}

func (r *request) quantiles() (quantiles []float64) {
	for text := range strings.SplitSeq(cmp.Or(r.FormValue("quantiles"), "0.05,0.25,0.5,0.75,0.95"), ",") {
		if q, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && q >= 0 && q <= 1 {
			quantiles = append(quantiles, q)
		} else {
			r.reject("quantiles", text, "numbers from 0 to 1")
		}
	}
	return quantiles
}

func taskSummary(r *request) (any, error) {
	d, err := r.detail()
	if err != nil {
		return nil, err
	}
	if summary := distribute(d, r.quantiles()); summary != nil {
		return summary, nil
	}
	return nil, refusal{http.StatusNotFound, "no task of the stage has succeeded"}
}
