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
	uitest.Expect(t, pages, "history/cut/jobs", "incomplete", "Collect at main.go:99 running 1.1 s")
	uitest.Expect(t, pages, "history/damaged/jobs", "1 line could not be read")
	if len(folder.loaded) != maxLoaded {
		t.Errorf("%d applications are in memory", len(folder.loaded))
	}

	write(t, dir, map[string]string{"cut.jsonl": log})
	pages = uitest.Crawl(t, folder.Handler())
	uitest.Expect(t, pages, "", "words cut finished")
	uitest.Expect(t, pages, "history/cut/jobs", "Tasks 9")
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
		response := httptest.NewRecorder()
		if site.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil)); response.Code != want {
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
