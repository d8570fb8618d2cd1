package page

import (
	"bytes"
	"context"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/hibana-go/hibana/internal/ui/access"
	"github.com/hibana-go/hibana/internal/ui/human"
	"github.com/hibana-go/hibana/internal/ui/inspect"
	"github.com/hibana-go/hibana/internal/ui/overview"
)

// logName names one of the two outputs of a process.
type logName struct{ owner, process, stream string }

// url returns the address of the log's end. More parameters are given as a name and a value.
func (n logName) url(more ...string) string {
	query := url.Values{"id": {n.owner}, "process": {n.process}, "stream": {n.stream}}
	if len(more) > 0 {
		query.Set(more[0], more[1])
	}
	return "log?" + query.Encode()
}

func logButtons(owner, process string) g.Node {
	return span("buttons", g.Map([]string{"stdout", "stderr"}, func(stream string) g.Node {
		return h.A(h.Class("button"), h.Href(logName{owner, process, stream}.url()), text(stream))
	}))
}

// serveLog shows the end of a log, or the part that starts at the byte from=N or ends before the byte to=N.
// With raw=true it sends all of the log as a file.
func (m Master) serveLog(w http.ResponseWriter, r *http.Request) {
	if !access.IsOwner(r) {
		serveMasterPage(w, r, problem(http.StatusForbidden, "Forbidden", access.NeedsToken))
		return
	}
	name := logName{r.FormValue("id"), r.FormValue("process"), r.FormValue("stream")}
	top := heading("Log of process "+name.process, nil, link(ownerURL(name.owner), name.owner), logButtons(name.owner, name.process))
	var part logPart
	var err error
	if r.FormValue("raw") == "true" {
		if err = m.sendLog(r.Context(), w, name); err == nil {
			return
		}
	} else if from, given := offsetParameter(r, "from"); given {
		part, err = m.readLogFrom(r.Context(), name, from)
	} else {
		to, _ := offsetParameter(r, "to")
		part, err = m.readLogTo(r.Context(), name, to)
	}
	if err != nil {
		d := problem(overview.StatusOf(err), "The log cannot be read", err.Error())
		d.content, d.live = g.Group{top, d.content}, r.FormValue("raw") != "true" // the worker may yet answer
		serveMasterPage(w, r, d)
		return
	}
	download := link(name.url("raw", "true"), "Download the whole log")
	serveMasterPage(w, r, document{
		title: "Log", live: !part.later && !r.Form.Has("from"),
		content: g.Group{top, card(name.stream, download, part.place(name), logView(part.text))},
	})
}

func offsetParameter(r *http.Request, name string) (offset int64, given bool) {
	offset, err := strconv.ParseInt(r.FormValue(name), 10, 64)
	return max(offset, 0), err == nil
}

// sendLog returns an error only if it has sent nothing.
func (m Master) sendLog(ctx context.Context, w http.ResponseWriter, name logName) error {
	log, err := m.Log(ctx, name.owner, name.process, name.stream, 0)
	if err != nil {
		return err
	}
	defer log.Close()
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name.owner + "-" + name.process + "-" + name.stream + ".log"}))
	if _, err := io.Copy(w, log); err != nil {
		panic(http.ErrAbortHandler) // or the browser would take the part for the whole
	}
	return nil
}

// logPart is as many whole lines of a log as a page shows.
type logPart struct {
	text []byte
	// start is the offset of text, or negative if the worker does not tell it.
	start int64
	// earlier and later say whether more of the log can be read before and after it.
	earlier, later bool
}

// readLog reads a byte more than a page shows, which tells whether there is more.
func (m Master) readLog(ctx context.Context, name logName, offset int64) (logPart, error) {
	log, err := m.Log(ctx, name.owner, name.process, name.stream, offset)
	if err != nil {
		return logPart{}, err
	}
	defer log.Close()
	read, err := io.ReadAll(io.LimitReader(log, inspect.LogSize+1))
	return logPart{text: read, start: log.Offset}, err
}

func (m Master) readLogFrom(ctx context.Context, name logName, from int64) (logPart, error) {
	p, err := m.readLog(ctx, name, from)
	p.earlier, p.later = p.start > 0 && p.start <= from, len(p.text) > inspect.LogSize
	if p.later {
		p.text = p.text[:inspect.LogSize]
		if end := bytes.LastIndexByte(p.text, '\n'); end >= 0 {
			p.text = p.text[:end+1]
		}
	}
	return p, err
}

// readLogTo reads the lines before an offset, or the last ones if that is 0.
func (m Master) readLogTo(ctx context.Context, name logName, to int64) (logPart, error) {
	from := to - inspect.LogSize - 1
	if to > 0 {
		from = max(from, 0)
	}
	p, err := m.readLog(ctx, name, from)
	if p.later = to > 0; p.later {
		p.text = p.text[:min(max(to-p.start, 0), int64(len(p.text)))]
	}
	lines := inspect.LastLines(p.text)
	cut := len(p.text) - len(lines)
	if p.start >= 0 {
		p.start += int64(cut)
	}
	p.text, p.earlier = lines, cut > 0
	return p, err
}

// place says which part of the log this is, and leads to the others. A log that is shown whole needs neither.
func (p logPart) place(name logName) g.Node {
	end := p.start + int64(len(p.text))
	var shown string
	switch {
	case p.later:
		shown = "This is " + human.Bytes(int64(len(p.text))) + " of the log, from byte " + human.Count(p.start) + "."
	case p.earlier && p.start < 0:
		shown = "This is the last " + human.Bytes(int64(len(p.text))) + " of the log."
	case p.start > 0:
		shown = "This is the last " + human.Bytes(int64(len(p.text))) + " of " + human.Bytes(end) + "."
	default:
		return nil
	}
	if p.start > 0 && !p.earlier {
		shown += " The " + human.Bytes(p.start) + " before it were rotated away."
	}
	step := func(label string, possible bool, parameter ...string) g.Node {
		if !possible {
			return span("faint", text(label))
		}
		return link(name.url(parameter...), label)
	}
	return div("log-place", span("shown", text(shown)),
		step("Start", p.earlier, "from", "0"), step("Earlier", p.earlier && p.start > 0, "to", strconv.FormatInt(p.start, 10)),
		step("Later", p.later, "from", strconv.FormatInt(end, 10)), step("End", p.later))
}
