package page

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/internal/ui/access"
	"github.com/hibana-go/hibana/internal/ui/inspect"
	"github.com/hibana-go/hibana/internal/ui/overview"
	"github.com/hibana-go/hibana/internal/ui/uitest"
)

func TestMasterPages(t *testing.T) {
	cluster := uitest.Cluster()
	site := Master{Snapshot: func() overview.Cluster { return cluster }}.Handler()
	pages := uitest.Crawl(t, site)
	uitest.Expect(t, pages, "", "Cores 8 6 in use", "node1 worker-1 alive linux/amd64 6/8 4.0 GiB of 16.0 GiB", "node2 worker-2 dead", "Web UI ranks app-2 panic: boom failed")
	uitest.Expect(t, pages, "app?id=app-1", "1 node2 worker-2 its worker was lost", "2 node1 worker-1 running")
	uitest.Expect(t, pages, "app?id=app-2", "panic: boom")
	uitest.Expect(t, pages, "app?id=driver-1", "Attempts", "Its applications")

	cluster.Applications[0].UIURL = "javascript:void(0)"
	if page := get(site, "/").Body.String(); strings.Contains(page, "javascript:") {
		t.Errorf("a driver's address became a script:\n%s", page)
	}
}

func TestMasterLogsNeedTheToken(t *testing.T) {
	server, err := access.Serve(access.Options{}, Master{Log: func(_ context.Context, owner, process, stream string, _ int64) (overview.Log, error) {
		return overview.Log{ReadCloser: io.NopCloser(strings.NewReader(fmt.Sprintln("<b>", owner, process, stream)))}, nil
	}}.Handler())
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	const path = "log?id=app-1&process=2&stream=stderr"
	if status, _ := uitest.Get(t, server.URL()+path); status != 403 {
		t.Errorf("status %d without the token", status)
	}
	if _, body := uitest.Get(t, server.OwnerURL()+path); !strings.Contains(body, "&lt;b&gt; app-1 2 stderr") {
		t.Errorf("got %s", body)
	}
}

func TestMonitorsOfSparkFindApplications(t *testing.T) {
	server, err := access.Serve(access.Options{}, Master{Snapshot: uitest.Cluster}.Handler())
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	for path, parts := range map[string][]string{
		"json/": {
			`"aliveworkers":1,`, `"cores":8,"coresused":6,"memory":16384,"memoryused":4096,`, `"status":"ALIVE"`,
			`"activeapps":[{"id":"app-1",`, `"memoryperexecutor":4096,`, `"activedrivers":[{"id":"driver-1",`, `"worker":"worker-1"`,
			`"completedapps":[{"id":"app-2","starttime":1772357400000,`, `"submitdate":"SunMar0109:30:00UTC2026","state":"FAILED","duration":1000}]`,
		},
		"json":                  {`"coresfree":2,"memory":16384,"memoryused":4096,"memoryfree":12288,`},
		"json/completeddrivers": {`{"completeddrivers":[]}`},
		"json/nothing":          {"unknownfield"},
		"app/?appId=app-1":      {`href="http://node1:4040/t/VIEWER/">ApplicationDetailUI</a>`},
	} {
		_, body := uitest.Get(t, server.OwnerURL()+path)
		for _, part := range parts {
			if !strings.Contains(strings.Join(strings.Fields(body), ""), part) {
				t.Errorf("%s lacks %s:\n%s", path, part, body)
			}
		}
	}
}

func TestEveryByteOfALogCanBeRead(t *testing.T) {
	var lines []byte
	for i := 0; len(lines) < 2*inspect.LogSize+5000; i++ {
		lines = fmt.Appendf(lines, "line %d\n", i)
	}
	for name, c := range map[string]struct {
		log     []byte
		rotated int64
	}{
		"lines":              {lines, 0},
		"rotated lines":      {lines, 1000},
		"one long line":      {bytes.Repeat([]byte("x"), 2*inspect.LogSize+1), 0},
		"just as large":      {lines[:inspect.LogSize], 0},
		"larger by one byte": {lines[:inspect.LogSize+1], 0},
		"empty":              {nil, 0},
	} {
		size := int64(len(c.log))
		m := Master{Log: func(_ context.Context, _, _, _ string, offset int64) (overview.Log, error) {
			if offset < 0 {
				offset += size
			}
			offset = min(max(offset, c.rotated), size)
			return overview.Log{ReadCloser: io.NopCloser(bytes.NewReader(c.log[offset:])), Offset: offset}, nil
		}}
		var forward, backward []byte
		for p := (logPart{later: true}); p.later; forward = append(forward, p.text...) {
			p, _ = m.readLogFrom(t.Context(), logName{}, p.start+int64(len(p.text)))
		}
		for p := (logPart{earlier: true}); p.earlier; backward = slices.Concat(p.text, backward) {
			p, _ = m.readLogTo(t.Context(), logName{}, p.start)
		}
		if want := c.log[c.rotated:]; !bytes.Equal(forward, want) || !bytes.Equal(backward, want) {
			t.Errorf("%s: read %d bytes forward and %d backward, want %d", name, len(forward), len(backward), len(want))
		}
	}
}
