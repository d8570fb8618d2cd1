package plain

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/hibana-go/hibana/bench/job"
)

func logs(args job.Args) (string, error) {
	type sizeStats struct{ count, sum, least, most int64 }
	var sizes perThread[sizeStats]
	for thread := range sizes {
		sizes[thread].value.least = math.MaxInt64
	}
	var statuses, clients, endpoints tables[int64]
	err := scan(args.Input, "*", func(thread int, line []byte) {
		client, rest := cut(line, ' ')
		_, rest = cut(rest, '"')
		_, rest = cut(rest, ' ')
		endpoint, rest := cut(rest, ' ')
		_, rest = cut(rest, ' ')
		status, rest := cut(rest, ' ')
		digits, _ := cut(rest, ' ')
		s, size := &sizes[thread].value, number(digits)
		*s = sizeStats{s.count + 1, s.sum + size, min(s.least, size), max(s.most, size)}
		*statuses.at(thread, status)++
		*clients.at(thread, client)++
		*endpoints.at(thread, endpoint)++
	})
	a, b := sizes[0].value, sizes[1].value
	return fmt.Sprintf("%d %d %d %d; %s; %s; %s", a.count+b.count, a.sum+b.sum, min(a.least, b.least), max(a.most, b.most),
		topTen(&statuses), topTen(&clients), topTen(&endpoints)), err
}

func wordCount(args job.Args) (string, error) {
	var counts tables[int64]
	err := scan(args.Input, "*", func(thread int, line []byte) {
		for len(line) > 0 {
			var word []byte
			word, line = cut(line, ' ')
			*counts.at(thread, word)++
		}
	})
	return topTen(&counts), err
}

// sortLines gives each thread the lines on one side of a sampled median.
func sortLines(args job.Args) (string, error) {
	const lineSize, keySize = 100, 10
	data, err := os.ReadFile(filepath.Join(args.Input, "lines.tsv"))
	if err != nil {
		return "", err
	}
	var sample []uint64
	for at := 0; at < min(len(data), 1000*lineSize); at += lineSize {
		sample = append(sample, binary.BigEndian.Uint64(data[at:]))
	}
	slices.Sort(sample)
	median := sample[len(sample)/2]
	if err := os.Mkdir(args.Output, 0o755); err != nil {
		return "", err
	}
	return "", inParallel(func(thread int) error {
		type entry struct {
			prefix uint64
			at     int
		}
		entries := make([]entry, 0, len(data)/lineSize*6/10)
		for at := 0; at < len(data); at += lineSize {
			if prefix := binary.BigEndian.Uint64(data[at:]); (prefix < median) == (thread == 0) {
				entries = append(entries, entry{prefix, at})
			}
		}
		slices.SortFunc(entries, func(a, b entry) int {
			if a.prefix != b.prefix {
				return cmp.Compare(a.prefix, b.prefix)
			}
			return bytes.Compare(data[a.at:][:keySize], data[b.at:][:keySize])
		})
		file, err := os.Create(filepath.Join(args.Output, fmt.Sprintf("part-%05d", thread)))
		if err != nil {
			return err
		}
		w := bufio.NewWriterSize(file, 1<<20)
		for _, e := range entries {
			_, _ = w.Write(data[e.at:][:lineSize]) // Flush reports an error
		}
		return errors.Join(w.Flush(), file.Close())
	})
}

// podium holds the three best scores, best first.
type podium [3]int64

func (p *podium) offer(score int64) {
	for i := range p {
		if score > p[i] {
			p[i], score = score, p[i]
		}
	}
}

func topK(args job.Args) (string, error) {
	var best tables[podium]
	err := scan(args.Input, "*", func(thread int, line []byte) {
		player, score := cut(line, ',')
		best.at(thread, player).offer(number(score))
	})
	all := best.merged(func(into, from *podium) {
		for _, score := range from {
			into.offer(score)
		}
	})
	return summary(all, func(p *podium) int64 { return p[0] + p[1] + p[2] }), err
}

func join(args job.Args) (string, error) {
	// A URL's last byte says which thread's set holds it.
	var urls perThread[[threads][]string]
	err := scan(args.Input, "seen.txt", func(thread int, url []byte) {
		share := &urls[thread].value[url[len(url)-1]%threads]
		*share = append(*share, string(url))
	})
	if err != nil {
		return "", err
	}
	var seen [threads]map[string]struct{}
	_ = inParallel(func(thread int) error {
		share := slices.Concat(urls[0].value[thread], urls[1].value[thread])
		seen[thread] = make(map[string]struct{}, len(share))
		for _, url := range share {
			seen[thread][url] = struct{}{}
		}
		return nil
	})
	var unmatched perThread[int64]
	err = scan(args.Input, "found.txt", func(thread int, url []byte) {
		if _, ok := seen[url[len(url)-1]%threads][string(url)]; !ok {
			unmatched[thread].value++
		}
	})
	return fmt.Sprint(unmatched[0].value + unmatched[1].value), err
}

// pageRank indexes arrays by node. As in the engines' joins, a node that receives nothing in a
// round has no rank, which is 0 here.
func pageRank(args job.Args) (string, error) {
	type edge struct{ from, to int32 }
	var edges perThread[[]edge]
	err := scan(args.Input, "*", func(thread int, line []byte) {
		from, to := cut(line, ',')
		edges[thread].value = append(edges[thread].value, edge{int32(number(from)), int32(number(to))})
	})
	nodes := max(1, args.Size/10)
	degree, rank := make([]float64, nodes), make([]float64, nodes)
	for thread := range edges {
		for _, e := range edges[thread].value {
			degree[e.from]++
			rank[e.from] = 1
		}
	}
	share := make([]float64, nodes)
	for range 10 {
		for node := range share {
			share[node] = rank[node] / degree[node]
		}
		var received [threads][]float64
		_ = inParallel(func(thread int) error {
			sums := make([]float64, nodes)
			for _, e := range edges[thread].value {
				sums[e.to] += share[e.from]
			}
			received[thread] = sums
			return nil
		})
		for node := range rank {
			if rank[node] = received[0][node] + received[1][node]; rank[node] > 0 {
				rank[node] = 0.15 + 0.85*rank[node]
			}
		}
	}
	ranked, sum := 0, 0.0
	for _, r := range rank {
		if r > 0 {
			ranked, sum = ranked+1, sum+r
		}
	}
	return fmt.Sprintf("%d %.2f %.4f", ranked, sum, slices.Max(rank)), err
}

// sumByKey takes all before a line's last comma as its key.
func sumByKey(args job.Args) (string, error) {
	var sums tables[int64]
	err := scan(args.Input, "*", func(thread int, line []byte) {
		comma := bytes.LastIndexByte(line, ',')
		*sums.at(thread, line[:comma]) += number(line[comma+1:])
	})
	return summary(sums.merged(add), func(sum *int64) int64 { return *sum }), err
}

// postSizes adds up the text of each player's posts.
func postSizes(args job.Args) (string, error) {
	var sizes tables[int64]
	err := scan(args.Input, "*", func(thread int, line []byte) {
		player, rest := cut(line, ',')
		title, rest := cut(rest, ',')
		tags, quoted := cut(rest, ',')
		*sizes.at(thread, player) += int64(len(title) + len(tags) - bytes.Count(tags, []byte(" ")) + len(quoted))
	})
	return summary(sizes.merged(add), func(size *int64) int64 { return *size }), err
}
