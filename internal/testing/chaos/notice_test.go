//go:build chaos && linux

package chaos

import (
	"testing"

	"github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/internal/conf"
)

// giveNotices runs the program with no fault but SIGTERM, so nothing may be computed twice.
func giveNotices(t *testing.T, seed uint64, want string, checkIns map[string]int) *run {
	r := drawRun(t, seed, checkIns, nil)
	for i := range r.faults {
		r.faults[i].kind = giveNotice
	}
	r.settings[conf.Speculation.Name] = "false"
	r.settings[conf.NetworkTimeout.Name] = clustertest.Patience.String()
	r.settings[conf.DecommissionPeerTimeout.Name] = clustertest.Patience.String()
	r.settings[conf.TaskMaxFailures.Name], r.settings[conf.StageMaxAttempts.Name] = "1", "1"
	if got := r.execute(); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	if undisturbed := checkIns[r.settings[conf.IdleShuffleLimit.Name]]; r.checkIns != undisturbed || len(r.struck) == 0 {
		t.Errorf("after %d notices, tasks checked in %d times; want %d", len(r.struck), r.checkIns, undisturbed)
	}
	return r
}
