//go:build ui

package ui_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/hibana-go/hibana/internal/cluster"
	ct "github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/internal/cluster/standalone"
	"github.com/hibana-go/hibana/internal/cluster/standalone/master"
	"github.com/hibana-go/hibana/internal/cluster/standalone/worker"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/rpc"
	"github.com/hibana-go/hibana/internal/ui/access"
	"github.com/hibana-go/hibana/internal/ui/overview"
	"github.com/hibana-go/hibana/internal/ui/page"
	"github.com/hibana-go/hibana/internal/ui/uitest"
	"github.com/hibana-go/hibana/rdd"
)

// These programs end in each of the ways that the master and history must tell apart.
func init() {
	// sleeper runs a job until it is stopped, and takes that for no error.
	programs["sleeper"] = func(ctx context.Context, sc *rdd.Context) error {
		_, _ = sc.Range(0, 4, rdd.Partitions(4)).Process(func(t *rdd.Task, i int64, _ func(int64)) error {
			if i == 3 {
				fmt.Println("asleep")
				<-t.Context().Done()
			}
			return nil
		}).Count(ctx)
		return nil
	}
	programs["crasher"] = func(ctx context.Context, sc *rdd.Context) error {
		_ = sc.Range(0, 1).Foreach(ctx, func(int64) { os.Exit(3) })
		return nil
	}
	programs["careless"] = func(ctx context.Context, sc *rdd.Context) error {
		_ = sc.Range(0, 1).Foreach(ctx, func(int64) { panic("ignored") })
		return nil
	}
	programs["refuser"] = func(context.Context, *rdd.Context) error { return errors.New("no input in " + markup) }
}

// behindAProxy serves a site to its owner under a path prefix, as a gateway would, and returns that address.
// It also returns the site's own address, without the token.
func behindAProxy(t *testing.T, site http.Handler) (proxied, public string) {
	server := must(access.Serve(access.Options{}, site))
	t.Cleanup(func() { server.Close() })
	return serve(t, http.StripPrefix("/gateway/hibana", proxyTo(server.OwnerURL()))) + "gateway/hibana/", server.URL()
}

// awaitRow waits for a row of a table that has all the texts, and a pill of the given tone.
func (b browser) awaitRow(table, tone string, texts ...string) {
	b.t.Helper()
	script := fmt.Sprintf(`[...document.querySelectorAll("#%s tbody tr")].some(row => row.querySelector(".pill.%s")`, table, tone)
	for _, text := range texts {
		script += fmt.Sprintf(" && row.innerText.includes(%q)", text)
	}
	b.await(script + ")")
}

// awaitNames waits until a table lists just these, in this order.
func (b browser) awaitNames(table string, names ...string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`[...document.querySelectorAll("#%s td.wide > a")].map(a => a.textContent).join() === %q`, table, strings.Join(names, ",")))
}

// standaloneCluster is a master and workers in this process, and a browser on the master's pages.
// Drivers and executors are processes.
type standaloneCluster struct {
	browser
	master                atomic.Pointer[master.Master]
	config                master.Config
	url                   cluster.Master
	secret, pages, public string
	workerDir             string
}

func startCluster(t *testing.T) *standaloneCluster {
	c := &standaloneCluster{secret: filepath.Join(t.TempDir(), "secret"), workerDir: t.TempDir()}
	c.config = master.Config{Key: must(rpc.EnsureKeyFile(c.secret)), Dir: t.TempDir(), Log: slog.New(slog.NewTextHandler(t.Output(), nil))}
	m := must(master.Start(c.config))
	c.master.Store(m)
	t.Cleanup(func() { c.master.Load().Close() })
	c.url, c.config.Port = must(cluster.ParseMaster(m.URL())), must(strconv.Atoi(m.URL()[strings.LastIndex(m.URL(), ":")+1:]))
	c.pages, c.public = behindAProxy(t, page.Master{
		Snapshot: func() overview.Cluster { return c.master.Load().Snapshot() },
		Log: func(ctx context.Context, owner, process, stream string, offset int64) (overview.Log, error) {
			return c.master.Load().Log(ctx, owner, process, stream, offset)
		},
	}.Handler())
	c.browser = openBrowser(t)
	c.startWorker("127.0.0.2", c.workerDir)
	c.visit(c.pages)
	return c
}

func (c *standaloneCluster) startWorker(host, dir string) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() {
		done <- worker.Run(ctx, worker.Config{Master: c.url, SecretFile: c.secret, Host: host, Dir: dir, Cores: 2, Memory: 4 << 30, Log: c.config.Log})
	}()
	stop = sync.OnceFunc(func() {
		cancel()
		must(0, <-done)
	})
	c.t.Cleanup(stop)
	c.awaitWorker(host)
	return stop
}

func (c *standaloneCluster) awaitWorker(host string) {
	ct.Eventually(c.t, "the worker has joined", func() bool {
		return slices.ContainsFunc(c.master.Load().Snapshot().Workers, func(w overview.Worker) bool { return w.Host == host && w.State == "ALIVE" })
	})
}

func (c *standaloneCluster) submitter() cluster.Submitter {
	s := must(standalone.OpenSubmitter(c.t.Context(), c.url, must(conf.Parse(map[string]string{conf.SecretFile.Name: c.secret}))))
	c.t.Cleanup(func() { s.Close() })
	return s
}

// submitScript runs a shell script as a driver in cluster mode.
func (c *standaloneCluster) submitScript(name, script string) (id string) {
	path, s := filepath.Join(c.t.TempDir(), "job"), c.submitter()
	must(0, os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o600))
	return must(s.Submit(c.t.Context(), cluster.Submission{
		Binary: path, Platform: must(s.Platform(c.t.Context())),
		Settings: must(conf.Parse(map[string]string{conf.AppName.Name: name, conf.TaskMaxFailures.Name: "1"})),
	}))
}

func (c *standaloneCluster) submit(program string) (id string) {
	return c.submitScript(program, fmt.Sprintf("%s=%s exec %q", programEnv, program, must(os.Executable())))
}

func (c *standaloneCluster) kill(id string) { must(0, c.submitter().Kill(c.t.Context(), id)) }

func TestTheMasterTellsHowThingsEndedInABrowser(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	sleeper := c.submit("sleeper")
	c.awaitRow("applications", "running", "sleeper")
	c.click("sleeper")
	c.awaitRow("processes", "running")
	c.click("stdout")
	c.awaitText("asleep")
	c.click("← Cluster")
	c.kill(sleeper)
	c.submit("crasher")
	refuser := c.submit("refuser")
	for _, table := range []string{"submissions", "applications"} {
		c.awaitRow(table, "killed", "sleeper", "stopped on request", "1 job killed")
		c.awaitRow(table, "killed", "crasher", "finished", "1 job failed")
		c.awaitRow(table, "failed", "refuser", "no input in "+markup)
	}
	c.review("master-ended")

	c.visit(c.pages + "app?id=" + refuser)
	c.awaitText("exit status 1: no input in")
	c.awaitRow("applications", "failed", "refuser")
	c.review("master-failed-driver")
	c.click("refuser")
	c.awaitText("its driver")

	must(0, c.master.Load().Close())
	c.master.Store(must(master.Start(c.config)))
	c.awaitWorker("127.0.0.2")
	c.click("← Cluster")
	c.awaitNames("applications", "refuser", "crasher", "sleeper")
	c.click("sleeper")
	c.awaitText("Executors")
	c.click("stdout")
	c.awaitText("asleep")

	type ending struct {
		State                  string
		FailedJobs, KilledJobs int
	}
	got := getJSON[struct{ CompletedApps, CompletedDrivers []ending }](t, c.pages+"json/")
	if want := []ending{{"KILLED", 0, 1}, {"FINISHED", 1, 0}, {"FAILED", 0, 0}}; !slices.Equal(got.CompletedApps, want) || !slices.Equal(got.CompletedDrivers, want) {
		t.Errorf("/json/ has %+v, want %+v of each", got, want)
	}
}

func TestTheMastersQueueWorkersAndLogsInABrowser(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	holder := c.submitScript("holder", "exec sleep 600")
	talker := c.submitScript("talker", `seq -f %099g 6000; echo "the last words" >&2; exit 1`)
	c.awaitRow("submissions", "pending", "talker", "a worker has room for the driver, but none would be left for an executor of "+holder)
	c.review("master-waiting")
	c.kill(holder)
	c.awaitRow("submissions", "failed", "talker", "exit status 1: the last words")
	for _, path := range []string{"", "app?id=" + talker} {
		if _, body := uitest.Get(t, c.public+path); !strings.Contains(body, "exit status 1") || strings.Contains(body, "last words") {
			t.Errorf("without the token, /%s is %s", path, body)
		}
	}
	c.startWorker("127.0.0.3", t.TempDir())()
	c.awaitRow("workers", "pending", "127.0.0.3", "stopped")

	log := c.pages + "log?id=" + talker + "&process=1&stream="
	c.visit(log + "stdout")
	c.awaitText("This is the last 256.0 KiB of 585.9 KiB.")
	c.review("master-log")
	for _, step := range [][2]string{{"Earlier", "759"}, {"Start", "1"}, {"Later", "2622"}, {"End", "3380"}} {
		c.click(step[0])
		c.await(fmt.Sprintf(`parseInt(document.querySelector(".log")?.textContent) === %s`, step[1]))
	}
	if _, whole := uitest.Get(t, c.eval[string](`[...document.links].find(a => a.textContent.startsWith("Download")).href`)); strings.Count(whole, "\n") != 6000 {
		t.Errorf("the download has %d lines", strings.Count(whole, "\n"))
	}

	// The worker hangs when it opens a pipe that nobody writes to, as it would on a dead disk.
	stderr := filepath.Join(c.workerDir, "hibana-apps", talker, "1", "stderr")
	must(0, errors.Join(os.Remove(stderr), syscall.Mkfifo(stderr, 0o600)))
	t.Cleanup(func() { must(os.OpenFile(stderr, os.O_RDWR, 0)).Close() }) // lets it go on
	c.visit(log + "stderr")
	c.awaitText("has not answered for 5s")
	c.review("master-hung")

	c.visit(c.pages + "no/such/page")
	c.review("master-missing")
	c.click("← Cluster")
	c.awaitText("Drivers in cluster mode")
}
