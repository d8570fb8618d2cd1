package ui_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/ui/history"
	"github.com/hibana-go/hibana/internal/ui/status"
	"github.com/hibana-go/hibana/internal/ui/uitest"
	"github.com/hibana-go/hibana/rdd"
)

func proxyTo(address string) http.Handler {
	return httputil.NewSingleHostReverseProxy(must(url.Parse(address)))
}

func historyOf(t *testing.T, dir string) http.Handler {
	return must(history.Open(t.Context(), storage.New(conf.Values{}), dir, status.LimitsFrom(conf.Values{}))).Handler()
}

func onEachMaster(t *testing.T, test func(t *testing.T, master string)) {
	t.Parallel()
	for _, master := range []string{"local[2]", twoExecutors} {
		t.Run(master, func(t *testing.T) {
			t.Parallel()
			test(t, master)
		})
	}
}

func TestTour(t *testing.T) { onEachMaster(t, testTour) }

func testTour(t *testing.T, master string) {
	logs := filepath.Join(t.TempDir(), "made", "for it")
	a := start(t, append(tourSettings(), "spark.master="+master, "spark.eventLog.dir="+logs)...)
	defer runtime.KeepAlive(a.tour())

	t.Run("pages", func(t *testing.T) { expectTour(t, uitest.Crawl(t, asLocalhost(proxyTo(a.withoutToken()))), "") })

	t.Run("api", func(t *testing.T) {
		type job struct {
			Status                                        string
			NumTasks, NumCompletedTasks, NumSkippedStages int
			StageIDs                                      []int
		}
		if got := fmt.Sprint(a.api[job]("/jobs/2"), a.api[job]("/jobs/6")); got != "{SUCCEEDED 14 4 1 [3 4]} {FAILED 1 0 0 [9]}" {
			t.Errorf("jobs: %s", got)
		}
		type stage struct{ InputBytes, InputRecords, ShuffleWriteRecords, ShuffleWriteBytes, ShuffleReadRecords, ShuffleReadBytes int }
		read, wrote, grouped := a.api[stage]("/stages/1/0"), a.api[stage]("/stages/5/0"), a.api[stage]("/stages/6/0")
		if read.InputRecords != 3000 || read.InputBytes != len(book()) || wrote.ShuffleWriteRecords != 30000 || grouped.ShuffleReadRecords != 30000 || grouped.ShuffleReadBytes != wrote.ShuffleWriteBytes {
			t.Errorf("stages: %+v, %+v, %+v", read, wrote, grouped)
		}
		if got := a.api[[]struct{ NumCachedPartitions int }]("/storage/rdd"); fmt.Sprint(got) != "[{10}]" {
			t.Errorf("storage: %v", got)
		}
		if got := fmt.Sprint(a.api[any]("/environment")); strings.Contains(got, secret) || !strings.Contains(got, runtime.Version()) {
			t.Errorf("environment: %s", got)
		}
		if _, got := uitest.Get(t, a.withoutToken()+"metrics"); !strings.Contains(got, `hibana_jobs_total{outcome="succeeded"} 5`+"\n") {
			t.Errorf("metrics: %s", got)
		}
	})

	t.Run("history", func(t *testing.T) {
		if err := a.Close(); err != nil {
			t.Fatal(err)
		}
		name := must(os.ReadDir(logs))[0].Name()
		if strings.Contains(string(must(os.ReadFile(filepath.Join(logs, name)))), secret) {
			t.Error("the log has a secret")
		}
		pages := uitest.Crawl(t, historyOf(t, logs))
		uitest.Expect(t, pages, "", "finished 1 job failed "+master)
		expectTour(t, pages, "history/"+strings.TrimSuffix(name, ".jsonl")+"/")
	})
}

// asLocalhost gives requests a name that the web UI answers to, as a proxy does.
func asLocalhost(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Host = "localhost"
		next.ServeHTTP(w, r)
	})
}

func expectTour(t *testing.T, pages map[string]uitest.Page, prefix string) {
	for path, wants := range map[string][]string{
		"jobs":                 {"count the words succeeded", markup + " failed"},
		"job?id=1":             {"Stage 1 succeeded · 10 tasks", "TextFile tour_test.go:", "from stage 1"},
		"job?id=2":             {"Stage 3 skipped · 10 tasks"},
		"stage?id=1&attempt=0": {"lines seen 3000"},
		"stage?id=5&attempt=0": {"Not computed: the stage read a later RDD from the cache"},
		"stage?id=6&attempt=0": {"Skewed partition. Partition", "A few keys hold most of the data", "Spill. Tasks held"},
		"stage?id=7&attempt=0": {"Unsplittable file. book.txt.gz"},
		"stage?id=8&attempt=0": {"Computed twice. MapPartitions at tour_test.go:", "was computed in stage 7"},
		"failures":             {"panic: " + markup, "ui_test.application.tour.func"},
		"storage":              {"words MemoryOnly 10/10"},
		"settings":             {"spark.executorEnv.DB_PASSWORD *********(redacted)"},
	} {
		uitest.Expect(t, pages, prefix+path, wants...)
	}
}

func TestLogsAndProfilesNeedTheToken(t *testing.T) { onEachMaster(t, testLogsAndProfiles) }

func testLogsAndProfiles(t *testing.T, master string) {
	a := start(t, "spark.master="+master)
	executor := a.api[[]struct{ ID string }]("/executors")[0].ID
	for _, kind := range []string{"log", "goroutines", "heap", "cpu"} {
		path := "inspect?raw=true&seconds=1&executor=" + executor + "&kind=" + kind
		if status, _ := uitest.Get(t, a.withoutToken()+path); status != http.StatusForbidden {
			t.Errorf("%s: status %d without the token", kind, status)
		}
		status, body := uitest.Get(t, a.UIURL()+path)
		if status != http.StatusOK {
			t.Errorf("%s: status %d: %s", kind, status, body)
		}
		if _, err := profile.ParseData([]byte(body)); err != nil && (kind == "heap" || kind == "cpu") {
			t.Errorf("%s: %v", kind, err)
		}
	}
}

func TestWhatATaskPrintsIsInItsExecutorsLog(t *testing.T) {
	t.Parallel()
	a := start(t, "spark.master=local-cluster[1,1,512]")
	must(0, a.Range(0, 1).Foreach(t.Context(), func(int64) { fmt.Println("the task says", markup) }))
	executor := a.api[[]struct{ ID string }]("/executors")[0].ID
	var page uitest.Page
	for deadline := time.Now().Add(time.Minute); !strings.Contains(page.Text, "the task says "+markup); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the page says: %s", page.Text)
		}
		_, body := uitest.Get(t, a.UIURL()+"inspect?kind=log&executor="+executor)
		page, _ = uitest.Parse(t, body)
	}
}

// Templates call methods by name, which makes the linker keep every method of every type.
func TestProgramsLinkNoTemplates(t *testing.T) {
	t.Parallel()
	packages := strings.Fields(string(must(exec.CommandContext(t.Context(), "go", "list", "-deps", "../../rdd").Output())))
	if !slices.Contains(packages, "github.com/hibana-go/hibana/internal/ui/page") || slices.Contains(packages, "text/template") {
		t.Errorf("rdd imports %v", packages)
	}
}

func TestTheUITakesTheNextFreePort(t *testing.T) {
	port := func(a application) uint16 { return netip.MustParseAddrPort(must(url.Parse(a.UIURL())).Host).Port() }
	taken := port(start(t))
	if second := start(t, fmt.Sprint("spark.ui.port=", taken)); !strings.HasPrefix(second.UIURL(), "http://127.0.0.1:") || port(second) <= taken {
		t.Errorf("port %d is taken, and the second is at %s", taken, second.UIURL())
	}
}

func TestTheUIIsOffByDefault(t *testing.T) {
	sc := must(rdd.New(t.Context(), rdd.Config{Master: "local"}))
	defer sc.Close()
	if sc.UIURL() != "" {
		t.Errorf("it is at %s", sc.UIURL())
	}
}

func TestAnEventLogThatCannotStartFailsTheApplication(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(0, os.WriteFile(file, nil, 0o600))
	for dir, want := range map[string]string{file: "not a directory", "nosuch://host/logs": "nosuch"} {
		_, err := rdd.New(t.Context(), rdd.Config{Master: "local", Logger: slog.New(slog.DiscardHandler), Settings: map[string]string{"spark.eventLog.dir": dir}})
		if err == nil || !strings.Contains(err.Error(), "spark.eventLog.dir") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", dir, err)
		}
	}
}

// BenchmarkEvents runs empty tasks, the worst case for the cost of events.
func BenchmarkEvents(b *testing.B) {
	const tasks = 20_000
	for _, setting := range [][2]string{{"spark.ui.enabled", "false"}, {"spark.ui.enabled", "true"}, {"spark.eventLog.dir", b.TempDir()}} {
		b.Run(setting[0]+"="+filepath.Base(setting[1]), func(b *testing.B) {
			sc := must(rdd.New(b.Context(), rdd.Config{
				Master: "local[2]", Logger: slog.New(slog.DiscardHandler), Settings: map[string]string{"spark.ui.port": "0", setting[0]: setting[1]},
			}))
			defer sc.Close()
			for b.Loop() {
				must(sc.Range(0, tasks, rdd.Partitions(tasks)).Count(b.Context()))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*tasks), "ns/task")
		})
	}
}
