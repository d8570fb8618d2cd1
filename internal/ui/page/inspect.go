package page

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/hibana-go/hibana/internal/conf"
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
	e, ok := a.executor(task.ExecutorID(v.query.Get("executor")))
	if !ok || e.Ended() && request.Kind != inspect.Log {
		refuse(http.StatusNotFound, "No such executor is running.")
		return
	}
	taken, err := a.Inspect(r.Context(), e.ID, request)
	if err == nil && raw {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		if request.Kind == inspect.CPU || request.Kind == inspect.Heap {
			w.Header().Set("Content-Type", "application/octet-stream")
		}
		_, _ = w.Write(taken)
		return
	}
	code, explanation := explainRefusal(e, request.Kind, err)
	switch {
	case raw:
		refuse(code, explanation)
	case request.Kind == inspect.Log:
		v.frame("Executors", logPage(e, taken, explanation)).serve(w)
	case err != nil:
		title := inspectTitles[request.Kind]
		v.frame("Executors", document{title: title, status: code, content: g.Group{inspectHeading(e, request.Kind), div("warning", text(explanation))}}).serve(w)
	default:
		v.frame("Executors", inspected(e, request, taken)).serve(w)
	}
}

// executor finds a process that can be inspected, or once could.
func (a Application) executor(id task.ExecutorID) (_ status.Executor, ok bool) {
	if a.Inspect == nil {
		return status.Executor{}, false
	}
	executors := a.Store.Executors()
	if i := slices.IndexFunc(executors, func(e status.Executor) bool { return e.ID == id }); i >= 0 {
		return executors[i], true
	}
	return status.Executor{ID: id}, id == inspect.Driver
}

// explainRefusal says why an inspection failed, and what to do. The explanation is empty if err is nil.
func explainRefusal(e status.Executor, kind inspect.Kind, err error) (code int, explanation string) {
	name := executorName(e.ID)
	switch {
	case err == nil:
		return http.StatusOK, ""
	case errors.Is(err, inspect.ErrBusy):
		return http.StatusConflict, fmt.Sprintf("Another CPU profile of %s is being taken, and a process can take only one at a time. Try again in a few seconds.", name)
	case e.Ended():
		return http.StatusNotFound, fmt.Sprintf("The log of %s can no longer be read from here (%v). The cluster may still have it: try the master's page, yarn logs or kubectl logs.", name, err)
	case kind == inspect.Log:
		return http.StatusBadGateway, fmt.Sprintf("The log of %s cannot be read just now (%v).", name, err)
	default:
		return http.StatusBadGateway, fmt.Sprintf("The driver cannot reach %s (%v). It may be stopped, short of memory or cut off. If it stays silent for %s, it is replaced.",
			name, err, conf.NetworkTimeout.Name)
	}
}

var inspectTitles = map[inspect.Kind]string{inspect.Log: "Log", inspect.Goroutines: "Stacks", inspect.CPU: "CPU profile", inspect.Heap: "Heap profile"}

func inspectHeading(e status.Executor, kind inspect.Kind) g.Node {
	return heading(inspectTitles[kind]+" of "+executorName(e.ID), g.If(e.Ended(), labelledPill(status.Killed, "removed")), inspectButtons(e))
}

func textCard(e status.Executor, kind inspect.Kind, taken []byte) g.Node {
	return card(inspectTitles[kind], link(inspectURL(e.ID, kind)+"&raw=true", "Plain text"), logView(taken))
}

// logPage stays live when the log cannot be read, and shows the last copy of it if there is one.
func logPage(e status.Executor, log []byte, trouble string) document {
	if trouble != "" && len(log) > 0 {
		trouble += " This is the last that was read of it."
	}
	return livePage("Log",
		inspectHeading(e, inspect.Log),
		g.If(e.Ended(), div("warning", stableKey("removed"), textf("Removed at %s: %s", clock(e.End), e.Reason))),
		g.If(trouble != "", div("warning", text(trouble))),
		g.If(trouble == "" || len(log) > 0, textCard(e, inspect.Log, log)),
	)
}

func logView(log []byte) g.Node {
	if len(log) == 0 {
		return empty("The log is empty. Warnings, and what tasks print, appear here.")
	}
	return div("log", preformatted(string(log)))
}

// inspected shows stacks or a profile.
func inspected(e status.Executor, request inspect.Request, taken []byte) document {
	title, top := inspectTitles[request.Kind], inspectHeading(e, request.Kind)
	if request.Kind == inspect.Goroutines {
		return document{title: title, content: g.Group{top, textCard(e, request.Kind, taken)}}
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
