package history

import (
	"archive/zip"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/event/eventlog"
	"github.com/hibana-go/hibana/internal/event/eventtest"
	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/ui/access"
	"github.com/hibana-go/hibana/internal/ui/status"
	"github.com/hibana-go/hibana/internal/ui/uitest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, dir string) *Folder {
	return must(Open(t.Context(), storage.New(conf.Values{}), dir, status.LimitsFrom(conf.Values{})))
}

func wordCountLog(t *testing.T) string {
	name := filepath.Join(t.TempDir(), "log")
	w := eventlog.NewWriter(must(os.Create(name)), func(err error) { t.Error(err) })
	script := eventtest.Start(w)
	script.WordCount()
	script.Emit(&event.ApplicationEnd{})
	w.Close()
	return string(must(os.ReadFile(name)))
}

func write(t *testing.T, dir string, files map[string]string) {
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAFolderOfAllSorts(t *testing.T) {
	log, dir := wordCountLog(t), t.TempDir()
	files := map[string]string{
		"cut.jsonl":     log[:strings.Index(log, "jobEnd")],
		"damaged.jsonl": strings.Replace(log, `"kind":"taskEnd"`, "???", 1),
		"data.jsonl":    `{"name":"ada"}` + "\n",
		"notes.txt":     "hello",
	}
	for _, id := range []string{"a", "b", "c", "100% odd #1?"} {
		files[id+".jsonl"] = log
	}
	write(t, dir, files)
	folder := open(t, dir)
	pages := uitest.Crawl(t, folder.Handler())
	uitest.Expect(t, pages, "", "6 applications", "words a finished local-cluster[2,2,512] ada", "words cut incomplete", "data.jsonl not a Hibana event log")
	uitest.Expect(t, pages, "history/100%25%20odd%20%231%3F/jobs", "Collect at main.go:99 succeeded")
	uitest.Expect(t, pages, "history/cut/jobs", "incomplete", "Collect at main.go:99 unfinished 1.1 s", "The log ends at")
	uitest.Expect(t, pages, "history/damaged/jobs", "1 line could not be read")
	if len(folder.loaded) != maxLoaded {
		t.Errorf("%d applications are in memory", len(folder.loaded))
	}

	write(t, dir, map[string]string{"cut.jsonl": log})
	pages = uitest.Crawl(t, folder.Handler())
	uitest.Expect(t, pages, "", "words cut finished")
	uitest.Expect(t, pages, "history/cut/jobs", "Tasks 9")
}

func get(site http.Handler, path string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	site.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
	return response
}

func TestNothingRunsWhereALogEnds(t *testing.T) {
	log, dir := wordCountLog(t), t.TempDir()
	write(t, dir, map[string]string{"cut.jsonl": log[:strings.LastIndex(log, "taskEnd")]})
	site := open(t, dir).Handler()
	for path, page := range uitest.Crawl(t, site) {
		if text := strings.ReplaceAll(page.Text, "or it is still running", ""); strings.Contains(text, "running") || strings.Contains(text, "profile") {
			t.Errorf("%s says: %s", path, text)
		}
	}
	// Spark's API has no other word for it, and monitors follow running applications through history.
	if jobs := strings.Join(strings.Fields(get(site, "/api/v1/applications/cut/jobs").Body.String()), ""); !strings.Contains(jobs, `"status":"RUNNING"`) || !strings.Contains(jobs, `"numActiveTasks":1`) {
		t.Errorf("the API gives %s", jobs)
	}
	write(t, dir, map[string]string{"cut.jsonl": log})
	for path, page := range uitest.Crawl(t, site) {
		if strings.Contains(page.Text, "unfinished") {
			t.Errorf("once the log is whole, %s says: %s", path, page.Text)
		}
	}
}

func TestAReplacedLogIsReadAfresh(t *testing.T) {
	whole := wordCountLog(t)
	cut := whole[:strings.LastIndex(whole, `{"time"`)]
	renamed := strings.NewReplacer(`"words"`, `"other"`, "Collect", "Foreach")
	for name, logs := range map[string][2]string{
		"by a larger one":            {cut, renamed.Replace(whole)},
		"by a smaller one":           {whole, renamed.Replace(cut)},
		"by one as large":            {cut, renamed.Replace(cut)},
		"after its end":              {whole, renamed.Replace(whole)},
		"by one with the same start": {cut, strings.ReplaceAll(whole, "Collect", "ForeachPartition")},
	} {
		dir := t.TempDir()
		write(t, dir, map[string]string{"a.jsonl": logs[0]})
		must(0, os.Chtimes(filepath.Join(dir, "a.jsonl"), time.Time{}, time.Now().Add(-time.Hour)))
		site := open(t, dir).Handler()
		for _, path := range []string{"/", "/history/a/jobs"} {
			get(site, path)
		}
		write(t, dir, map[string]string{"a.jsonl": logs[1]})
		for _, path := range []string{"/", "/history/a/jobs"} {
			if got, want := get(site, path).Body.String(), get(open(t, dir).Handler(), path).Body.String(); got != want {
				t.Errorf("replaced %s, %s is\n%s\nwant\n%s", name, path, got, want)
			}
		}
	}
}

func TestRequestsStayInTheFolder(t *testing.T) {
	outer := t.TempDir()
	dir := filepath.Join(outer, "logs")
	if err := os.Mkdir(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	write(t, outer, map[string]string{"outside.jsonl": wordCountLog(t), "logs/inside.jsonl": wordCountLog(t)})
	site := open(t, dir).Handler()
	for path, want := range map[string]int{
		"/history/inside/jobs": 200, "/history/inside": 302, "/api/v1/applications/inside/jobs/1": 200, "/api/v1/applications/inside/logs": 403,
		"/history/..%2Foutside/jobs": 404, "/api/v1/applications/..%2Foutside/jobs": 404, "/history/missing/jobs": 404,
	} {
		if response := get(site, path); response.Code != want {
			t.Errorf("%s: status %d, want %d", path, response.Code, want)
		}
	}
}

func TestTheOwnerDownloadsALog(t *testing.T) {
	log, dir := wordCountLog(t), t.TempDir()
	write(t, dir, map[string]string{"a.jsonl": log})
	server := must(access.Serve(access.Options{}, open(t, dir).Handler()))
	defer server.Close()
	_, body := uitest.Get(t, server.OwnerURL()+"api/v1/applications/a/logs")
	if got := must(fs.ReadFile(must(zip.NewReader(strings.NewReader(body), int64(len(body)))), "a.jsonl")); string(got) != log {
		t.Errorf("got %q", got)
	}
}
