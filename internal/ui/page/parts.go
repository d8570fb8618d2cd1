package page

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/sys/printable"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/human"
	"github.com/hibana-go/hibana/internal/ui/status"
)

// text is the way for any string into a page. Beyond escaping markup, it spells out the characters
// that would hide or reorder their neighbours.
func text(s string) g.Node { return g.Text(printable.Line(s)) }

func textf(format string, args ...any) g.Node { return text(fmt.Sprintf(format, args...)) }

// withCode sets what stands between backticks as code.
func withCode(s string) (nodes g.Group) {
	for i, part := range strings.Split(s, "`") {
		if i%2 == 1 {
			nodes = append(nodes, h.Code(text(part)))
		} else {
			nodes = append(nodes, text(part))
		}
	}
	return nodes
}

func preformatted(s string) g.Node { return h.Pre(g.Text(printable.Text(s))) }

func div(class string, children ...g.Node) g.Node  { return h.Div(h.Class(class), g.Group(children)) }
func span(class string, children ...g.Node) g.Node { return h.Span(h.Class(class), g.Group(children)) }
func link(href, label string) g.Node               { return h.A(h.Href(href), text(label)) }
func tip(s string) g.Node                          { return h.Title(printable.Line(s)) }
func nothing() g.Node                              { return span("faint nothing", text("–")) }
func empty(message string) g.Node                  { return h.P(h.Class("empty"), text(message)) }

// stableKey tells static/patch.js which element of the next version of a page is this one. Siblings of one class need it
// if they come and go. A table's row is known by its first cell.
func stableKey(key string) g.Node { return h.Data("key", printable.Line(key)) }

func jobURL(id task.JobID) string { return fmt.Sprintf("job?id=%d", id) }

func stageURL(id task.StageID, attempt int) string {
	return fmt.Sprintf("stage?id=%d&attempt=%d", id, attempt)
}

func executorAnchor(id task.ExecutorID) string { return "executor-" + url.PathEscape(string(id)) }

func executorLink(id task.ExecutorID) g.Node {
	return link("executors#"+executorAnchor(id), string(id))
}

// heading is the top of a page. Empty facts are left out.
func heading(title string, badge g.Node, facts ...g.Node) g.Node {
	return div("heading", h.H1(text(title), badge), div("facts", g.Map(facts, func(fact g.Node) g.Node {
		return g.If(fact != nil, h.Span(fact))
	})))
}

func fact(label, value string) g.Node { return g.If(value != "", text(label+value)) }

func card(title string, aside g.Node, content ...g.Node) g.Node {
	return h.Section(h.Class("card"), stableKey(title), div("card-title", h.H2(text(title)), span("aside", aside)), g.Group(content))
}

func tiles(each ...g.Node) g.Node { return div("tiles", each...) }

func tile(label, value, detail string) g.Node {
	return div("tile", stableKey(label), div("label", text(label)), div("value", text(value)), div("detail", text(detail)))
}

// volumeTile is left out if there was no such data.
func volumeTile(label string, v task.Volume) g.Node {
	return g.If(v != task.Volume{}, tile(label, human.Bytes(v.Bytes), human.Plural(v.Records, "record")))
}

func dataTiles(m task.Metrics) g.Node {
	return g.Group{
		volumeTile("Input", m.Input), volumeTile("Shuffle read", m.ShuffleRead),
		volumeTile("Shuffle write", m.ShuffleWrite), volumeTile("Output", m.Output),
		g.If(m.SpilledBytes > 0, tile("Spilled", human.Bytes(m.SpilledBytes), "to disk")),
	}
}

// tally lists the counts other than successes, or returns otherwise if all are zero.
func tally(c status.Counts, otherwise string) string {
	var parts []string
	for i, n := range []int{c.Running, c.Failed, c.Killed, c.Skipped} {
		if n > 0 {
			parts = append(parts, human.Count(n)+" "+[]string{c.Ongoing().String(), "failed", "killed", "skipped"}[i])
		}
	}
	if parts == nil {
		return otherwise
	}
	return strings.Join(parts, ", ")
}

func pill(s status.State) g.Node { return labelledPill(s, s.String()) }

func labelledPill(s status.State, label string) g.Node { return span("pill "+s.String(), text(label)) }

// twoLines is a table cell with a remark below its subject.
func twoLines(subject g.Node, remark string) g.Node {
	return g.Group{subject, g.If(remark != "", div("remark", tip(remark), text(remark)))}
}

func clock(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}

func fullSite(s event.Site) string {
	if s.File == "" {
		return ""
	}
	return s.File + ":" + strconv.Itoa(s.Line)
}

// failure shows the first line of an error, which opens to the rest and the stack.
func failure(f *event.Failure, open bool) g.Node {
	if f == nil {
		return nil
	}
	first, rest, _ := strings.Cut(f.Message, "\n")
	if rest = strings.Trim(rest+"\n"+f.Stack, "\n"); rest == "" {
		return div("failure", div("message", text(first)))
	}
	return h.Details(h.Class("failure"), g.If(open, g.Attr("open")), h.Summary(h.Class("message"), text(first)), preformatted(rest))
}

// shape builds an SVG element. Its attributes are names and values in turn.
func shape(name, class string, attributes ...any) func(children ...g.Node) g.Node {
	nodes := g.Group{g.If(class != "", h.Class(class))}
	for i := 0; i < len(attributes); i += 2 {
		nodes = append(nodes, g.Attr(fmt.Sprint(attributes[i]), fmt.Sprint(attributes[i+1])))
	}
	return func(children ...g.Node) g.Node { return g.El(name, nodes, g.Group(children)) }
}

func shapeTip(s string) g.Node { return g.El("title", g.Text(printable.Text(s))) }

func percent[N ~int | ~int64](part, whole N) string {
	return strconv.FormatFloat(100*float64(part)/float64(max(whole, 1)), 'f', 3, 64) + "%"
}

type segment struct {
	class  string
	amount int64
}

// meter is a bar of segments laid end to end.
func meter(whole int64, segments ...segment) g.Node {
	var rects g.Group
	var filled int64
	for _, s := range segments {
		if amount := min(s.amount, whole-filled); amount > 0 {
			rects = append(rects, shape("rect", s.class, "x", percent(filled, whole), "width", percent(amount, whole), "height", "100%")())
			filled += amount
		}
	}
	return shape("svg", "meter", "aria-hidden", true)(rects)
}

func gauge(used, whole int64, label string) g.Node {
	return div("gauge", meter(whole, segment{"accent", used}), h.Span(text(label)))
}

func taskProgress(c status.Counts, total int) g.Node {
	return g.Group{
		div("gauge",
			meter(int64(total), segment{"skipped", int64(c.Skipped)}, segment{"succeeded", int64(c.Succeeded)}, segment{c.Ongoing().String(), int64(c.Running)}),
			h.Span(textf("%s/%s", human.Count(c.Succeeded), human.Count(max(total-c.Skipped, 0))))),
		g.If(tally(c, "") != "", div("remark", text(tally(c, "")))),
	}
}
