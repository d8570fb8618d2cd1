// Sample-log prints a made-up access log: three days of a small shop, with a daily rhythm, crawlers,
// a scanner, an outage of the checkout and a few damaged lines.
// It is the same on every run.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"time"
)

const days = 3

var (
	start  = time.Date(2025, time.March, 10, 0, 0, 0, 0, time.UTC)
	outage = start.Add(38 * time.Hour)
	scan   = start.Add(51 * time.Hour)
)

type page struct {
	path string
	size int
	// seconds is how long it usually takes.
	seconds float64
}

var (
	pages = []page{
		{"/", 18_400, 0.03}, {"/static/app.js", 212_000, 0.002}, {"/static/site.css", 31_500, 0.001}, {"/api/cart", 640, 0.02},
		{"/search?q=green+tea", 12_900, 0.25}, {"/favicon.ico", 1_150, 0.001}, {"/checkout", 9_300, 0.12}, {"/catalog.pdf", 4_800_000, 0.9},
	}
	probes = []string{"/wp-login.php", "/.env", "/admin/", "/.git/config"}
	agents = []string{
		"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
		"Mozilla/5.0 (iPhone; CPU iPhone OS 18_3 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148 Safari/604.1",
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/134.0.0.0 Safari/537.36",
	}
	crawlers = []string{
		"Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
		"Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)",
		"facebookexternalhit/1.1",
	}
	referrers = []string{"https://shop.example/", "-", "https://search.example/", "https://news.example/best-teas"}
	hosts     = []string{"shop.example", "m.shop.example"}
)

func main() {
	lines := flag.Int("lines", 200_000, "how many lines to print")
	flag.Parse()

	random := rand.New(rand.NewPCG(1, 2))
	s := shop{random, rand.NewZipf(random, 1.1, 8, 50_000), rand.NewZipf(random, 1.3, 3, 20_000)}
	out := bufio.NewWriter(os.Stdout)
	for i := range *lines {
		line := s.request(timeAt(float64(i) / float64(*lines)))
		if i%70_000 == 41_234 {
			line = line[:55] // a writer that died in mid-line
		}
		fmt.Fprintln(out, line)
	}
	if err := out.Flush(); err != nil {
		log.Fatal(err)
	}
}

// timeAt is when a share of all requests has come, if their rate is a wave that peaks at noon.
func timeAt(share float64) time.Time {
	day := days * share
	for range 12 {
		day = days*share + 0.1*math.Sin(2*math.Pi*day)
	}
	return start.Add(time.Duration(day * 24 * float64(time.Hour)))
}

type shop struct {
	random         *rand.Rand
	clients, pages *rand.Zipf
}

func (s shop) request(now time.Time) string {
	client, p, status := address(s.clients.Uint64()), s.page(), 200
	agent, referrer := s.pick(agents), s.pick(referrers)
	if s.random.Float64() < 0.08 {
		agent, referrer = s.pick(crawlers), "-"
	}
	during := func(event time.Time) bool { return now.After(event) && now.Before(event.Add(90*time.Minute)) }
	switch chance := s.random.Float64(); {
	case during(scan) && chance < 0.6:
		client, agent, referrer = "203.0.113.66", "curl/8.12.1", "-"
		p, status = page{s.pick(probes), 153, 0.001}, 404
	case during(outage) && p.path == "/checkout" && chance < 0.9:
		p.size, p.seconds, status = 497, 8, 504
	case during(outage) && p.path == "/api/cart" && chance < 0.7:
		p.size, status = 497, 503
	case chance < 0.002 && strings.HasPrefix(p.path, "/search"):
		p.size, status = 579, 500
	case chance < 0.06 && strings.HasPrefix(p.path, "/images"):
		p.size, status = 153, 404
	case chance < 0.04:
		p.size, status = 169, 302
	case chance < 0.17:
		status = 304
	}
	size := "-"
	if status != 304 {
		size = strconv.Itoa(p.size)
	}
	return fmt.Sprintf(`%s %s - - [%s] "GET %s HTTP/1.1" %d %s "%s" "%s" rt=%.3f`, s.pick(hosts), client,
		now.Format("02/Jan/2006:15:04:05 -0700"), p.path, status, size, referrer, agent, p.seconds*math.Exp(0.5*s.random.NormFloat64()))
}

// pick favours the earlier choices.
func (s shop) pick(choices []string) string {
	return choices[min(s.random.IntN(len(choices)), s.random.IntN(len(choices)))]
}

func (s shop) page() page {
	rank := s.pages.Uint64()
	size := int(math.Exp(9.5 + 1.3*s.random.NormFloat64()))
	switch {
	case rank < uint64(len(pages)):
		return pages[rank]
	case rank%2 == 0:
		return page{fmt.Sprintf("/products/%d", 1000+rank), size, 0.06}
	default:
		return page{fmt.Sprintf("/images/%d.webp", 1000+rank), 6 * size, 0.004}
	}
}

// address scatters ranks over ranges that are reserved for tests and documentation.
func address(rank uint64) string {
	scattered := uint16((rank + 1) * 40503)
	if rank%7 == 3 {
		return fmt.Sprintf("2001:db8::%x", scattered)
	}
	return fmt.Sprintf("198.18.%d.%d", scattered>>8, scattered&0xff)
}
