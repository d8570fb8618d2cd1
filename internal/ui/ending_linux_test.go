//go:build ui

package ui_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/ui/uitest"
	"github.com/hibana-go/hibana/rdd"
)

func init() { programs["last task"] = holdTheLastTask }

// holdTheLastTask prints the web UI's address. The last of its 32 tasks reads standard input, and fails with what it read, if anything.
func holdTheLastTask(ctx context.Context, sc *rdd.Context) error {
	fmt.Println(sc.UIURL())
	_, err := sc.Range(0, 32, rdd.Partitions(32)).TryMap(func(i int64) (int64, error) {
		if i == 31 {
			if message := must(io.ReadAll(os.Stdin)); len(message) > 0 {
				return 0, errors.New(string(message))
			}
		}
		return i, nil
	}).Count(ctx)
	return err
}

// heldProgram is a process of holdTheLastTask.
type heldProgram struct {
	*exec.Cmd
	input io.WriteCloser
	url   string
}

func startHeldProgram(t *testing.T) heldProgram {
	cmd := exec.CommandContext(t.Context(), must(os.Executable()))
	cmd.Env = append(os.Environ(), programEnv+"=last task", `HIBANA_CONF={"spark.master":"local[2]","spark.ui.enabled":"true","spark.ui.port":"0"}`)
	input, output := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	must(0, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return heldProgram{cmd, input, strings.TrimSpace(must(bufio.NewReader(output).ReadString('\n')))}
}

func (b browser) awaitState(label string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`document.querySelector(".state").innerText.trim() === %q`, label))
}

func TestTheEndOfAProgramInABrowser(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	for _, c := range []struct {
		name, page, failure string
		isHidden            bool
		state, shows        string
	}{
		{name: "finished", page: "jobs", state: "finished", shows: "32/32"},
		{name: "failed-in-a-hidden-tab", page: "jobs", failure: "the last one fails", isHidden: true, state: "failed", shows: "the last one fails"},
		{name: "finished-on-a-still-page", page: "settings", state: "finished", shows: "spark.ui.port"},
	} {
		program := startHeldProgram(t)
		b.visit(program.url + c.page)
		if c.page == "jobs" {
			b.awaitText("31/32")
		}
		b.await(`performance.getEntriesByType("resource").some(r => r.name.includes("/watch?"))`)
		b.eval[bool](fmt.Sprintf(`Object.defineProperty(document, "hidden", {value: %t}).hidden`, c.isHidden))
		must(io.WriteString(program.input, c.failure))
		must(0, program.input.Close())
		if err := program.Wait(); (err != nil) != (c.failure != "") {
			t.Errorf("%s: the program ended with %v", c.name, err)
		}
		b.awaitText("The application has ended")
		b.awaitState(c.state)
		b.awaitText(c.shows)
		b.expect(`!document.querySelector(".pill.running")`)
		b.review(c.name)
	}
}

func TestAHungDriverAndItsSuccessorInABrowser(t *testing.T) {
	t.Parallel()
	program, b := startHeldProgram(t), openBrowser(t)
	b.visit(program.url)
	b.awaitText("31/32")
	must(0, program.Process.Signal(syscall.SIGSTOP))
	b.awaitState("disconnected")
	b.awaitText("The driver does not answer")
	b.review("hung-driver")
	must(0, program.Process.Signal(syscall.SIGCONT))
	b.awaitState("live")

	must(0, program.Process.Kill())
	_ = program.Wait()
	next := start(t, "spark.ui.port="+must(url.Parse(program.url)).Port())
	must(next.Range(0, 32, rdd.Partitions(32)).Count(t.Context()))
	b.awaitText("Another application now has this address")
	b.awaitState("disconnected")
	b.click("Stages")
	b.expect(`document.body.innerText.includes("31/32") && !document.body.innerText.includes("succeeded")`)
}

func TestAnExecutorInTroubleInABrowser(t *testing.T) {
	t.Parallel()
	a, b := start(t, "spark.master=local-cluster[1,1,512]", "spark.task.maxFailures=1"), openBrowser(t)
	pid := must(a.Range(0, 1).Map(func(int64) int { return os.Getpid() }).First(t.Context()))
	inspect := a.UIURL() + "inspect?executor=1&kind="

	profiling, stopProfiling := context.WithCancel(t.Context())
	defer stopProfiling()
	go func() {
		if response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(profiling, http.MethodGet, inspect+"cpu&seconds=60", nil))); err == nil {
			response.Body.Close()
		}
	}()
	for stacks := ""; !strings.Contains(stacks, "pprof.profileWriter"); time.Sleep(10 * time.Millisecond) {
		_, stacks = uitest.Get(t, inspect+"goroutines")
	}
	b.visit(inspect + "cpu")
	b.awaitText("Another CPU profile of executor 1 is being taken")
	b.review("second-profile")
	stopProfiling()

	must(0, syscall.Kill(pid, syscall.SIGSTOP))
	defer syscall.Kill(pid, syscall.SIGCONT) //nolint:errcheck // it has ended, unless the test failed
	b.click("Stacks")
	b.awaitText("The driver cannot reach executor 1 (no answer came within 10s)")
	b.review("hung-executor")
	must(0, syscall.Kill(pid, syscall.SIGCONT))

	b.click("Log")
	b.awaitText("Log of executor 1")
	if a.Range(0, 1).Foreach(t.Context(), crashTheProcess) == nil {
		t.Fatal("the executor did not crash")
	}
	b.awaitText("Removed at")
	const explained = `["its last words", "panic: beyond recovery", "crashTheProcess"].every(s => document.querySelector(".log")?.textContent.includes(s))`
	b.await(explained)
	b.review("crashed-executor")
	b.click("Executors")
	b.awaitText("All executors")
	b.review("executors-removed")
	b.eval[bool](`document.querySelector("#executor-1 .button").click() ?? true`)
	b.await(explained)
}

func crashTheProcess(int64) {
	fmt.Println("its last words")
	go func() { panic("beyond recovery") }()
	select {}
}
