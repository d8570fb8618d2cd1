package rest

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/access"
	"github.com/hibana-go/hibana/internal/ui/inspect"
	"github.com/hibana-go/hibana/internal/ui/status"
)

type executorSummary struct {
	ID                task.ExecutorID   `json:"id"`
	HostPort          string            `json:"hostPort"`
	IsActive          bool              `json:"isActive"`
	RDDBlocks         int               `json:"rddBlocks"`
	MemoryUsed        int64             `json:"memoryUsed"`
	DiskUsed          int64             `json:"diskUsed"`
	TotalCores        int               `json:"totalCores"`
	MaxTasks          int               `json:"maxTasks"`
	ActiveTasks       int               `json:"activeTasks"`
	FailedTasks       int               `json:"failedTasks"`
	CompletedTasks    int               `json:"completedTasks"`
	TotalTasks        int               `json:"totalTasks"`
	TotalDuration     int64             `json:"totalDuration"`
	TotalInputBytes   int64             `json:"totalInputBytes"`
	TotalShuffleRead  int64             `json:"totalShuffleRead"`
	TotalShuffleWrite int64             `json:"totalShuffleWrite"`
	MaxMemory         int64             `json:"maxMemory"`
	AddTime           string            `json:"addTime"`
	RemoveTime        string            `json:"removeTime,omitzero"`
	RemoveReason      string            `json:"removeReason,omitzero"`
	ExecutorLogs      map[string]string `json:"executorLogs"`
}

func (a api) executors(r *request, deadToo bool) []executorSummary {
	return list(r.store.Executors(), func(e status.Executor) executorSummary {
		logs := map[string]string{}
		if a.Inspect != nil {
			logs["stderr"] = "/inspect?" + url.Values{"executor": {string(e.ID)}, "kind": {string(inspect.Log)}, "raw": {"true"}}.Encode()
		}
		return executorSummary{
			ID: e.ID, HostPort: cmp.Or(e.Address, e.Host), IsActive: !e.Ended(), TotalCores: e.Cores, MaxTasks: e.Cores,
			RDDBlocks: e.Blocks, MemoryUsed: e.MemoryBytes, DiskUsed: e.DiskBytes, MaxMemory: e.Memory,
			ActiveTasks: e.Tasks.Running, FailedTasks: e.Tasks.Failed, CompletedTasks: e.Tasks.Succeeded, TotalTasks: e.Tasks.Started(),
			TotalDuration: e.Busy.Milliseconds(), TotalInputBytes: e.Metrics.Input.Bytes,
			TotalShuffleRead: e.Metrics.ShuffleRead.Bytes, TotalShuffleWrite: e.Metrics.ShuffleWrite.Bytes,
			AddTime: date(e.Start), RemoveTime: date(e.End), RemoveReason: e.Reason, ExecutorLogs: logs,
		}
	}, func(e executorSummary) bool { return deadToo || e.IsActive })
}

type thread struct {
	ThreadID    int64  `json:"threadId"`
	ThreadName  string `json:"threadName"`
	ThreadState string `json:"threadState"`
	StackTrace  struct {
		Elems []string `json:"elems"`
	} `json:"stackTrace"`
}

func (a api) threads(r *request) (any, error) {
	id := task.ExecutorID(r.PathValue("executor"))
	if a.Inspect == nil || !slices.ContainsFunc(a.executors(r, false), func(e executorSummary) bool { return e.ID == id }) {
		return nil, unknown("live executor", string(id))
	}
	if !access.IsOwner(r.Request) {
		return nil, refusal{http.StatusForbidden, access.NeedsToken}
	}
	dump, err := a.Inspect(r.Context(), id, inspect.Request{Kind: inspect.Goroutines})
	if err != nil {
		return nil, refusal{http.StatusBadGateway, err.Error()}
	}
	return list(strings.Split(strings.TrimSpace(string(dump)), "\n\n"), describeGoroutine, nil), nil
}

// describeGoroutine reads a stack that starts like "goroutine 7 [chan receive, 2 minutes]:".
func describeGoroutine(stack string) thread {
	heading, frames, _ := strings.Cut(stack, "\n")
	number, state, _ := strings.Cut(strings.TrimPrefix(heading, "goroutine "), " ")
	t := thread{ThreadName: strings.TrimSuffix(heading, ":"), ThreadState: "WAITING"}
	t.ThreadID, _ = strconv.ParseInt(number, 10, 64)
	if strings.HasPrefix(state, "[run") || strings.HasPrefix(state, "[syscall") {
		t.ThreadState = "RUNNABLE"
	}
	t.StackTrace.Elems = strings.Split(strings.ReplaceAll(frames, "\n\t", " "), "\n")
	return t
}
