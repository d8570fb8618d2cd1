//go:build ui

package ui_test

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/event/eventtest"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/page"
	"github.com/hibana-go/hibana/internal/ui/status"
	"github.com/hibana-go/hibana/internal/ui/uitest"
	"github.com/hibana-go/hibana/rdd"
)

// scripted serves the pages of a made-up application, whose stage 1 has 60 tasks to run.
func scripted(t *testing.T) (*eventtest.Script, string) {
	store, mux := status.New(status.LimitsFrom(conf.Values{}), nil), http.NewServeMux()
	page.Application{Store: store}.Register(mux)
	script, stage := eventtest.Start(store), eventtest.Chain(1, 0, 60, event.RDD{ID: 1, Operation: "TextFile"})
	script.StartJob("Count", stage)
	script.Submit(stage)
	return script, serve(t, mux)
}

func TestUpdatesKeepTheReadersPlaceInABrowser(t *testing.T) {
	t.Parallel()
	script, site := scripted(t)
	data := task.Volume{Bytes: 1 << 20, Records: 1}
	run := func(partition int, d time.Duration) {
		script.Task(1, partition, task.Metrics{RunTime: d, Input: data, Output: data, ShuffleRead: data, ShuffleWrite: data})
	}
	for p := 1; p <= 40; p++ { // so executor 2 has the first task
		run(p, time.Duration(100+p)*time.Millisecond)
	}
	b := openBrowser(t)
	b.do(chromedp.EmulateViewport(800, 600))
	b.visit(site + "stage?id=1")
	const place = `JSON.stringify([
		Math.round(document.querySelector("#tasks").getBoundingClientRect().top), document.querySelector("#tasks").parentNode.scrollLeft,
		document.activeElement.closest("tr")?.cells[0].textContent, getSelection().toString()])`
	before := b.eval[string](`{
		const table = document.querySelector("#tasks"), row = table.rows[3];
		table.scrollIntoView();
		row.querySelector("a").focus();
		getSelection().selectAllChildren(row.cells[0]);
		table.parentNode.scrollLeft = 40;
	}` + place)
	if !strings.HasSuffix(before, `,40,"38","38"]`) {
		t.Fatalf("the reader's place is %s", before)
	}
	run(41, 5*time.Second)
	fail := func(message string) {
		script.Wait(time.Second)
		script.Emit(&event.TaskEnd{Task: script.Launch(1, 42), Outcome: event.Failed, Failure: &event.Failure{Message: message, Stack: "the stack of " + message}})
	}
	fail("first")
	fail("second")
	b.awaitText("Straggler.")
	b.awaitText("second")
	if after := b.eval[string](place); after != before {
		t.Errorf("the reader's place went from %s to %s", before, after)
	}

	b.eval[bool](`document.querySelector('#tasks th[data-key="Executor"] a').click() ?? true`)
	b.await(`document.querySelector('#tasks td[data-key="Executor"]').textContent === "2"`)
	b.eval[bool](`document.querySelector('#tasks th[aria-sort="descending"] a').click() ?? true`)
	b.await(`document.querySelector('#tasks td[data-key="Executor"]').textContent === "1"`)

	b.visit(site + "failures")
	const stacks = `[...document.querySelectorAll("details")].map(d => d.firstChild.textContent + ":" + d.open).join()`
	b.eval[bool](`document.querySelectorAll("summary").forEach(s => s.click()) ?? true`)
	fail("third")
	fail("first")
	b.awaitText("2 times")
	if got := b.eval[string](stacks); got != "third:true,second:false,first:true" {
		t.Errorf("the stacks are %s", got)
	}
}

func TestAHotKeyInABrowser(t *testing.T) {
	t.Parallel()
	a, b := start(t, "spark.executor.memory=32m", "hibana.shuffle.spillThreshold=64k"), openBrowser(t)
	mostlyZero := func(n int64) rdd.PairRDD[int64, string] {
		return a.Range(0, n).MapToPair(func(i int64) (int64, string) { return i % 100 / 90 * i, strings.Repeat("x", 1000) })
	}
	ctx, cancel := context.WithCancel(t.Context())
	var job sync.WaitGroup
	job.Go(func() {
		_, _ = mostlyZero(1000).MapGroups(func(key int64, _ iter.Seq[string]) int {
			if key == 0 {
				<-ctx.Done()
			}
			return 0
		}, rdd.Partitions(8)).Count(ctx)
	})
	defer job.Wait()
	defer cancel()
	for code := 0; code != http.StatusOK; time.Sleep(10 * time.Millisecond) {
		code, _ = uitest.Get(t, a.UIURL()+"stage?id=2")
	}
	b.visit(a.UIURL() + "stage?id=2")
	b.await(`/Skewed partition\. Partition \d has .* of input .* has run for/.test(document.body.innerText)`)
	b.expect(`!document.body.innerText.includes("Straggler")`)
	b.review("hot-key-running")
	cancel()
	job.Wait()

	if _, err := mostlyZero(12_000).GroupByKey(rdd.Partitions(8)).Collect(t.Context()); err == nil {
		t.Fatal("the hot key fits in memory")
	}
	b.visit(a.UIURL() + "stage?id=4")
	b.awaitText("and its task failed")
	b.expect(`!document.body.innerText.includes("rdd.Partitions")`)
	b.review("hot-key-failed")

	names := a.Range(0, 1000).MapToPair(func(i int64) (int64, int64) { return i, i })
	must(mostlyZero(1000).Join(names, rdd.Partitions(8)).Keys().Count(t.Context()))
	b.visit(a.UIURL() + "stage?id=7")
	b.awaitText("of the join went to")
	b.click("Hot partitions in stage 8")
	b.awaitText("Part of stage 7")
	b.review("hot-key-shared")
}

func TestOnePanicInThreeJobsInABrowser(t *testing.T) {
	t.Parallel()
	a, b := start(t), openBrowser(t)
	failing := a.Range(0, 1, rdd.Partitions(1)).Named("in/out").Map(func(int64) int64 { panic("thrice") }).Named("clicks/day")
	for range 3 {
		if _, err := failing.Count(t.Context()); err == nil {
			t.Fatal("a job that panics succeeded")
		}
	}
	b.visit(a.UIURL() + "failures")
	b.expect(`document.querySelectorAll(".failure").length === 1`)
	b.expect(`["Job 1", "Job 2", "Job 3", "Stage 3", "3 times"].every(s => document.querySelector(".entry").textContent.includes(s))`)
	b.review("failures-repeated")
	b.click("Job 2")
	b.await(`[...document.querySelectorAll(".node .name")].map(n => n.textContent).join() === "in/out,clicks/day"`)
}

func TestAnOldLogsEnvironmentInABrowser(t *testing.T) {
	t.Parallel()
	logs := t.TempDir()
	must(0, os.WriteFile(filepath.Join(logs, "app-1.jsonl"), fmt.Appendf(nil, `{"format":"hibana-events","version":1}
{"time":"2026-01-02T15:04:05Z","kind":"applicationStart","event":{"id":"app-1","name":"old","master":"local","settings":{"spark.executorEnv.DSN":%q}}}
`, secret), 0o600))
	site, b := serve(t, historyOf(t, logs)), openBrowser(t)
	for _, path := range []string{"history/app-1/settings", "api/v1/applications/app-1/environment"} {
		b.visit(site + path)
		b.awaitText("spark.executorEnv.DSN")
		b.expect(fmt.Sprintf(`!document.body.textContent.includes(%q)`, secret))
	}
}
