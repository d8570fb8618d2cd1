package page

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/internal/ui/access"
	"github.com/hibana-go/hibana/internal/ui/overview"
	"github.com/hibana-go/hibana/internal/ui/uitest"
)

func TestMasterPages(t *testing.T) {
	cluster := uitest.Cluster()
	site := Master{Snapshot: func() overview.Cluster { return cluster }}.Handler()
	pages := uitest.Crawl(t, site)
	uitest.Expect(t, pages, "", "Cores 8 6 in use", "node1 worker-1 alive linux/amd64 6/8 4.0 GiB of 16.0 GiB", "node2 worker-2 dead", "Web UI ranks app-2 failed")
	uitest.Expect(t, pages, "app?id=app-1", "1 node2 worker-2 its worker was lost", "2 node1 worker-1 running")
	uitest.Expect(t, pages, "app?id=app-2", "panic: boom")
	uitest.Expect(t, pages, "app?id=driver-1", "Attempts")

	cluster.Applications[0].UIURL = "javascript:void(0)"
	if page := get(site, "/").Body.String(); strings.Contains(page, "javascript:") {
		t.Errorf("a driver's address became a script:\n%s", page)
	}
}

func TestMasterLogsNeedTheToken(t *testing.T) {
	server, err := access.Serve(access.Options{}, Master{Log: func(_ context.Context, owner, process, stream string, _ int64) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(fmt.Sprintln("<b>", owner, process, stream))), nil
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
