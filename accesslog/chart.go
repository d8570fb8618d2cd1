package accesslog

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A chart is stacked columns, laid out in percent so that it fits any width and its text keeps its size.
type chart struct {
	Title string
	// Highest says in words which column is the tallest.
	Highest string
	// Columns holds only those of the periods that have requests.
	Columns []column
	X, Y    []tick
}

type column struct {
	X, Width float64
	// Start and Total are in the table under the chart, for screens that cannot hover to see Tip.
	Start, Total, Tip string
	Blocks            []block
	count             int64
}

type block struct {
	Y, Height float64
	Class     string
	count     int64
}

type tick struct {
	At float64
	// Below is a second line of the label.
	Label, Below string
}

// stackOrder puts errors on top, where a burst stands out.
var stackOrder = []int{2, 3, 1, 0, 4, 5}

// chart shows the requests of some status classes, on a scale of their own. It is nil if there are none.
func (a Activity) chart(what string, classes ...int) *chart {
	c := &chart{Title: what + " per " + stepName(a.Step)}
	startLayout := zonedMinute
	if a.Step < time.Minute {
		startLayout = zonedTime
	}
	slot := 100 / float64(len(a.Periods))
	var tallest column
	for i, p := range a.Periods {
		col := column{Width: min(0.84*slot, 12), Start: p.Start.Format(startLayout), Tip: p.Start.Format(zonedTime)}
		col.X = (float64(i)+0.5)*slot - col.Width/2
		for _, class := range classes {
			if n := p.ByClass[class]; n > 0 {
				col.Tip += fmt.Sprintf("\n%s: %s", classNames[class], humanize.Comma(n))
				col.Blocks = append(col.Blocks, block{Class: classNames[class], count: n})
				col.count += n
			}
		}
		if col.Total = humanize.Comma(col.count); col.count > 0 {
			c.Columns = append(c.Columns, col)
		}
		if col.count > tallest.count {
			tallest = col
		}
	}
	if tallest.count == 0 {
		return nil
	}
	c.Highest = fmt.Sprintf("Highest: %s from %s", tallest.Total, tallest.Start)
	c.X = a.ticks()
	c.stack(tallest.count)
	return c
}

// stack places the blocks under a round ceiling.
func (c *chart) stack(tallest int64) {
	const leastHeight = 1.5 // so that one request beside thousands still shows
	step := roundStep(tallest)
	ceiling := float64((tallest + step - 1) / step * step)
	for n := int64(0); float64(n) <= ceiling; n += step {
		c.Y = append(c.Y, tick{At: 100 - 100*float64(n)/ceiling, Label: strings.ReplaceAll(humanize.SIWithDigits(float64(n), 1, ""), " ", "")})
	}
	for _, col := range c.Columns {
		height, top := max(100*float64(col.count)/ceiling, leastHeight), 100.0
		for i := range col.Blocks {
			b := &col.Blocks[i]
			b.Height = height * float64(b.count) / float64(col.count)
			top -= b.Height
			b.Y = top
		}
	}
}

// roundStep is 1, 2 or 5 times a power of ten, of which five or fewer reach tallest.
func roundStep(tallest int64) int64 {
	for power := int64(1); ; power *= 10 {
		for _, step := range []int64{power, 2 * power, 5 * power} {
			if 5*step >= tallest {
				return step
			}
		}
	}
}

// ticks labels the periods that start on round times. Labels have two lines, which keeps them narrow.
func (a Activity) ticks() []tick {
	upper, lower := "Jan 2", "2006"
	switch {
	case a.Step < time.Minute:
		upper, lower = time.TimeOnly, "Jan 2"
	case a.Step < 24*time.Hour:
		upper, lower = "15:04", "Jan 2"
	}
	every := int(labelInterval(a.Step, len(a.Periods)))
	first := max(0, slices.IndexFunc(a.Periods[:min(every, len(a.Periods))], func(p Period) bool {
		_, offset := p.Start.Zone()
		return (p.Start.Unix()+int64(offset)-epoch)/int64(a.Step/time.Second)%int64(every) == 0
	}))
	var ticks []tick
	for i := first; i < len(a.Periods); i += every {
		start := a.Periods[i].Start
		ticks = append(ticks, tick{100 * (float64(i) + 0.5) / float64(len(a.Periods)), start.Format(upper), start.Format(lower)})
	}
	return ticks
}

// labelInterval is how many periods lie between labels, so that at most eight fall on round times.
func labelInterval(step time.Duration, periods int) int64 {
	least, seconds := int64(periods+7)/8, int64(step/time.Second)
	for _, round := range []int64{
		1, 5, 10, 30, minute, 2 * minute, 5 * minute, 10 * minute, 30 * minute,
		hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 4 * day, week, 2 * week,
	} {
		if round%seconds == 0 && round/seconds >= least {
			return round / seconds
		}
	}
	return least
}

func stepName(step time.Duration) string {
	seconds, unit := int64(step/time.Second), "second"
	count := seconds
	for i, length := range []int64{minute, hour, day, week} {
		if seconds >= length {
			count, unit = seconds/length, [...]string{"minute", "hour", "day", "week"}[i]
		}
	}
	if count == 1 {
		return unit
	}
	return fmt.Sprintf("%d %ss", count, unit)
}
