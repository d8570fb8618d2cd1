//go:build (cluster || hadoop) && linux

package main

import (
	"net/http"
	"strings"

	"github.com/google/pprof/profile"

	ct "github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/internal/ui/uitest"
)

// inspect returns an executor's log, stacks or profile from the web UI at an address that has the token.
func (m *machine) inspect(ui, executor, kind string) string {
	m.t.Helper()
	status, body := uitest.Get(m.t, ui+"inspect?raw=true&seconds=1&executor="+executor+"&kind="+kind)
	if status != http.StatusOK {
		m.t.Fatalf("%s of executor %s: status %d: %s", kind, executor, status, body)
	}
	return body
}

// wantInspections checks that one of the executors has what a task printed in its log, and the first one's stacks and profiles.
func (m *machine) wantInspections(ui, printed string, executors ...string) {
	m.t.Helper()
	ct.Eventually(m.t, "a log has what the task printed", func() bool {
		logs := ""
		for _, id := range executors {
			logs += m.inspect(ui, id, "log")
		}
		return strings.Contains(logs, "--- standard output ---\n"+printed)
	})
	if stacks := m.inspect(ui, executors[0], "goroutines"); !strings.Contains(stacks, "service.serve(") {
		m.t.Errorf("these are not an executor's stacks: %s", stacks)
	}
	for _, kind := range []string{"cpu", "heap"} {
		_, err := profile.ParseData([]byte(m.inspect(ui, executors[0], kind)))
		m.check(err)
	}
}
