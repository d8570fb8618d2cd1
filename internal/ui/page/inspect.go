package page

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/access"
	"github.com/hibana-go/hibana/internal/ui/human"
	"github.com/hibana-go/hibana/internal/ui/inspect"
	"github.com/hibana-go/hibana/internal/ui/status"
)

// serveInspect shows an executor's log, stacks or profile. With raw=true it sends the bytes alone, for tools.
func (a Application) serveInspect(w http.ResponseWriter, r *http.Request) {
	v := a.view(r)
	raw := v.query.Get("raw") == "true"
	refuse := func(code int, explanation string) {
		if raw {
			http.Error(w, explanation, code)
		} else {
			v.frame("Executors", problem(code, http.StatusText(code), explanation)).serve(w)
		}
	}
	if !access.IsOwner(r) {
		refuse(http.StatusForbidden, access.NeedsToken)
		return
	}
	request, err := inspect.ParseRequest(v.query)
	if err != nil {
		refuse(http.StatusBadRequest, err.Error())
		return
	}
	id := task.ExecutorID(v.query.Get("executor"))
	running := id == inspect.Driver || slices.ContainsFunc(a.Store.Executors(), func(e status.Executor) bool { return e.ID == id && !e.Ended() })
	if a.Inspect == nil || !running {
		refuse(http.StatusNotFound, "No such executor is running.")
		return
	}
	taken, err := a.Inspect(r.Context(), id, request)
	switch {
	case err != nil:
		refuse(http.StatusBadGateway, err.Error())
	case raw:
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		if request.Kind == inspect.CPU || request.Kind == inspect.Heap {
			w.Header().Set("Content-Type", "application/octet-stream")
		}
		_, _ = w.Write(taken)
	default:
		v.frame("Executors", v.inspected(id, request, taken)).serve(w)
	}
}

func logView(log []byte) g.Node {
	if len(log) == 0 {
		return empty("The log is empty. Warnings, and what tasks print, appear here.")
	}
	return div("log", preformatted(string(log)))
}

func (v view) inspected(id task.ExecutorID, request inspect.Request, taken []byte) document {
	title := map[inspect.Kind]string{inspect.Log: "Log", inspect.Goroutines: "Stacks", inspect.CPU: "CPU profile", inspect.Heap: "Heap profile"}[request.Kind]
	top := heading(title+" of "+executorName(id), nil, inspectButtons(id))
	if request.Kind == inspect.Log || request.Kind == inspect.Goroutines {
		return document{title: title, live: request.Kind == inspect.Log, content: g.Group{top, card(title, link(inspectURL(id, request.Kind)+"&raw=true", "Plain text"), logView(taken))}}
	}
	root, err := inspect.CallTree(taken)
	if err != nil {
		return problem(http.StatusBadGateway, title, err.Error())
	}
	format, total := human.Bytes, human.Bytes(root.Total)+" in use"
	if request.Kind == inspect.CPU {
		format, total = nanoseconds, fmt.Sprintf("%s of CPU in %d s", nanoseconds(root.Total), request.Seconds)
	}
	// The link holds the profile itself, since asking again would take another.
	download := h.A(h.Href("data:application/octet-stream;base64,"+base64.StdEncoding.EncodeToString(taken)),
		h.Download(string(request.Kind)+".pprof"), text("Download for go tool pprof"))
	if root.Total == 0 {
		return document{title: title, content: g.Group{top, card(total, download, empty("There are no samples: the executor is idle."))}}
	}
	return document{title: title, content: g.Group{top, card(total, download, flameGraph(root, format)), card("Costliest functions", nil, costliest(root, format))}}
}
