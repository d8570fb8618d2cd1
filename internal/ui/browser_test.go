//go:build ui

package ui_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// browser is a tab of Chromium. A script's exception, and anything that a page logs or fails to load, fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(os.Getenv("CHROMIUM")), chromedp.WindowSize(1280, 800),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.StartTimeout(time.Minute))
	ctx, stopWaiting := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, stopProcess := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var watching sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		stopProcess()
		stopWaiting()
		watching.Wait()
	})
	b := browser{t, ctx}
	b.do()
	messages := chromedp.Console(ctx)
	watching.Go(func() {
		for m, err := range messages {
			if err == nil && !expectedOnConsole(m.Text+" "+m.URL) {
				t.Errorf("the console has %+v, from %s", m, m.URL)
			}
		}
	})
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b browser) eval[T any](script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	if err != nil {
		b.t.Fatalf("%s: %v", script, err)
	}
	return value
}

func (b browser) visit(address string) {
	b.t.Helper()
	b.do(chromedp.Navigate(address))
}

// click takes the first link with that text.
func (b browser) click(label string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.JSPath(fmt.Sprintf(`[...document.links].find(a => a.textContent.startsWith(%q))`, label))))
}

// await waits for a script to be true, across page loads.
func (b browser) await(script string) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if ok, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && Boolean(`+script+")")); ok {
			return
		}
	}
	b.t.Fatalf("never true: %s\n%s", script, b.eval[string]("document.body.innerText"))
}

func (b browser) awaitText(text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.body.innerText.includes(%q)", text))
}

// expect fails the test unless a script is true now.
func (b browser) expect(script string) {
	b.t.Helper()
	if !b.eval[bool]("Boolean(" + script + ")") {
		b.t.Errorf("not true: %s\n%s", script, b.eval[string]("document.body.innerText"))
	}
}

// layoutFaults lists what reaches past the window's edge, and the timeline's labels that overprint or are cut off.
const layoutFaults = `{
	const box = (e) => e.getBoundingClientRect();
	const shown = (selector) => [...document.querySelectorAll(selector)].filter((e) => box(e).width > 0);
	const edge = document.documentElement.clientWidth;
	const outside = shown("nav a, .pill, .button, .pager > *, th, td").filter((e) => box(e).right > edge);
	const overprinted = shown(".timeline .tasks text").filter((e, i, all) => box(e).right > (all[i + 1] ? box(all[i + 1]).left : box(e.parentNode).right));
	[...outside, ...overprinted].map((e) => e.textContent).concat(document.documentElement.scrollWidth > edge ? ["the page"] : []);
}`

// review checks the page on a phone and a desktop, in both schemes, and photographs it into the folder $SCREENSHOTS if that is set.
func (b browser) review(name string) {
	b.t.Helper()
	if b.eval[bool](`document.querySelector("main img") !== null || document.title === "ran"`) {
		b.t.Errorf("%s: the user's text became markup", name)
	}
	for _, width := range []int64{360, 1280} {
		b.do(chromedp.EmulateViewport(width, 800))
		if faults := b.eval[[]string](layoutFaults); len(faults) > 0 {
			b.t.Errorf("%s: in a window of %d pixels, these do not fit: %q", name, width, faults)
		}
		for scheme, background := range map[string]string{"light": "rgb(247, 246, 243)", "dark": "rgb(19, 19, 21)"} {
			must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}))
			if got := b.eval[string]("getComputedStyle(document.body).backgroundColor"); got != background {
				b.t.Errorf("%s: the %s background is %s", name, scheme, got)
			}
			if dir := os.Getenv("SCREENSHOTS"); dir != "" {
				must(0, os.MkdirAll(dir, 0o777))
				picture := must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100)))
				must(0, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)), picture, 0o666))
			}
		}
	}
}
