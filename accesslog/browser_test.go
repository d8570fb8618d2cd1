//go:build logs

package accesslog

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

const markup = `<img src=/loaded onerror=document.title='ran'><script>document.title='ran'</script>`

func requestAt(when time.Time, endpoint string, status int, size int64) string {
	return fmt.Sprintf(`192.0.2.1 - - [%s] "GET %s HTTP/1.1" %d %d "https://r.example/" "%s" rt=0.120`,
		when.Format("02/Jan/2006:15:04:05 -0700"), endpoint, status, size, firefox)
}

// evenLog has requests at even intervals, of which four fail with 500 and many with 404.
func evenLog(requests int, interval time.Duration) (lines []string) {
	start := time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC)
	for i := range requests {
		status := 200
		if i%(requests/4) == 7 {
			status = 500
		} else if i%10 == 0 {
			status = 404
		}
		lines = append(lines, requestAt(start.Add(time.Duration(i)*interval), fmt.Sprint("/products/", i%7), status, 1<<(i%20)))
	}
	return lines
}

func pagesToReview() map[string]*Report {
	noon, long := time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC), "/search?q="+strings.Repeat("tea+", 80)
	huge := scanned("a.log", append(evenLog(40, time.Hour), requestAt(noon, "/", 200, math.MaxInt64))...)
	huge.Parsed, huge.Status[500], huge.Status[200], huge.ServerErrors.Hits = 9_876_543_210, 123_456_789, 9_753_086_421, 123_456_789
	huge.Clients.Top[0].Hits = huge.Parsed
	return map[string]*Report{
		"day": scanned("a.log", append(evenLog(28_800, 3*time.Second),
			requestAt(time.Unix(0, 0), "/", 200, 1), `a - - [4 mars 2026] "GET / HTTP/1.1" 200 1`)...),
		"seconds": scanned("a.log", evenLog(120, time.Second)...),
		"years":   scanned("a.log", evenLog(120, 7*24*time.Hour)...),
		"huge":    huge,
		"odd": scanned(markup, markup, strings.Repeat("x", 300),
			requestAt(noon, long+"&page=1", 500, 1), requestAt(noon, long+"&page=2", 500, 1),
			`a - - [04/Mar/2026:12:00:00 +0000] "GET /`+markup+` HTTP/1.1" 404 1 "`+markup+`" "`+markup+`bot"`),
	}
}

// layoutFaults is a script that lists what is wrong with the page as it is laid out.
const layoutFaults = `(() => {
	const faults = [], all = (selector, within = document) => [...within.querySelectorAll(selector)];
	all("details").forEach(d => d.open = true);
	const boxes = element => { const r = document.createRange(); r.selectNodeContents(element); return [...r.getClientRects()]; };
	if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
	if (document.title === "ran" || all("img, script").length) faults.push("text became markup");
	for (const e of all("dd.value, td, small span, .values span, .values b"))
		if (boxes(e).length > 1) faults.push("wrapped: " + e.textContent);
	for (const e of all("dd, td, bdi, .values b, .plot text, pre")) {
		const card = e.closest(".row > *").getBoundingClientRect();
		if (boxes(e).some(b => b.width && (b.left < card.left || b.right > card.right))) faults.push("outside its card: " + e.textContent);
	}
	for (const plot of all(".plot")) {
		const shown = all("text", plot).map(e => [e.textContent, e.getBoundingClientRect()]).filter(([, b]) => b.width);
		shown.forEach(([text, a], i) => shown.slice(0, i).forEach(([other, b]) => {
			if (a.left < b.right + 2 && b.left < a.right + 2 && a.top < b.bottom && b.top < a.bottom) faults.push("overprinted: " + text + " and " + other);
		}));
		const bars = all("g:has(> rect)", plot), values = all(".values b", plot.parentElement).filter(e => e.checkVisibility());
		if (bars.length !== values.length) faults.push(bars.length + " bars, but " + values.length + " values");
		if (bars.length > 1 && all(".x > g", plot).filter(e => e.getBoundingClientRect().width).length < 2) faults.push("a chart has no dates");
		for (const bar of bars) {
			const blocks = all("rect:not(.hover)", bar).map(e => e.getBoundingClientRect());
			if (blocks.reduce((sum, b) => sum + b.height, 0) < 2 || blocks[0].width < 1) faults.push("an invisible bar: " + bar.textContent);
		}
	}
	const luminance = colour => colour.match(/\d+/g).slice(0, 3).map(c => ((c / 255 + 0.055) / 1.055) ** 2.4).reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
	for (const e of all("h2, dt, dd, th, td, small, summary")) {
		const ratio = luminance(getComputedStyle(e).color) / luminance(getComputedStyle(e.closest(".row > *")).backgroundColor);
		if (Math.max(ratio, 1 / ratio) < 4.5) faults.push("faint: " + e.textContent);
	}
	return faults;
})()`

func TestPageInABrowser(t *testing.T) {
	pages := pagesToReview()
	var loads atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if report, ok := pages[r.URL.Path[1:]]; !ok {
			loads.Add(1)
		} else if err := report.WriteHTML(w, report.Formats[0].Files[0]); err != nil {
			t.Error(err)
		}
	}))
	defer server.Close()
	tab := openTab(t)
	visit := func(name string) { must(0, chromedp.Do(tab, chromedp.Navigate(server.URL+"/"+name))) }

	for name := range pages {
		for scheme, background := range map[string]string{"light": "rgb(245, 246, 248)", "dark": "rgb(17, 20, 26)"} {
			must(chromedp.Call(tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
			}))
			for _, width := range []int64{360, 1280} {
				where := fmt.Sprintf("%s-%s-%d", name, scheme, width)
				must(0, chromedp.Do(tab, chromedp.EmulateViewport(width, 800)))
				visit(name)
				photograph(tab, where)
				if got := evaluate[string](tab, "getComputedStyle(document.body).backgroundColor"); got != background {
					t.Errorf("%s: the background is %s", where, got)
				}
				if faults := evaluate[[]string](tab, layoutFaults); len(faults) > 0 {
					t.Errorf("%s: %q", where, faults)
				}
			}
		}
	}

	must(0, chromedp.Do(tab, chromedp.EmulateViewport(360, 800)))
	for name, wanted := range map[string][]string{
		"day": {
			"Server errors (5xx)\n4\n", "Client errors (4xx)\n2,880\n", "Requests per 15 minutes", "Highest: 1 from 2026-03-04 00:00 UTC",
			"1 request with no readable time", "1 request dated far from all the others",
		},
		"odd": {"404 /" + markup, "&page=1", "&page=2"},
	} {
		visit(name)
		text := evaluate[string](tab, "document.body.innerText")
		for _, want := range wanted {
			if !strings.Contains(text, want) {
				t.Errorf("%s: the page lacks %q:\n%s", name, want, text)
			}
		}
	}

	// The four errors fill a chart of their own, and a tap shows their values.
	visit("day")
	const errorChart = `document.querySelector('[aria-label^="5xx"]').closest("section")`
	if heights := evaluate[[]float64](tab, `[...`+errorChart+`.querySelectorAll("rect.c5xx")].map(e => e.getBoundingClientRect().height)`); len(heights) != 4 || heights[0] < 100 {
		t.Errorf("the bars of the errors are %v pixels tall", heights)
	}
	must(0, chromedp.Do(tab, chromedp.Click(chromedp.JSPath(`document.querySelector("summary")`))))
	if text := evaluate[string](tab, `document.querySelector("details").innerText`); !strings.Contains(text, "2026-03-04 23:45 UTC\n300") {
		t.Errorf("a tap showed:\n%s", text)
	}
	if loads.Load() > 0 {
		t.Errorf("the pages made %d requests", loads.Load())
	}
}

func openTab(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(os.Getenv("CHROMIUM")),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.StartTimeout(time.Minute))
	ctx, stopWaiting := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, stopProcess := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() {
		closeTab()
		stopProcess()
		stopWaiting()
	})
	must(0, chromedp.Do(ctx))
	return ctx
}

func evaluate[T any](tab context.Context, script string) T {
	return must(chromedp.Run(tab, chromedp.Evaluate[T](script)))
}

// photograph saves a picture of the page into the folder $SCREENSHOTS, if that is set.
func photograph(tab context.Context, name string) {
	if dir := os.Getenv("SCREENSHOTS"); dir != "" {
		must(0, os.MkdirAll(dir, 0o777))
		must(0, os.WriteFile(filepath.Join(dir, name+".png"), must(chromedp.Run(tab, chromedp.FullScreenshot(100))), 0o666))
	}
}
