package page

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	g "maragu.dev/gomponents"

	"github.com/hibana-go/hibana/internal/ui/human"
	"github.com/hibana-go/hibana/internal/ui/status"
)

const (
	// maxMarks bounds the drawing: tasks too short to get their share of it are drawn together.
	maxMarks                      = 2000
	maxLanes, maxLanesPerExecutor = 128, 64
	axisHeight, executorGap       = 22, 8
)

// mark is a task, or a run of short ones, in one lane of the timeline.
type mark struct {
	from, to time.Duration
	first    *status.Task
	tasks    int
}

// runSpan is when a task ran, without the time that it waited on its executor.
func runSpan(t *status.Task) (from, to time.Duration) {
	to = t.Launch + t.Duration
	if t.Metrics.RunTime > 0 {
		return max(to-t.Metrics.RunTime, t.Launch), to
	}
	return t.Launch, to
}

// lanes deals tasks into rows in which none overlap, for each executor.
func lanes(d status.StageDetail) (byExecutor [][][]*status.Task, count int) {
	ranks := make([]rank, len(d.TaskList))
	for i, t := range d.TaskList {
		from, _ := runSpan(t)
		ranks[i] = rank{int64(from), i}
	}
	sortRanks(ranks, false)
	byExecutor = make([][][]*status.Task, len(d.Executors))
	for _, r := range ranks {
		t := d.TaskList[r.index]
		rows := byExecutor[t.Executor]
		from, to := runSpan(t)
		i := slices.IndexFunc(rows, func(row []*status.Task) bool {
			_, busyUntil := runSpan(row[len(row)-1])
			return busyUntil <= from+(to-from)/10+d.Duration/500 // ends are timed on the driver, a little late
		})
		if i < 0 && len(rows) < maxLanesPerExecutor {
			i, rows, count = len(rows), append(rows, nil), count+1
		} else if i < 0 {
			i = int(t.Partition&0x7fffffff) % len(rows)
		}
		rows[i] = append(rows[i], t)
		byExecutor[t.Executor] = rows
	}
	return byExecutor, count
}

// marks joins neighbouring tasks until each mark is about as long as grain.
func marks(lane []*status.Task, grain time.Duration) (drawn []mark) {
	open := map[status.State]int{} // the latest mark of each state
	for _, t := range lane {
		from, to := runSpan(t)
		if i, ok := open[t.State]; ok && to-from < grain && from < drawn[i].from+grain {
			drawn[i].to, drawn[i].tasks = max(drawn[i].to, to), drawn[i].tasks+1
		} else {
			open[t.State], drawn = len(drawn), append(drawn, mark{from, to, t, 1})
		}
	}
	// Successes go below, so that a lone failure shows.
	slices.SortStableFunc(drawn, func(a, b mark) int { return cmp.Compare(a.first.State, b.first.State) })
	return drawn
}

func timeline(d status.StageDetail) g.Node {
	length := d.Duration
	for _, t := range d.TaskList {
		length = max(length, t.Launch+t.Duration)
	}
	byExecutor, count := lanes(d)
	laneHeight := min(max(300/count, 5), 22)
	var grain time.Duration
	if len(d.TaskList) > maxMarks/4 {
		grain = length / time.Duration(min(maxMarks/min(count, maxLanes), 250))
	}

	var labels, rects g.Group
	y, shown := axisHeight, 0
	for _, e := range executorOrder(d) {
		if shown >= maxLanes || len(byExecutor[e]) == 0 {
			continue
		}
		top, id := y, d.Executors[e].ID
		for _, lane := range byExecutor[e] {
			for _, m := range marks(lane, grain) {
				rects = append(rects, shape("rect", "task "+m.first.State.String(), "x", percent(m.from, length), "y", y,
					"width", percent(max(m.to-m.from, length/500), length), "height", laneHeight-min(laneHeight/4, 3))(shapeTip(m.describe())))
			}
			y, shown = y+laneHeight, shown+1
		}
		y = max(y, top+14)
		labels = append(labels, shape("text", "", "x", 0, "y", (top+y)/2+3)(shapeTip(string(id)+" on "+d.Executors[e].Host), text(human.Clip(executorName(id), 16))))
		y += executorGap
	}
	return g.Group{
		div("timeline",
			shape("svg", "lanes", "height", y)(labels),
			shape("svg", "tasks", "height", y, "role", "img", "aria-label", "When each task ran")(axis(length, y), rects)),
		g.If(shown < count, empty("Only the first executors are drawn. The table below has them all.")),
	}
}

func (m mark) describe() string {
	if m.tasks > 1 {
		return fmt.Sprintf("%s %s", human.Plural(m.tasks, "task"), m.first.State)
	}
	t := m.first
	tip := fmt.Sprintf("Partition %d, task %d: %s, %s", t.Partition, t.ID, t.State, human.Duration(m.to-m.from))
	for _, f := range flows {
		if v := f.of(t.Metrics); v.Bytes > 0 {
			tip += fmt.Sprintf("\n%s: %s, %s", f.title, human.Bytes(v.Bytes), human.Plural(v.Records, "record"))
		}
	}
	return tip
}

func axis(length time.Duration, height int) (ticks g.Group) {
	step := tickStep(length)
	// A narrow screen has room for three labels, none of them near the end. It hides the minor ones.
	majorStep := step * max((length/3+step-1)/step, 1)
	for at := time.Duration(0); at >= 0 && at <= length-length/20; at += step {
		x, class := percent(at, length), ""
		if at%majorStep != 0 || at > length-length/4 {
			class = "minor"
		}
		ticks = append(ticks, shape("line", class, "x1", x, "x2", x, "y1", 2, "y2", height)(), shape("text", class, "x", x, "dx", 4, "y", 12)(text(human.Duration(at))))
	}
	return ticks
}

// tickStep returns a round time that cuts length into at most ten parts.
func tickStep(length time.Duration) time.Duration {
	unit := time.Microsecond
	for _, larger := range []time.Duration{time.Minute, time.Hour} {
		if length > 4*larger {
			unit = larger
		}
	}
	for ; ; unit *= 10 {
		for _, n := range []time.Duration{1, 2, 5} {
			if length/10 <= n*unit {
				return n * unit
			}
		}
	}
}
