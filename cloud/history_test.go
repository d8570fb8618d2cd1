//go:build cloud

package cloud

import (
	"strings"
	"testing"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/ui/history"
	"github.com/hibana-go/hibana/internal/ui/status"
	"github.com/hibana-go/hibana/internal/ui/uitest"
)

func TestHistory(t *testing.T) {
	onEveryStore(t, func(t *testing.T, s testStore) {
		sc := s.open("spark.app.name=report", "spark.eventLog.dir="+s.url("events"))
		same(t, must(sc.Range(0, 10).Count(t.Context())), 10)
		failsWith(t, sc.Range(0, 1).Foreach(t.Context(), func(int64) { panic("no such page") }), "no such page")
		succeeds(t, sc.Close())
		logs := s.objects("events")
		same(t, len(logs), 1)

		site := must(history.Open(t.Context(), s.stores, s.url("events"), status.LimitsFrom(conf.Values{}))).Handler()
		for name, log := range logs {
			jobs := "history/" + strings.TrimSuffix(name, ".jsonl") + "/jobs"
			pages := uitest.Crawl(t, site)
			uitest.Expect(t, pages, "", "report", "finished 1 job failed")
			uitest.Expect(t, pages, jobs, "Count at", "Jobs 2 1 failed")

			// Another log of the same size takes its place.
			s.put("events/"+name, strings.NewReplacer(`"report"`, `"review"`, `"Count"`, `"First"`).Replace(log))
			pages = uitest.Crawl(t, site)
			uitest.Expect(t, pages, "", "review")
			uitest.Expect(t, pages, jobs, "First at")
		}
	})
}
