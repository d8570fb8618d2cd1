package input

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"
)

var (
	sections = []string{"articles", "products", "static/img", "api/v2/items", "users", "search"}
	statuses = []string{"200", "200", "200", "200", "200", "200", "200", "206", "301", "304", "404", "500"}
	referers = []string{"-", "https://www.example.com/", "https://search.example.org/?q=hibana"}
	agents   = []string{
		"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Safari/537.36",
		"Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148",
		"Mozilla/5.0 (compatible; ExampleBot/2.1)",
	}
)

// AccessLog writes a log in the combined format, with 300,000 clients and 100,000 pages drawn by
// Zipf's law.
func AccessLog(dir string, lines int64) error {
	clients, pages := zipf(300_000), zipf(100_000)
	start := time.Date(2025, time.March, 1, 0, 0, 0, 0, time.UTC)
	return writeLines(dir, "access.log", lines, func(b []byte, i int64, r *rand.Rand) []byte {
		ip, page := scramble(clients(r)), pages(r)
		b = fmt.Appendf(b, "%d.%d.%d.%d - - [", byte(ip>>24), byte(ip>>16), byte(ip>>8), byte(ip))
		b = start.Add(time.Duration(i)*20*time.Millisecond).AppendFormat(b, "02/Jan/2006:15:04:05 -0700")
		status, size := pick(r, statuses), "-"
		if status != "304" {
			size = strconv.Itoa(100 + r.IntN(1<<(8+r.IntN(12))))
		}
		return fmt.Appendf(b, `] "GET /%s/%x.html HTTP/1.1" %s %s "%s" "%s"`,
			sections[page%int64(len(sections))], scramble(page), status, size, pick(r, referers), pick(r, agents))
	})
}

// URLs writes found.txt, of n URLs with some repeats, and seen.txt, of half as many distinct
// ones. About half of the first file's lines are in the second.
func URLs(dir string, n int64) error {
	url := func(b []byte, id int64) []byte {
		x := scramble(id)
		return fmt.Appendf(b, "https://site%d.example.com/%s/%x", x%5000, sections[x>>16%uint32(len(sections))], x)
	}
	return errors.Join(
		writeLines(dir, "found.txt", n, func(b []byte, _ int64, r *rand.Rand) []byte { return url(b, r.Int64N(n)) }),
		writeLines(dir, "seen.txt", n/2, func(b []byte, i int64, _ *rand.Rand) []byte { return url(b, 2*i) }),
	)
}

// Edges writes "from,to" lines on a tenth as many nodes. Half of the links go to popular nodes.
func Edges(dir string, edges int64) error {
	nodes := max(1, edges/10)
	popular := zipf(nodes)
	return writeLines(dir, "edges.csv", edges, func(b []byte, i int64, r *rand.Rand) []byte {
		to := r.Int64N(nodes)
		if i%2 == 0 {
			to = int64(scramble(popular(r))) % nodes
		}
		return fmt.Appendf(b, "%d,%d", r.Int64N(nodes), to)
	})
}
