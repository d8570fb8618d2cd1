package page

import (
	"net/http"
	"testing"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/event/eventtest"
	"github.com/hibana-go/hibana/internal/ui/status"
	"github.com/hibana-go/hibana/internal/ui/uitest"
)

func TestOnlyOpenPagesOfTheApplicationAreAwaited(t *testing.T) {
	store, watchers, site := status.New(status.LimitsFrom(conf.Values{}), nil), new(Watchers), http.NewServeMux()
	Application{Store: store, Watchers: watchers}.Register(site)
	eventtest.Start(store).WordCount()
	uitest.Crawl(t, site) // a tool that reads pages is no reason to wait
	for _, step := range []struct {
		query, answer string
		awaited       int
	}{
		{"application=app-0&page=old", "replaced", 0},
		{"application=app-1&page=a", "running", 1},
		{"application=app-1&page=a", "running", 1},
		{"application=app-1&page=a&done=true", "", 0},
	} {
		if got := get(site, "/watch?"+step.query).Body.String(); got != step.answer || watchers.count() != step.awaited {
			t.Errorf("%s: the answer is %q, and %d pages are awaited", step.query, got, watchers.count())
		}
	}
}
