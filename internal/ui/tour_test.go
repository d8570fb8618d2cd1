package ui_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/ui/uitest"
	"github.com/hibana-go/hibana/rdd"
)

// programEnv makes the test binary one of the programs below, for tests that need a process.
const programEnv = "HIBANA_UI_TEST_PROGRAM"

var programs = map[string]func(context.Context, *rdd.Context) error{}

func TestMain(m *testing.M) {
	rdd.ServeIfExecutor()
	if program := programs[os.Getenv(programEnv)]; program != nil {
		rdd.Main(program)
		return
	}
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// application is a Context with a web UI.
type application struct {
	*rdd.Context
	t *testing.T
}

// start takes settings as "name=value".
func start(t *testing.T, settings ...string) application {
	t.Helper()
	cfg := rdd.Config{Logger: slog.New(slog.DiscardHandler), Settings: map[string]string{
		"spark.master": "local[2]", "spark.app.name": "tour", "spark.ui.enabled": "true", "spark.ui.port": "0",
	}}
	for _, s := range settings {
		name, value, _ := strings.Cut(s, "=")
		cfg.Settings[name] = value
	}
	sc, err := rdd.New(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := sc.Close(); err != nil {
			t.Error(err)
		}
	})
	return application{sc, t}
}

// withoutToken returns the web UI's address as anyone on the machine may guess it.
func (a application) withoutToken() string {
	root, _, _ := strings.Cut(a.UIURL(), "t/")
	return root
}

// api decodes a route under /api/v1/applications/ID.
func (a application) api[T any](route string) T {
	a.t.Helper()
	id := getJSON[[]struct{ ID string }](a.t, a.UIURL()+"api/v1/applications")[0].ID
	return getJSON[T](a.t, a.UIURL()+"api/v1/applications/"+id+route)
}

func getJSON[T any](t *testing.T, address string) (value T) {
	t.Helper()
	if status, body := uitest.Get(t, address); status != 200 || json.Unmarshal([]byte(body), &value) != nil {
		t.Fatalf("%s: status %d: %s", address, status, body)
	}
	return value
}

const (
	// markup is what a careless page would run.
	markup = `<img src=x onerror="document.title='ran'">`
	secret = "correct-horse"
)

func tourSettings() []string {
	return []string{"spark.files.maxPartitionBytes=16k", "hibana.shuffle.spillThreshold=64k", "spark.executorEnv.DB_PASSWORD=" + secret, "spark.executorEnv.DSN=" + secret}
}

const twoExecutors = "local-cluster[2,1,512]"

// tour runs jobs with something of all that the pages show. It needs tourSettings.
// The cache lasts as long as the RDD that it returns.
func (a application) tour() rdd.RDD[string] {
	job := func(description string) context.Context {
		return rdd.WithJob(a.t.Context(), rdd.JobOptions{Description: description})
	}
	plain, zipped := writeBook(a.t)

	// Jobs 1 and 2: stages 1 to 4, of which 3 is skipped.
	seen := a.Counter("lines seen")
	words := a.TextFile(plain).Process(func(t *rdd.Task, line string, emit func(string)) error {
		seen.Add(t, 1)
		emit(line)
		return nil
	}).FlatMap(strings.FieldsSeq).Named("words").Cache()
	ones := words.MapToPair(func(w string) (string, int) { return w, 1 })
	counts := ones.ReduceByKey(rdd.Sum, rdd.Partitions(4))
	must(counts.Count(job("count the words")))
	must(counts.Count(job("count them again")))

	// Job 3: stages 5 and 6.
	must(ones.MapGroups(func(w string, _ iter.Seq[int]) int {
		if w == "the" {
			time.Sleep(time.Second)
		}
		return 0
	}, rdd.Partitions(8)).Count(job("one word is most of the book")))

	// Jobs 4 and 5: stages 7 and 8.
	slow := a.TextFile(zipped).MapPartitions(func(_ *rdd.Task, lines iter.Seq[string], emit func(string) bool) error {
		time.Sleep(260 * time.Millisecond)
		lines(emit)
		return nil
	})
	must(slow.Count(job("read a gzip file")))
	must(slow.Count(job("read it again")))

	// Job 6: stage 9.
	if _, err := words.Coalesce(1).Filter(func(string) bool { panic(markup) }).Count(job(markup)); err == nil {
		a.t.Fatal("a job that panics succeeded")
	}
	return words
}

// book has 3,000 lines of ten words. Half the words are "the".
func book() (text []byte) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		for range 5 {
			text = fmt.Appendf(text, "the w%d ", random.IntN(5000))
		}
		text = append(text, '\n')
	}
	return text
}

func writeBook(t *testing.T) (plain, zipped string) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(w.Write(book()))
	must(0, w.Close())
	plain = filepath.Join(t.TempDir(), "book.txt")
	must(0, os.WriteFile(plain, book(), 0o600))
	must(0, os.WriteFile(plain+".gz", packed.Bytes(), 0o600))
	return plain, plain + ".gz"
}
