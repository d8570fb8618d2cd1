//go:build ui

package ui_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	ct "github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/internal/conf"
)

// recordLog runs a program, and puts its event log in dir as NAME.jsonl. A signal is sent once its last task has started.
func recordLog(t *testing.T, dir, name, program string, signal os.Signal) {
	own := t.TempDir()
	cmd := exec.CommandContext(t.Context(), must(os.Executable()))
	cmd.Env = append(os.Environ(), programEnv+"="+program, "TMPDIR="+t.TempDir(),
		fmt.Sprintf(`%s={"spark.master":"local[1]","spark.app.name":%q,"spark.eventLog.dir":%q}`, conf.SettingsEnv, name, own))
	must(0, cmd.Start())
	logs := func() []string { return must(filepath.Glob(filepath.Join(own, "*"))) }
	if signal != nil {
		ct.Eventually(t, "the last task has started", func() bool {
			return len(logs()) == 1 && strings.Count(string(must(os.ReadFile(logs()[0]))), `"taskStart"`) == 4
		})
		must(0, cmd.Process.Signal(signal))
	}
	_ = cmd.Wait() // the log says how it ended
	must(0, os.Rename(logs()[0], filepath.Join(dir, name+".jsonl")))
}

func TestHistoryInABrowser(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	recordLog(t, dir, "dead", "sleeper", syscall.SIGKILL)
	recordLog(t, dir, "Stopped", "sleeper", syscall.SIGTERM)
	recordLog(t, dir, "careless", "careless", nil)
	recordLog(t, dir, "refuser", "refuser", nil)
	must(0, os.WriteFile(filepath.Join(dir, "data.jsonl"), []byte("{}\n"), 0o600))
	pages, _ := behindAProxy(t, historyOf(t, dir))
	b := openBrowser(t)

	b.visit(pages)
	b.awaitRow("applications", "unfinished", "dead", "incomplete", "log ends")
	b.awaitRow("applications", "killed", "Stopped", "terminated signal received", "1 job killed")
	b.awaitRow("applications", "killed", "careless", "finished", "1 job failed")
	b.awaitRow("applications", "failed", "refuser", "no input in "+markup)
	b.review("history-list")

	b.click("State")
	b.awaitNames("applications", "refuser", "Stopped", "dead", "careless")
	b.click("Application")
	b.awaitNames("applications", "careless", "dead", "refuser", "Stopped")
	b.do(chromedp.SendKeys(chromedp.CSS("#search"), "S\r"))
	b.awaitNames("applications", "careless", "refuser", "Stopped")
	b.click("killed 1")
	b.awaitNames("applications", "Stopped")
	b.review("history-filtered")

	for _, missing := range [][2]string{
		{"history/nobody/jobs", "There is no event log nobody.jsonl"}, {"history/data/jobs", "not a Hibana event log"},
		{"history/dead/no/such/page", "no such page"}, {"api/v1/applications/nobody/logs", "There is no event log"},
	} {
		b.visit(pages + missing[0])
		b.awaitText(missing[1])
		b.review("history-missing")
		b.click("← All applications")
		b.awaitText("4 applications")
	}

	for _, path := range []string{"stage?id=1", "job?id=1", "jobs"} {
		b.visit(pages + "history/dead/" + path)
		b.awaitText("The log ends at 2")
		b.await(`document.querySelector("main .pill.unfinished") && !document.querySelector(".running") && !/profile|\d running/.test(document.body.innerText)`)
		b.review("history-dead-" + strings.TrimSuffix(path, "?id=1"))
	}

	// The page is open while a larger log takes the place of its own.
	must(0, os.Rename(filepath.Join(dir, "Stopped.jsonl"), filepath.Join(dir, "dead.jsonl")))
	b.awaitRow("jobs", "killed")
	b.await(`document.querySelector(".subject").textContent === "Stopped" && !document.querySelector(".warning")`)
}
