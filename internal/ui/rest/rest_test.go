package rest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/event/eventtest"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/inspect"
	"github.com/hibana-go/hibana/internal/ui/status"
)

func wordCount() (*status.Store, *eventtest.Script) {
	store := status.New(status.LimitsFrom(conf.Values{}), nil)
	script := eventtest.Start(store)
	script.WordCount()
	script.Emit(&event.ExecutorAdded{Executor: "3"}, &event.ExecutorRemoved{Executor: "3", Reason: "idle"})
	return store, script
}

func get(store *status.Store, path string) *httptest.ResponseRecorder {
	mux, response := http.NewServeMux(), httptest.NewRecorder()
	Register(mux, Live(store, func(context.Context, task.ExecutorID, inspect.Request) ([]byte, error) { return nil, nil }))
	mux.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/api/v1"+strings.Replace(path, "@", "/applications/app-1", 1), nil))
	return response
}

// pick follows a path of names and indexes; * maps the rest over an array.
func pick(value any, path []string) any {
	if len(path) == 0 {
		return value
	}
	switch v := value.(type) {
	case map[string]any:
		return pick(v[path[0]], path[1:])
	case []any:
		if i, err := strconv.Atoi(path[0]); err == nil {
			return pick(v[i], path[1:])
		}
		return list(v, func(item any) any { return pick(item, path[1:]) }, nil)
	}
	return nil
}

func TestRoutes(t *testing.T) {
	store, _ := wordCount()
	for _, c := range [][3]string{
		{"/version", "spark", sparkVersion},
		{"/applications/", "*.id", "[app-1]"},
		{"/applications?status=completed", "*.id", "[]"},
		{"/applications?status=running&minDate=2026-03-01&maxDate=2026-03-01T09:30:00.000GMT", "*.name", "[words]"},
		{"/applications?minDate=2026-03-02", "*.id", "[]"},
		{"/applications?maxEndDate=2030-01-01", "*.id", "[]"},
		{"/applications?limit=0", "*.id", "[]"},
		{"@", "attempts.0.startTime attempts.0.endTime attempts.0.sparkUser attempts.0.completed", "2026-03-01T09:30:00.000GMT 1969-12-31T23:59:59.999GMT ada false"},
		{"@/jobs", "*.jobId *.status *.stageIds", "[2 1] [RUNNING SUCCEEDED] [[1 3] [1 2]]"},
		{"@/jobs?status=succeeded", "*.completionTime *.numFailedTasks", "[2026-03-01T09:30:01.100GMT] [1]"},
		{"@/jobs/2", "name numTasks numActiveTasks numCompletedTasks numSkippedTasks numActiveStages numSkippedStages", "Count at main.go:99 6 1 1 4 1 1"},
		{"@/stages", "*.stageId *.status *.tasks", "[3 2 1] [ACTIVE COMPLETE COMPLETE] [<nil> <nil> <nil>]"},
		{"@/stages?status=active&details=true&taskStatus=running", "0.tasks.9.status 0.tasks.8", "RUNNING <nil>"},
		{"@/stages/1", "0.numCompleteTasks 0.executorRunTime 0.inputBytes 0.shuffleWriteRecords 0.executorSummary.2.succeededTasks", "4 1000 8192 20 2"},
		{"@/stages/2/0?withSummaries=true&quantiles=1", "accumulatorUpdates.0.value shuffleReadBytes taskMetricsDistributions.duration", "7 400 [50]"},
		{"@/stages/1/0/taskList?sortBy=-runtime&offset=1&length=2", "*.index *.host *.taskMetrics.inputMetrics.bytesRead", "[2 1] [node1 node2] [2048 2048]"},
		{"@/stages/1/0/taskList?offset=99", "*.index", "[]"},
		{"@/stages/2/0/taskList?status=failed", "*.errorMessage", "[panic: boom\nmain.add()\n\t/src/main.go:41]"},
		{"@/stages/1/0/taskSummary?quantiles=0,0.5,1", "quantiles executorRunTime shuffleWriteMetrics.writeBytes", "[0 0.5 1] [100 300 400] [100 100 100]"},
		{"@/executors", "*.hostPort *.totalTasks *.rddBlocks *.memoryUsed", "[node1:7000 node2:7000] [5 4] [2 2] [2000 2000]"},
		{"@/allexecutors", "*.isActive 2.removeReason", "[true true false] idle"},
		{"@/storage/rdd", "*.name *.numCachedPartitions *.storageLevel", "[words] [4] [MEMORY_ONLY]"},
		{"@/storage/rdd/2", "partitions.3.blockName partitions.3.executors dataDistribution.*.memoryUsed", "rdd_2_3 [node2:7000] [2000 2000]"},
		{"@/environment", "sparkProperties.2 classpathEntries", "[spark.executor.memory 512m] []"},
	} {
		var value any
		if response := get(store, c[0]); json.Unmarshal(response.Body.Bytes(), &value) != nil {
			t.Errorf("%s: %d %s", c[0], response.Code, response.Body)
			continue
		}
		got := list(strings.Fields(c[1]), func(path string) string { return fmt.Sprint(pick(value, strings.Split(path, "."))) }, nil)
		if strings.Join(got, " ") != c[2] {
			t.Errorf("%s: %s = %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestRefusals(t *testing.T) {
	store, _ := wordCount()
	for path, want := range map[string]string{
		"/applications/other/jobs":               "404 application \"other\"",
		"/nothing":                               "404 no such route",
		"@/jobs/9":                               "404 unknown job: 9",
		"@/jobs/x":                               "400 bad job \"x\"",
		"@/jobs?status=done":                     "400 bad status \"done\": want one of running,",
		"@/stages/9":                             "404 unknown stage: 9",
		"@/stages/1/5/taskList":                  "404 unknown stage attempt: 1/5",
		"@/stages/1/0/taskList?offset=-1":        "400 bad offset",
		"@/stages/1/0/taskList?sortBy=size":      "400 bad sortBy",
		"@/stages/1/0/taskSummary?quantiles=NaN": "400 bad quantiles",
		"@/storage/rdd/1":                        "404 unknown cached RDD",
		"@/executors/3/threads":                  "404 unknown live executor",
		"@/executors/1/threads":                  "403 This needs the token",
		"/applications?minDate=today":            "400 bad minDate",
	} {
		response := get(store, path)
		if got := fmt.Sprint(response.Code, " ", response.Body); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

func TestGoroutinesReadAsThreads(t *testing.T) {
	got := fmt.Sprintf("%v", describeGoroutine("goroutine 7 [running]:\nmain.f()\n\t/src/main.go:3\nmain.main()\n\t/src/main.go:9"))
	if want := "{7 goroutine 7 [running] RUNNABLE {[main.f() /src/main.go:3 main.main() /src/main.go:9]}}"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestPrometheusReadsTheMetrics(t *testing.T) {
	store, script := wordCount()
	const name = "a \"b\" \\ \n火"
	script.Emit(&event.ApplicationStart{Name: name})
	response := httptest.NewRecorder()
	Metrics(store).ServeHTTP(response, nil)
	text := response.Body.String()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	if got := families["hibana_application_info"].Metric[0].Label[1].GetValue(); got != name {
		t.Errorf("name = %q", got)
	}
	for _, want := range []string{
		"# TYPE hibana_tasks_total counter", `hibana_tasks_total{outcome="succeeded"} 7`, "hibana_jobs_running 1", "hibana_executors 2",
		"hibana_task_run_seconds_total 1.15", `hibana_task_bytes_total{flow="input"} 8192`, `hibana_executor_cache_memory_bytes{executor="2"} 2000`,
	} {
		if !strings.Contains(text, want+"\n") {
			t.Errorf("no line %q in\n%s", want, text)
		}
	}
}
