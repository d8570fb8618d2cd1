//go:build ui

package ui_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"runtime"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/hibana-go/hibana/internal/ui/page"
	"github.com/hibana-go/hibana/internal/ui/uitest"
	"github.com/hibana-go/hibana/rdd"
)

// expectedOnConsole passes a live page's attempts to reach an application that has ended, a refused inspection,
// the log of a hung worker, and the pages that tests ask for in order to see an error.
func expectedOnConsole(message string) bool {
	return regexp.MustCompile(`net::ERR_(CONNECTION_|EMPTY_RESPONSE)|status of (409|502|504)|/no/such/page|/nobody/|/history/data/jobs`).MatchString(message)
}

func serve(t *testing.T, site http.Handler) string {
	server := httptest.NewServer(site)
	t.Cleanup(server.Close)
	return server.URL + "/"
}

func TestEveryPageInABrowser(t *testing.T) {
	logs := t.TempDir()
	a := start(t, append(tourSettings(), "spark.master="+twoExecutors, "spark.eventLog.dir="+logs)...)
	defer runtime.KeepAlive(a.tour())
	const prefix = "proxy/application_1" // as on YARN
	proxy := serve(t, http.StripPrefix("/"+prefix, proxyTo(a.UIURL()))) + prefix + "/"
	past, master := serve(t, historyOf(t, logs)), serve(t, page.Master{Snapshot: uitest.Cluster}.Handler())
	b := openBrowser(t)
	for _, step := range []struct{ from, click, name, shows string }{
		{proxy, "Jobs", "jobs", markup},
		{proxy + "job?id=2", "", "job-skipped", "Stage 3"},
		{proxy + "job?id=3", "", "job", "from stage 5"},
		{"", "Stages", "stages", "MapToPair"},
		{proxy + "stage?id=1", "", "stage", "lines seen"},
		{proxy + "stage?id=6", "", "stage-skewed", "Skewed partition."},
		{proxy + "stage?id=8", "", "stage-recomputed", "Computed twice."},
		{proxy + "stage?id=9", "", "stage-failed", "panic: " + markup},
		{"", "Failures", "failures", "tour_test.go:"},
		{"", "Storage", "storage", "words"},
		{"", "FlatMap at", "rdd", "10/10"},
		{"", "Settings", "settings", "(redacted)"},
		{"", "Executors", "executors", "All executors"},
		{"", "Log", "log", "Log of the driver"},
		{"", "Stacks", "stacks", "goroutine "},
		{"", "Heap", "heap", "Costliest functions"},
		{past, "", "history", "incomplete"},
		{"", "tour", "history-jobs", "All jobs"},
		{master, "", "master", "node1"},
		{"", "words", "master-application", "its worker was lost"},
	} {
		if step.from != "" {
			b.visit(step.from)
		}
		if step.click != "" {
			b.click(step.click)
		}
		b.awaitText(step.shows)
		b.review(step.name)
	}
}

func TestARunningJobInABrowser(t *testing.T) {
	a, b := start(t), openBrowser(t)
	b.visit(a.UIURL())
	b.awaitText("No job has run yet")
	b.eval[bool]("window.notReloaded = true")

	ctx, cancel := context.WithCancel(t.Context())
	var job sync.WaitGroup
	defer job.Wait()
	defer cancel()
	job.Go(func() { _, _ = a.Range(0, 8, rdd.Partitions(8)).Process(spinOnTheLast).Count(ctx) })
	b.awaitText("7/8")
	if !b.eval[bool]("window.notReloaded === true") {
		t.Error("the page was loaded again")
	}
	b.visit(a.UIURL() + "stage?id=1")
	b.awaitText("Straggler.")
	b.review("stage-running")

	b.click("Executors")
	b.awaitText("All executors")
	b.click("CPU")
	b.await(`document.querySelector(".flame")?.textContent.includes("spinOnTheLast")`)
	b.review("cpu")

	b.click("Jobs")
	b.awaitText("7/8")
	cancel()
	b.awaitText("killed")
	must(0, a.Close())
	b.awaitText("The application has ended")
}

func spinOnTheLast(t *rdd.Task, i int64, _ func(int64)) error {
	for data := make([]byte, 1<<16); i == 7 && t.Context().Err() == nil; {
		data[0] = sha256.Sum256(data)[0]
	}
	return nil
}

func TestAHundredThousandTasksInABrowser(t *testing.T) {
	const tasks = 100_000
	a, b := start(t), openBrowser(t)
	must(a.Range(0, tasks, rdd.Partitions(tasks)).Count(t.Context()))
	b.visit(a.UIURL() + "stage?id=1")
	b.awaitText("1–50 of 100,000")
	if n := b.eval[int](`document.querySelectorAll("*").length`); n > 6000 {
		t.Errorf("the page has %d elements", n)
	}
	t.Logf("loaded in %.0f ms", b.eval[float64](`performance.getEntriesByType("navigation")[0].duration`))
	b.review("stage-large")

	firstRow := func(partition int) string {
		return fmt.Sprintf(`document.querySelector("#tasks td").textContent === "%d"`, partition)
	}
	b.do(chromedp.Click(chromedp.CSS("#tasks th a")))
	b.await(firstRow(tasks - 1))
	b.click("Last")
	b.await(firstRow(49))
	b.eval[bool](`document.querySelector(".pager input").select() ?? true`)
	b.do(chromedp.SendKeys(chromedp.CSS(".pager input[type=number]"), "1000\r"))
	b.await(firstRow(tasks - 1 - 999*50))
	b.await(`document.querySelector("#tasks").getBoundingClientRect().top > 0`)
}
