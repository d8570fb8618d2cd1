package ui

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/event/eventtest"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/access"
	"github.com/hibana-go/hibana/internal/ui/inspect"
	"github.com/hibana-go/hibana/internal/ui/page"
	"github.com/hibana-go/hibana/internal/ui/status"
	"github.com/hibana-go/hibana/internal/ui/uitest"
)

func TestALogThatOnlyItsExecutorServedOutlastsIt(t *testing.T) {
	store, mux := status.New(status.LimitsFrom(conf.Values{}), nil), http.NewServeMux()
	processes := &inspector{executors: func(context.Context, task.ExecutorID, inspect.Request) ([]byte, error) {
		if executors := store.Executors(); executors[len(executors)-1].Ended() {
			return nil, errors.New("it is not running")
		}
		return []byte("its last words"), nil
	}}
	page.Application{Store: store, Inspect: processes.take}.Register(mux)
	script := eventtest.Start(store)
	server, err := access.Serve(access.Options{}, mux)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()

	log := server.OwnerURL() + "inspect?executor=1&kind=log"
	uitest.Get(t, log)
	script.Emit(&event.ExecutorRemoved{Executor: "1", Reason: "exit status 2"})
	_, got := uitest.Get(t, log)
	for _, want := range []string{"its last words", "exit status 2", "the last that was read"} {
		if !strings.Contains(got, want) {
			t.Errorf("the page lacks %q:\n%s", want, got)
		}
	}
}
