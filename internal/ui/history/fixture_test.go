package history

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/ui/uitest"
)

// version1 is the log of a real application on two executors. Every release must open it: never write it again.
const version1 = "testdata/version1.jsonl"

func TestEveryNameOfVersion1IsStillKnown(t *testing.T) {
	_, events, _ := strings.Cut(string(must(os.ReadFile(version1))), "\n")
	kinds := map[string]bool{}
	for text := range strings.Lines(events) {
		var line struct {
			Kind  string
			Event json.RawMessage
		}
		must(0, json.Unmarshal([]byte(text), &line))
		kinds[line.Kind] = true
		strict := json.NewDecoder(strings.NewReader(string(line.Event)))
		strict.DisallowUnknownFields()
		if err := strict.Decode(event.New(line.Kind)); err != nil {
			t.Fatalf("%v in %s", err, text)
		}
	}
	if len(kinds) != 15 {
		t.Errorf("the log has only the kinds %v", kinds)
	}
}

func TestVersion1Opens(t *testing.T) {
	pages := uitest.Crawl(t, open(t, "testdata").Handler())
	uitest.Expect(t, pages, "", "visits version1 finished 1 job failed local-cluster[2,1,256] etl")
	for path, wants := range map[string][]string{
		"jobs":                 {"Jobs 12 1 failed", "TopByValue at main.go:39 busiest clients succeeded"},
		"stage?id=1&attempt=0": {"20,000 records"},
		"failures":             {"panic: no such page", "/src/visits/main.go:58", "was lost: exit status 3"},
		"executors":            {"Executors 2 1 removed"},
		"settings":             {"spark.executorEnv.DB_PASSWORD *********(redacted)"},
	} {
		uitest.Expect(t, pages, "history/version1/"+path, wants...)
	}
}

func TestVersion1OpensWhereverItIsCut(t *testing.T) {
	log, dir := string(must(os.ReadFile(version1))), t.TempDir()
	for size := strings.Index(log, "executorAdded"); size < len(log)-2; size += 4999 {
		write(t, dir, map[string]string{"cut.jsonl": log[:size]})
		site := open(t, dir).Handler()
		for _, path := range []string{"/", "/history/cut/jobs", "/history/cut/stages", "/history/cut/executors"} {
			response := httptest.NewRecorder()
			site.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
			if page := response.Body.String(); response.Code != http.StatusOK || !strings.Contains(page, "incomplete") || strings.Contains(page, "damaged") {
				t.Fatalf("cut at %d, %s has status %d: %s", size, path, response.Code, page)
			}
		}
	}
}
