package page

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/event/eventtest"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/status"
	"github.com/hibana-go/hibana/internal/ui/uitest"
)

func start() (*eventtest.Script, http.Handler) {
	store, mux := status.New(status.LimitsFrom(conf.Values{}), nil), http.NewServeMux()
	Application{Store: store}.Register(mux)
	return eventtest.Start(store), mux
}

func get(site http.Handler, path string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	site.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
	return response
}

func TestPagesTellWhatHappened(t *testing.T) {
	script, site := start()
	script.WordCount()
	pages := uitest.Crawl(t, site)
	for path, wants := range map[string][]string{
		"jobs":                 {"2 Count at main.go:99 running", "1/2 1 running, 4 skipped", "Input 8.0 KiB 40 records"},
		"job?id=1":             {"Stage 1 succeeded · 4 tasks · 1.0 s", "words FlatMap main.go:20", "from stage 1"},
		"job?id=2":             {"Stage 1 skipped · 4 tasks"},
		"stages":               {"TextFile → FlatMap → MapToPair"},
		"stage?id=1&attempt=0": {"Run time 100 ms 200 ms 300 ms 400 ms 400 ms", "Partition 3, task 4: succeeded, 400 ms"},
		"stage?id=2&attempt=0": {"panic: boom main.add() /src/main.go:41", "blank lines 7"},
		"failures":             {"Stage 2 partition 0, attempt 0 executor 1"},
		"storage":              {"FlatMap at main.go:20 words MemoryOnly 4/4 3.9 KiB"},
		"rdd?id=2":             {"Partitions 4/4 in 4 blocks"},
		"executors":            {"2 node2:7000 2 2.0 KiB 4 1 running"},
		"settings":             {"spark.executor.memory 512m"},
	} {
		uitest.Expect(t, pages, path, wants...)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const odd = `"'><marquee x=` + "\u202e\x1b\xff"
	script, site := start()
	site1, failure := event.Site{File: odd, Line: 1}, &event.Failure{Message: odd + "\n" + odd, Stack: odd}
	stage := event.Stage{ID: 1, RDDs: []event.RDD{{ID: 1, Operation: odd, Name: odd, Site: site1, Partitions: 1, Level: odd, Notes: []event.Note{{Kind: event.Unsplittable, Path: odd}}}}}
	script.Emit(
		&event.ApplicationStart{ID: odd, Name: odd, User: odd, Master: odd, Settings: map[string]string{odd: odd}, Runtime: map[string]string{odd: odd}},
		&event.ExecutorAdded{Executor: odd, Host: odd, Address: odd},
		&event.JobStart{Job: 1, Action: odd, Site: site1, Description: odd, Pool: odd},
		&event.StageSubmitted{Job: 1, Stage: stage, Tasks: 1},
		&event.BlockStored{RDD: 1, Executor: "1"},
		&event.TaskStart{Task: 100, Stage: 1, Executor: odd, Locality: odd},
		&event.TaskEnd{Task: 100, Outcome: odd, Failure: failure},
	)
	script.Task(1, 0, task.Metrics{RunTime: time.Second})
	script.Emit(
		&event.StageEnd{Stage: 1, Failure: failure, Accumulators: []event.Accumulator{{Name: odd, Value: odd}}},
		&event.JobEnd{Job: 1, Failure: failure}, &event.ExecutorRemoved{Executor: odd, Reason: odd}, &event.ApplicationEnd{Failure: failure},
	)
	pages := uitest.Crawl(t, site)
	for path, page := range pages {
		if strings.Contains(page.HTML, "<marquee") || strings.ContainsAny(page.HTML, "\u202e\x1b") || !utf8.ValidString(page.HTML) || !strings.Contains(page.Text, `"'><marquee x=\u202e\x1b\xff`) {
			t.Errorf("%s:\n%s", path, page.HTML)
		}
	}
	if len(pages) < 10 {
		t.Errorf("found only %d pages", len(pages))
	}
}

func TestOddRequests(t *testing.T) {
	script, site := start()
	script.WordCount()
	for path, want := range map[string]int{
		"/job": 404, "/job?id=9": 404, "/stage?id=x": 404, "/stage?id=1&attempt=3": 404, "/rdd?id=1": 404, "/nothing": 404,
		"/stage?id=1&tasks-page=99&tasks-sort=nothing": 200, "/jobs?jobs-page=-1": 200, "/jobs/": 302,
		"/inspect?executor=1&kind=log": 403,
	} {
		if got := get(site, path).Code; got != want {
			t.Errorf("%s: status %d, want %d", path, got, want)
		}
	}
}

func largeStage(tasks int) http.Handler {
	script, site := start()
	stage := eventtest.Chain(1, 0, tasks, event.RDD{ID: 1, Operation: "Range"})
	script.StartJob("Count", stage)
	script.Submit(stage)
	for p := range tasks {
		if p == tasks/2 {
			script.Emit(&event.TaskEnd{Task: script.Launch(1, p), Outcome: event.Failed})
		}
		script.Task(1, p, task.Metrics{RunTime: time.Duration(p*7919%tasks+1) * time.Microsecond, Input: task.Volume{Bytes: int64(p), Records: 1}})
	}
	return site
}

func TestALargeStageMakesASmallPage(t *testing.T) {
	page := get(largeStage(100_000), "/stage?id=1&tasks-sort=-Partition&tasks-page=2").Body.String()
	if len(page) > 300<<10 {
		t.Errorf("the page has %d bytes", len(page))
	}
	for _, want := range []string{`<tbody><tr><td data-key="Partition" class="id">99949<`, "51–100 of 100,001", `class="task failed"`} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
	drawn := 0
	for _, m := range regexp.MustCompile(`<title>(?:([\d,]+) tasks|Partition)`).FindAllStringSubmatch(page, -1) {
		n, err := strconv.Atoi(cmp.Or(strings.ReplaceAll(m[1], ",", ""), "1"))
		if err != nil {
			t.Fatal(err)
		}
		drawn += n
	}
	if drawn != 100_001 {
		t.Errorf("the timeline has %d tasks", drawn)
	}
}

func BenchmarkStagePage(b *testing.B) {
	site := largeStage(100_000)
	for b.Loop() {
		get(site, "/stage?id=1")
	}
}

func TestLayoutGivesEveryRDDItsOwnPlace(t *testing.T) {
	node := func(id task.RDDID, reads []task.ShuffleID, parents ...task.RDDID) status.Node {
		return status.Node{RDD: event.RDD{ID: id, Parents: parents, Reads: reads}}
	}
	// 6 joins a shuffle, 1 itself, and both sides of a diamond on 1.
	b := layOut(status.Stage{Graph: status.Graph{Nodes: []status.Node{
		node(6, []task.ShuffleID{1}, 3, 4, 1, 5), node(5, nil), node(4, nil, 1), node(3, nil, 2), node(2, nil, 1, 1), node(1, nil),
	}}})
	var places [][2]int
	for _, c := range b.cells {
		place := [2]int{c.row, c.column}
		if slices.Contains(places, place) || slices.ContainsFunc(c.inputs, func(input *cell) bool { return input.column >= c.column }) {
			t.Errorf("%+v is at %v", c.rdd, place)
		}
		places = append(places, place)
	}
	if len(places) != 7 {
		t.Errorf("placed %d of 7", len(places))
	}
}
