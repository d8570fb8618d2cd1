package rest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/status"
)

type stageData struct {
	Status              string       `json:"status"`
	StageID             task.StageID `json:"stageId"`
	AttemptID           int          `json:"attemptId"`
	Name                string       `json:"name"`
	Description         string       `json:"description,omitzero"`
	Details             string       `json:"details"`
	SchedulingPool      string       `json:"schedulingPool"`
	NumTasks            int          `json:"numTasks"`
	NumActiveTasks      int          `json:"numActiveTasks"`
	NumCompleteTasks    int          `json:"numCompleteTasks"`
	NumFailedTasks      int          `json:"numFailedTasks"`
	NumKilledTasks      int          `json:"numKilledTasks"`
	NumCompletedIndices int          `json:"numCompletedIndices"`
	SubmissionTime      string       `json:"submissionTime,omitzero"`
	CompletionTime      string       `json:"completionTime,omitzero"`
	FailureReason       string       `json:"failureReason,omitzero"`
	ExecutorRunTime     int64        `json:"executorRunTime"`
	ExecutorCPUTime     int64        `json:"executorCpuTime"` // Go does not time goroutines
	volumes
	ShuffleReadBytes    int64                             `json:"shuffleReadBytes"`
	ShuffleWriteBytes   int64                             `json:"shuffleWriteBytes"`
	RDDIDs              []task.RDDID                      `json:"rddIds"`
	AccumulatorUpdates  []event.Accumulator               `json:"accumulatorUpdates"`
	Tasks               map[task.ID]taskData              `json:"tasks,omitzero"`
	ExecutorSummary     map[task.ExecutorID]executorShare `json:"executorSummary,omitzero"`
	MetricDistributions *distributions                    `json:"taskMetricsDistributions,omitzero"`
}

// volumes are the fields that a stage and an executor's share of it name alike.
type volumes struct {
	InputBytes          int64 `json:"inputBytes"`
	InputRecords        int64 `json:"inputRecords"`
	OutputBytes         int64 `json:"outputBytes"`
	OutputRecords       int64 `json:"outputRecords"`
	ShuffleReadRecords  int64 `json:"shuffleReadRecords"`
	ShuffleWriteRecords int64 `json:"shuffleWriteRecords"`
	MemoryBytesSpilled  int64 `json:"memoryBytesSpilled"`
	DiskBytesSpilled    int64 `json:"diskBytesSpilled"`
}

// Buffers hold records already encoded, so one figure stands for both of Spark's measures of a spill.
func volumesOf(m task.Metrics) volumes {
	return volumes{m.Input.Bytes, m.Input.Records, m.Output.Bytes, m.Output.Records, m.ShuffleRead.Records, m.ShuffleWrite.Records, m.SpilledBytes, m.SpilledBytes}
}

type executorShare struct {
	TaskTime       int64 `json:"taskTime"`
	SucceededTasks int   `json:"succeededTasks"`
	FailedTasks    int   `json:"failedTasks"`
	KilledTasks    int   `json:"killedTasks"`
	ShuffleRead    int64 `json:"shuffleRead"`
	ShuffleWrite   int64 `json:"shuffleWrite"`
	volumes
}

func stageStatus(s status.Stage) string { return spark(s.State, "ACTIVE", "COMPLETE", "FAILED") }

func describeStage(s status.Stage) stageData {
	data := stageData{
		Status: stageStatus(s), StageID: s.ID, AttemptID: s.Attempt,
		Name: s.Name(), Description: s.Description, SchedulingPool: cmp.Or(s.Pool, "default"),
		NumTasks: s.NumTasks, NumActiveTasks: s.Tasks.Running, NumCompleteTasks: s.Tasks.Succeeded,
		NumFailedTasks: s.Tasks.Failed, NumKilledTasks: s.Tasks.Killed, NumCompletedIndices: min(s.Tasks.Succeeded, s.NumTasks),
		SubmissionTime: date(s.Start), CompletionTime: date(s.End),
		ExecutorRunTime: s.Metrics.RunTime.Milliseconds(), volumes: volumesOf(s.Metrics),
		ShuffleReadBytes: s.Metrics.ShuffleRead.Bytes, ShuffleWriteBytes: s.Metrics.ShuffleWrite.Bytes,
		RDDIDs:             list(s.Graph.Nodes, func(n status.Node) task.RDDID { return n.ID }, nil),
		AccumulatorUpdates: append([]event.Accumulator{}, s.Accumulators...),
	}
	if s.Site.File != "" {
		data.Details = fmt.Sprintf("%s:%d", s.Site.File, s.Site.Line)
	}
	if s.Failure != nil {
		data.FailureReason = failureText(*s.Failure)
	}
	return data
}

func failureText(f event.Failure) string {
	if f.Stack == "" {
		return f.Message
	}
	return f.Message + "\n" + f.Stack
}

// stageDescriber returns a conversion that adds what the parameters ask for.
func (r *request) stageDescriber(detailsByDefault bool) func(status.Stage) stageData {
	details, summaries := r.queryBool("details", detailsByDefault), r.queryBool("withSummaries", false)
	quantiles, wanted := r.quantiles(), r.taskFilter("taskStatus")
	return func(s status.Stage) stageData {
		if !details && !summaries {
			return describeStage(s)
		}
		d, ok := r.store.Detail(s.ID, s.Attempt)
		if !ok {
			return describeStage(s)
		}
		data := describeStage(d.Stage)
		if summaries {
			data.MetricDistributions = distribute(d, quantiles)
		}
		if details {
			data.Tasks, data.ExecutorSummary = map[task.ID]taskData{}, map[task.ExecutorID]executorShare{}
			for _, t := range list(d.TaskList, taskDescriber(d), func(t taskData) bool { return wanted(t.Status) }) {
				data.Tasks[t.TaskID] = t
			}
			for _, e := range d.Executors {
				m := e.Metrics
				data.ExecutorSummary[e.ID] = executorShare{e.Busy.Milliseconds(), e.Tasks.Succeeded, e.Tasks.Failed, e.Tasks.Killed, m.ShuffleRead.Bytes, m.ShuffleWrite.Bytes, volumesOf(m)}
			}
		}
		return data
	}
}

func stages(r *request) (any, error) {
	wanted := r.filter("status", "ACTIVE", "COMPLETE", "PENDING", "FAILED", "SKIPPED")
	found := slices.DeleteFunc(r.store.Stages(), func(s status.Stage) bool { return !wanted(stageStatus(s)) })
	return list(found, r.stageDescriber(false), nil), nil
}

func stageAttempts(r *request) (any, error) {
	attempts := r.store.Attempts(task.StageID(r.pathNumber("stage")))
	if attempts == nil {
		return nil, unknown("stage", r.PathValue("stage"))
	}
	slices.Reverse(attempts)
	return list(attempts, r.stageDescriber(true), nil), nil
}

func (r *request) detail() (status.StageDetail, error) {
	d, ok := r.store.Detail(task.StageID(r.pathNumber("stage")), r.pathNumber("attempt"))
	if !ok {
		return d, unknown("stage attempt", r.PathValue("stage")+"/"+r.PathValue("attempt"))
	}
	return d, nil
}

func stageAttempt(r *request) (any, error) {
	d, err := r.detail()
	if err != nil {
		return nil, err
	}
	return r.stageDescriber(true)(d.Stage), nil
}
