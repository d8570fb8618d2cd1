// Package plain holds each benchmark program as one would write it without an engine: two threads,
// Go maps, everything in memory. It builds no groups or pairs where the answer needs none.
package plain

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/hibana-go/hibana/bench/job"
)

// Programs holds the programs by name.
var Programs = map[string]func(job.Args) (answer string, err error){
	"logs":       logs,
	"wordcount":  wordCount,
	"sort":       sortLines,
	"topk":       topK,
	"join":       join,
	"pagerank":   pageRank,
	"sum":        sumByKey,
	"structkeys": sumByKey,
	"smallfiles": wordCount,
	"reducers":   sumByKey,
	"pointers":   postSizes,
}

const threads = 2

func inParallel(work func(thread int) error) error {
	var group errgroup.Group
	for thread := range threads {
		group.Go(func() error { return work(thread) })
	}
	return group.Wait()
}

// scan calls visit for each line of the files that match pattern in dir. Each thread reads its
// share of every file. A line is valid until visit returns.
func scan(dir, pattern string, visit func(thread int, line []byte)) error {
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	if err != nil {
		return err
	}
	return inParallel(func(thread int) error {
		buffer := make([]byte, 256<<10)
		for _, path := range paths {
			if err := scanShare(path, thread, buffer, visit); err != nil {
				return err
			}
		}
		return nil
	})
}

func scanShare(path string, thread int, buffer []byte, visit func(int, []byte)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	at, end := info.Size()*int64(thread)/threads, info.Size()*int64(thread+1)/threads
	lines := bufio.NewScanner(io.NewSectionReader(file, at, info.Size()))
	lines.Buffer(buffer, len(buffer))
	if thread > 0 && lines.Scan() { // the thread before finishes this line
		at += int64(len(lines.Bytes())) + 1
	}
	for at <= end && lines.Scan() {
		at += int64(len(lines.Bytes())) + 1
		visit(thread, lines.Bytes())
	}
	return lines.Err()
}

// tables holds a map for each thread. Values are pointers because an update then costs one
// look-up and no copy of the key.
type tables[V any] [threads]map[string]*V

func (t *tables[V]) at(thread int, key []byte) *V {
	value := t[thread][string(key)]
	if value == nil {
		if t[thread] == nil {
			t[thread] = map[string]*V{}
		}
		value = new(V)
		t[thread][string(key)] = value
	}
	return value
}

func (t *tables[V]) merged(merge func(into, from *V)) map[string]*V {
	for _, other := range t[1:] {
		for key, value := range other {
			merge(t.at(0, []byte(key)), value)
		}
	}
	return t[0]
}

func add(into, from *int64) { *into += *from }

// topTen lists the largest counts as key=count.
func topTen(counts *tables[int64]) string {
	total := counts.merged(add)
	var top []string
	for key := range total {
		at, _ := slices.BinarySearchFunc(top, key, func(a, b string) int {
			return cmp.Or(cmp.Compare(*total[b], *total[a]), strings.Compare(a, b))
		})
		top = slices.Insert(top, at, key)[:min(10, len(top)+1)]
	}
	for i, key := range top {
		top[i] = fmt.Sprintf("%s=%d", key, *total[key])
	}
	return strings.Join(top, " ")
}

// summary describes one number for each key: how many there are, their sum and the largest.
func summary[V any](byKey map[string]*V, number func(*V) int64) string {
	var sum, most int64
	for _, value := range byKey {
		n := number(value)
		sum, most = sum+n, max(most, n)
	}
	return fmt.Sprint(len(byKey), sum, most)
}

// number reads decimal digits. A dash is 0.
func number(digits []byte) (n int64) {
	for _, c := range digits {
		if c != '-' {
			n = n*10 + int64(c-'0')
		}
	}
	return n
}

func cut(b []byte, separator byte) (before, after []byte) {
	if i := bytes.IndexByte(b, separator); i >= 0 {
		return b[:i], b[i+1:]
	}
	return b, nil
}

// perThread holds a value for each thread, on cache lines of its own.
type perThread[V any] [threads]struct {
	value V
	_     [128]byte
}
