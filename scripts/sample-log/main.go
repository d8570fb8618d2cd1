// Sample-log prints a made-up access log: three days of a small shop, with a daily rhythm, a
// scanner, an outage and a few damaged lines. It is the same on every run.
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
}

var (
	pages = []page{
		{"/", 18_400}, {"/static/app.js", 212_000}, {"/static/site.css", 31_500}, {"/api/cart", 640},
		{"/search?q=green+tea", 12_900}, {"/favicon.ico", 1_150}, {"/checkout", 9_300}, {"/catalog.pdf", 4_800_000},
	}
	probes = []string{"/wp-login.php", "/.env", "/admin/", "/.git/config"}
	agents = []string{
		"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
		"Mozilla/5.0 (iPhone; CPU iPhone OS 18_3 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148 Safari/604.1",
		"curl/8.12.1",
	}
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
	during := func(event time.Time) bool { return now.After(event) && now.Before(event.Add(90*time.Minute)) }
	switch chance := s.random.Float64(); {
	case during(scan) && chance < 0.6:
		client, p, status = "203.0.113.66", page{probes[s.random.IntN(len(probes))], 153}, 404
	case during(outage) && chance < 0.45:
		p.size, status = 497, 503
	case chance < 0.001:
		p.size, status = 579, 500
	case chance < 0.02:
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
	return fmt.Sprintf(`%s - - [%s] "GET %s HTTP/1.1" %d %s "https://shop.example/" "%s"`,
		client, now.Format("02/Jan/2006:15:04:05 -0700"), p.path, status, size, agents[s.random.IntN(len(agents))])
}

func (s shop) page() page {
	rank := s.pages.Uint64()
	size := int(math.Exp(9.5 + 1.3*s.random.NormFloat64()))
	switch {
	case rank < uint64(len(pages)):
		return pages[rank]
	case rank%2 == 0:
		return page{fmt.Sprintf("/products/%d", 1000+rank), size}
	default:
		return page{fmt.Sprintf("/images/%d.webp", 1000+rank), 6 * size}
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
