package accesslog

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"go/build"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hibana-go/hibana/accesslog/internal/logline"
	"github.com/hibana-go/hibana/bench/input"
	"github.com/hibana-go/hibana/rdd"
)

func openContext(t testing.TB, settings map[string]string) *rdd.Context {
	t.Helper()
	sc, err := rdd.New(t.Context(), rdd.Config{Master: "local[2]", Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { sc.Close() })
	return sc
}

func splitEvery(size string) map[string]string {
	return map[string]string{"spark.files.maxPartitionBytes": size}
}

func writeLog(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func analyze(t testing.TB, lines rdd.RDD[rdd.Line], opts Options) *Report {
	t.Helper()
	r, err := Analyze(t.Context(), lines, opts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func analyzeText(t *testing.T, content string) *Report {
	t.Helper()
	return analyze(t, openContext(t, splitEvery("100")).Lines(writeLog(t, "access.log", content)), Options{Top: 10})
}

func asJSON(t *testing.T, r *Report) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := r.WriteJSON(&out); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func checkJSON(t *testing.T, r *Report, expected []byte) {
	t.Helper()
	got := decodeJSON(t, asJSON(t, r))
	for key, want := range decodeJSON(t, expected) {
		if value, ok := got[key]; !ok || !reflect.DeepEqual(value, want) {
			t.Errorf("%s: got %v, want %v", key, value, want)
		}
	}
}

func TestUsesOnlyThePublicAPI(t *testing.T) {
	for _, dir := range []string{".", "internal/bots", "internal/logline"} {
		pkg, err := build.ImportDir(dir, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range pkg.Imports {
			if strings.Contains(path, "hibana/internal/") {
				t.Errorf("%s imports %s", dir, path)
			}
		}
	}
}

func TestReferenceLogs(t *testing.T) {
	references, _ := filepath.Glob("../../shared/*/*.expected.json")
	if len(references) == 0 {
		t.Skip("no ../shared beside the checkout")
	}
	for _, reference := range references {
		t.Run(filepath.Base(reference), func(t *testing.T) {
			expected, err := os.ReadFile(reference)
			if err != nil {
				t.Fatal(err)
			}
			logs, _ := filepath.Glob(strings.TrimSuffix(reference, "expected.json") + "log*")
			if len(logs) != 1 {
				t.Fatalf("found the logs %q", logs)
			}
			small := "128"
			if info, err := os.Stat(logs[0]); err == nil && info.Size() > 1<<16 {
				small = "100k"
			}
			for _, size := range []string{"32m", small} {
				checkJSON(t, analyze(t, openContext(t, splitEvery(size)).Lines(logs[0]), Options{Top: 10}), expected)
			}
		})
	}
}

func TestAnswersInRealLogs(t *testing.T) {
	sc := openContext(t, splitEvery("500k"))
	elastic := analyze(t, sc.Lines(sharedFile(t, "data/elastic-apache.log")), Options{Top: 1})
	checkJSON(t, elastic, []byte(`{
		"server_errors": {"count": 3, "distinct": 2, "top": [{"endpoint": "/misc/Title.php.txt", "status": 500, "count": 2,
			"first": "2015-05-18T03:05:34Z", "last": "2015-05-18T15:05:42Z"}]},
		"client_errors": {"count": 217, "distinct": 70, "top": [{"endpoint": "/files/logstash/logstash-1.3.2-monolithic.jar", "status": 404, "count": 61,
			"first": "2015-05-17T11:05:05Z", "last": "2015-05-20T21:05:11Z"}]}}`))
	nasa := analyze(t, sc.Lines(sharedFile(t, "data/nasa-jul95.log")), Options{})
	checkJSON(t, nasa, []byte(`{"busiest_hour": {"start": "1995-07-03T02:00:00Z", "count": 3729}, "durations": null, "bots": null}`))
}

func sharedFile(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join("../../shared", name)
	if _, err := os.Stat(path); err != nil {
		t.Skip("no ../shared beside the checkout")
	}
	return path
}

func TestSamplesOfEachFormat(t *testing.T) {
	const tail = ` "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"`
	options := map[string]Options{
		"easyengine.log":           {LogFormat: `$remote_addr $upstream_response_time $upstream_cache_status [$time_local] $http_host` + tail},
		"field-after-time.log":     {LogFormat: `%h %l %u %t %D \"%r\" %>s %b`},
		"forwarded-then-proxy.log": {ForwardedClient: true},
		"main-behind-proxy.log":    {ForwardedClient: true},
	}
	paths, _ := filepath.Glob(sharedFile(t, "inputs/logs") + "/*.log")
	sc := openContext(t, splitEvery("300"))
	for _, path := range append(paths, sharedFile(t, "inputs/logs/aws-alb.log.gz")) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			opts := options[filepath.Base(path)]
			opts.Top = 10
			checkJSON(t, analyze(t, sc.Lines(path), opts), []byte(`{
				"parsed": 6, "malformed": 0, "notes": [], "first_request": "2026-03-04T10:00:00Z", "last_request": "2026-03-04T10:35:00Z",
				"bytes": {"total": 26794, "min": 0, "max": 20480, "mean": 4465.666666666667},
				"status": {"200": 2, "302": 1, "304": 1, "404": 1, "500": 1},
				"top_clients": [{"client": "203.0.113.7", "count": 3}, {"client": "198.51.100.23", "count": 2}, {"client": "192.0.2.99", "count": 1}],
				"top_endpoints": [{"endpoint": "/", "count": 3}, {"endpoint": "/login", "count": 1},
					{"endpoint": "/missing", "count": 1}, {"endpoint": "/shop?item=4", "count": 1}]}`))
		})
	}
}

func TestW3CFieldsReachEverySplit(t *testing.T) {
	one := "#Version: 1.0\n#Fields: c-ip cs-uri-stem sc-status sc-bytes\n" + strings.Repeat("192.0.2.1 /one 200 404\n", 20)
	swapped := "#Fields: c-ip cs-uri-stem sc-bytes sc-status\n" + strings.Repeat("192.0.2.1 /two 200 404\n", 20)
	headless := strings.Repeat("192.0.2.1 /none 200 404\n", 20)
	common := strings.Repeat(origin+`"GET /a HTTP/1.1" 302 0`+"\n", 20)
	sc := openContext(t, splitEvery("100"))
	for _, c := range []struct {
		name   string
		files  []string
		status map[int]int64
		passes int64
	}{
		{"the same fields", []string{one, one + one, common}, map[int]int64{200: 60, 302: 20}, 1},
		{"a change within a file", []string{one + swapped + one}, map[int]int64{200: 40, 404: 20}, 2},
		{"after another format", []string{common, swapped, one, common, swapped}, map[int]int64{200: 20, 302: 40, 404: 40}, 2},
		{"a file without any", []string{one, headless + headless}, map[int]int64{200: 20}, 2},
	} {
		paths := convert(c.files, func(content string) string { return writeLog(t, "u_ex.log", content) })
		var seen atomic.Int64
		r := analyze(t, sc.Lines(strings.Join(paths, ",")).Filter(func(rdd.Line) bool { return seen.Add(1) > 0 }), Options{})
		if passes := seen.Load() / r.Lines; !maps.Equal(r.Status, c.status) || passes != c.passes {
			t.Errorf("%s: got %v in %d passes, want %v in %d", c.name, r.Status, passes, c.status, c.passes)
		}
	}
}

func TestLineEndsAndPadding(t *testing.T) {
	line := origin + okGet
	content := "\ufeff" + line + "\r\n" + line + "\r" + " \t\r\n" + strings.Repeat("\x00", 500) + line + "\n\n" + line[:40]
	var packed bytes.Buffer
	for member := range slices.Chunk([]byte(content), 150) {
		w := gzip.NewWriter(&packed)
		if _, err := w.Write(member); err != nil || w.Close() != nil {
			t.Fatal(err)
		}
	}
	sc := openContext(t, splitEvery("64"))
	for _, path := range []string{writeLog(t, "a.log", content), writeLog(t, "a.log.gz", packed.String())} {
		checkJSON(t, analyze(t, sc.Lines(path), Options{Top: 10}), []byte(`{
			"lines": 6, "parsed": 3, "malformed": 1, "blank": 2, "status": {"200": 3},
			"top_clients": [{"client": "10.0.0.1", "count": 3}], "top_endpoints": [{"endpoint": "/a", "count": 3}]}`))
	}
}

func TestSumsDoNotWrap(t *testing.T) {
	r := analyzeText(t, strings.Repeat(origin+`"GET /a HTTP/1.1" 200 9223372036854775807`+"\n", 5))
	if !bytes.Contains(asJSON(t, r), []byte(`"total": 46116860184273879035,`)) || r.Sizes.Mean != math.MaxInt64 {
		t.Errorf("got total %v and mean %v", r.Sizes.Total, r.Sizes.Mean)
	}
}

func TestNoRecords(t *testing.T) {
	for _, content := range []string{"", "\n \n"} {
		r := analyzeText(t, content)
		checkJSON(t, r, []byte(`{"parsed": 0, "bytes": {"total": 0, "min": null, "max": null, "mean": null},
			"status": {}, "top_clients": [], "top_endpoints": [], "first_request": null, "first_malformed": []}`))
		if err := r.Err(); err != nil {
			t.Errorf("%q: %v", content, err)
		}
	}
	err := analyzeText(t, "\nlevel=info \x1b[1mstarted\nlevel=warn\n").Err()
	for _, want := range []string{"access.log:2 (byte 1)", `level=info \x1b[1mstarted`, Format, "--log-format '$remote_addr"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s in it", err, want)
		}
	}
}

func TestMalformedLinesAreNumberedAcrossSplitsAndFiles(t *testing.T) {
	good := origin + okGet + "\n"
	first := writeLog(t, "b.log", strings.Repeat(good, 7)+"\n"+"bad one\n"+strings.Repeat(good, 3))
	second := writeLog(t, "a.log", "bad two\n"+strings.Repeat(good, 4)+strings.Repeat("bad three\n", 9))
	size := int64(len(good))
	one := MalformedLine{first, 9, 7*size + 1, logline.NoTime.String(), "bad one"}
	want := []MalformedLine{
		one, one, {second, 1, 0, logline.NoTime.String(), "bad two"},
		{second, 6, 8 + 4*size, logline.NoTime.String(), "bad three"}, {second, 7, 18 + 4*size, logline.NoTime.String(), "bad three"},
	}
	for _, split := range []string{"30", "200", "1m"} {
		sc := openContext(t, splitEvery(split))
		r := analyze(t, sc.Lines(first).Union(sc.Lines(first), sc.Lines(second)), Options{})
		if r.Malformed != 12 || !slices.Equal(r.FirstMalformed, want) {
			t.Errorf("splits of %s: got %d, %v; want 12, %v", split, r.Malformed, r.FirstMalformed, want)
		}
	}
}

func TestRandomLogsAgreeWithPlainMaps(t *testing.T) {
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		clients, endpoints := map[string]int64{}, map[string]int64{}
		var log strings.Builder
		for range 2000 {
			// The same names serve in both roles.
			client, endpoint := fmt.Sprint("/", random.IntN(1+random.IntN(400))), fmt.Sprint("/", random.IntN(600))
			clients[client]++
			endpoints[endpoint]++
			when := time.Unix(random.Int64N(100<<(3*seed)), 0).UTC().Format("02/Jan/2006:15:04:05 -0700")
			fmt.Fprintf(&log, "%s - - [%s] \"GET %s HTTP/1.1\" %03d %d %q %q rt=%.3f\n",
				client, when, endpoint, 100*random.IntN(7), random.Int64()>>random.IntN(64), client, endpoint, random.ExpFloat64())
		}
		path := writeLog(t, "access.log", log.String())
		opts := Options{Top: []int{0, 1, 7, math.MaxInt}[seed%4], ClientsAbove: rdd.Optional[int64]{Value: 9, OK: seed >= 4}}
		got := analyze(t, openContext(t, nil).Lines(path), opts)

		wantClients, wantEndpoints := rankByHand(clients, opts.Top), rankByHand(endpoints, opts.Top)
		if opts.ClientsAbove.OK {
			wantClients = slices.DeleteFunc(rankByHand(clients, math.MaxInt), func(c Count) bool { return c.Hits <= 9 })
		}
		if !slices.Equal(got.Clients.Top, wantClients) || !slices.Equal(got.Endpoints.Top, wantEndpoints) ||
			got.Clients.Distinct != int64(len(clients)) || got.Endpoints.Distinct != int64(len(endpoints)) {
			t.Errorf("seed %d: got %v and %v, want %v and %v", seed, got.Clients, got.Endpoints, wantClients, wantEndpoints)
		}

		cramped := openContext(t, map[string]string{"spark.files.maxPartitionBytes": "20k", "hibana.shuffle.spillThreshold": "4k"})
		if split := analyze(t, cramped.Lines(path), opts); !reflect.DeepEqual(split, got) {
			t.Errorf("seed %d: splits and spills changed\n%v\nto\n%v", seed, got, split)
		}
	}
}

func rankByHand(hits map[string]int64, n int) (ranked []Count) {
	for _, name := range slices.Sorted(maps.Keys(hits)) {
		ranked = append(ranked, Count{name, hits[name]})
	}
	slices.SortStableFunc(ranked, func(a, b Count) int { return cmp.Compare(b.Hits, a.Hits) })
	return ranked[:min(n, len(ranked))]
}

func BenchmarkAnalyze(b *testing.B) {
	dir := b.TempDir()
	if err := input.AccessLog(dir, 2_000_000); err != nil {
		b.Fatal(err)
	}
	info, err := os.Stat(filepath.Join(dir, "access.log"))
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(info.Size())
	sc := openContext(b, nil)
	for b.Loop() {
		analyze(b, sc.Lines(dir), Options{Top: 10})
	}
}
