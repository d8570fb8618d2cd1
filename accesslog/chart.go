package accesslog

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A chart is stacked columns, laid out in percent so that it fits any width and its text keeps its size.
type chart struct {
	Title   string
	Columns []column
	X, Y    []tick
}

type column struct {
	X, Width float64
	Tip      string
	Blocks   []block
}

type block struct {
	Y, Height float64
	Class     string
	count     int64
}

type tick struct {
	At    float64
	Label string
}

// layOut places the columns and their blocks under a round ceiling.
func (c *chart) layOut() {
	var tallest int64
	for _, col := range c.Columns {
		var sum int64
		for _, b := range col.Blocks {
			sum += b.count
		}
		tallest = max(tallest, sum)
	}
	step := roundStep(tallest)
	ceiling := float64((tallest + step - 1) / step * step)
	for n := int64(0); float64(n) <= ceiling; n += step {
		c.Y = append(c.Y, tick{100 - 100*float64(n)/ceiling, strings.ReplaceAll(humanize.SIWithDigits(float64(n), 1, ""), " ", "")})
	}
	slot := 100 / float64(len(c.Columns))
	for i := range c.Columns {
		col := &c.Columns[i]
		col.Width = min(0.84*slot, 12)
		col.X = (float64(i)+0.5)*slot - col.Width/2
		top := 100.0
		for j := range col.Blocks {
			b := &col.Blocks[j]
			b.Height = 100 * float64(b.count) / ceiling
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

// stackOrder puts errors on top, where a burst stands out.
var stackOrder = []int{2, 3, 1, 0, 4, 5}

func (t Timeline) chart() *chart {
	if t.Step == 0 {
		return nil
	}
	layout := "2006-01-02"
	switch {
	case t.Step < time.Minute:
		layout = time.TimeOnly
	case t.Step < 24*time.Hour:
		layout = "Jan 2 15:04"
	}
	c := &chart{Title: "Requests per " + stepName(t.Step)}
	every := labelInterval(t.Step, len(t.Periods))
	for i, p := range t.Periods {
		col := column{Tip: p.Start.Format(time.DateTime) + " UTC"}
		for _, class := range stackOrder {
			if n := p.ByClass[class]; n > 0 {
				col.Tip += fmt.Sprintf("\n%s: %s", classNames[class], humanize.Comma(n))
				col.Blocks = append(col.Blocks, block{Class: classNames[class], count: n})
			}
		}
		c.Columns = append(c.Columns, col)
		if (p.Start.Unix()-epoch)/int64(t.Step/time.Second)%every == 0 {
			c.X = append(c.X, tick{100 * (float64(i) + 0.5) / float64(len(t.Periods)), p.Start.Format(layout)})
		}
	}
	c.layOut()
	return c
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

// chart has a column for each doubling from the smallest size to the largest, and one for empty responses.
func (s Sizes) chart() *chart {
	var lengths []int
	if s.Histogram[0] > 0 {
		lengths = append(lengths, 0)
	}
	if smallest := slices.IndexFunc(s.Histogram[1:], func(n int64) bool { return n > 0 }); smallest >= 0 {
		for length := smallest + 1; length < len(s.Histogram) && s.Max>>(length-1) > 0; length++ {
			lengths = append(lengths, length)
		}
	}
	if len(lengths) == 0 {
		return nil
	}
	c := &chart{Title: "Responses by size"}
	every := int(math.Ceil(float64(len(lengths)) / 6))
	for i, length := range lengths {
		n, label, span := s.Histogram[length], "0", "empty"
		if length > 0 {
			label = powerOfTwo(length - 1)
			span = label + " to under " + powerOfTwo(length)
		}
		c.Columns = append(c.Columns, column{Tip: span + ": " + humanize.Comma(n), Blocks: []block{{count: n}}})
		if i%every == 0 {
			c.X = append(c.X, tick{100 * (float64(i) + 0.5) / float64(len(lengths)), label})
		}
	}
	c.layOut()
	return c
}

func powerOfTwo(exponent int) string {
	return strings.Replace(humanize.IBytes(1<<exponent), ".0", "", 1)
}
