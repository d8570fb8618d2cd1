package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/internal/conf"
)

func TestList(t *testing.T) {
	root := filepath.Join(t.TempDir(), "logs [old] {1,2}")
	for _, name := range []string{"a/1.log", "a/2.log", "a/3.txt", "a/_SUCCESS", "a/.crc", "a/_tmp/x", "b/1.log", "b/c/2.log",
		"x,y", "[z]", "z", "p/part-99999", "p/part-100000"} {
		writeFile(t, filepath.Join(root, name), "x")
	}
	check(t, os.Mkdir(filepath.Join(root, "empty"), 0o777))
	t.Chdir(root)
	s := newStores(t, nil)
	list := func(paths string, recursive bool) (string, error) {
		files, err := s.List(t.Context(), paths, recursive)
		var names []string
		for _, f := range files {
			names = append(names, filepath.ToSlash(strings.TrimPrefix(f.Path.String(), root)[1:]))
		}
		return strings.Join(names, " "), err
	}
	for paths, want := range map[string]string{
		"a":                     "a/1.log a/2.log a/3.txt",
		"a/":                    "a/1.log a/2.log a/3.txt",
		"empty":                 "",
		"z,a/1.log,z":           "z a/1.log z",
		"*/*.log":               "a/1.log a/2.log b/1.log",
		"?/1.log":               "a/1.log b/1.log",
		"a/[!1].*":              "a/2.log a/3.txt",
		"{b/c,a,no}/2.log":      "a/2.log b/c/2.log",
		"a/{1*,{1,2}.log}":      "a/1.log a/2.log",
		"**/2.log":              "a/2.log b/c/2.log",
		"b/**":                  "b/1.log b/c/2.log",
		"[a]":                   "a/1.log a/2.log a/3.txt",
		"a/_SUCCESS,a/.c*":      "a/_SUCCESS a/.crc",
		"x,y":                   "x,y",
		`x\,y,z`:                "x,y z",
		"[z]":                   "[z]",
		"p":                     "p/part-99999 p/part-100000",
		"file://" + root + "/z": "z",
	} {
		if got, err := list(paths, false); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", paths, got, err, want)
		}
	}
	if got, err := list("b", true); got != "b/1.log b/c/2.log" || err != nil {
		t.Errorf("recursive: got %q, %v", got, err)
	}
	for paths, want := range map[string]string{
		"": "empty", "a,": "path 2", "b": "Recursive", "a/[": "not a valid pattern", "s3://bucket/a": "import _", "ftp://host/a": "unknown file system",
		strings.Repeat("{a,b}", 30): "braces",
	} {
		_, err := list(paths, false)
		wantError(t, err, want)
	}
	for _, paths := range []string{"no", "a,no", "no*", "z/no*"} {
		if _, err := list(paths, false); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "no") {
			t.Errorf("%s: got %v", paths, err)
		}
	}
	check(t, os.Symlink("..", "b/c/loop"))
	_, err := list("b", true)
	wantError(t, err, "circle")
}

type located struct {
	Local
	blocks []Block
}

func (l located) Blocks(context.Context, string) ([]Block, error) { return l.blocks, nil }

func TestSplits(t *testing.T) {
	ends := func(s *Stores, n int, files ...File) (ends []int64) {
		splits, err := s.Splits(t.Context(), files, n, nil)
		check(t, err)
		for _, split := range splits {
			ends = append(ends, split.End)
		}
		return ends
	}
	p := Path{Scheme: localScheme, Name: "/f"}
	s := newStores(t, nil)
	for _, c := range []struct{ got, want []int64 }{
		{ends(s, 2, File{Path: p, Size: 100}), []int64{50, 100}},
		{ends(s, 2, File{Path: p, Size: 10}, File{Path: p}, File{Path: p, Size: 10}), []int64{10, 10}},
		{ends(s, 9, File{Path: p, Size: 3}), []int64{1, 2, 3}},
		{ends(s, 1, File{Path: p, Size: 210, BlockSize: 100}), []int64{100, 210}},
		{ends(s, 1, File{Path: p, Size: 211, BlockSize: 100}), []int64{100, 200, 211}},
		{ends(s, 1, File{Path: p, Size: 64 << 20}), []int64{32 << 20, 64 << 20}},
		{ends(newStores(t, map[string]string{conf.SplitSize.Name: "40"}), 1, File{Path: p, Size: 100}), []int64{40, 80, 100}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("splits end at %v, want %v", c.got, c.want)
		}
	}

	s.Mount(p, located{blocks: []Block{{0, 40, []string{"a", "b"}}, {40, 40, []string{"b", "c"}}, {80, 20, []string{"d"}}}})
	splits, err := s.Splits(t.Context(), []File{{Path: p, Size: 100}}, 2, nil)
	check(t, err)
	if got, want := [][]string{splits[0].Hosts, splits[1].Hosts}, [][]string{{"b", "a", "c"}, {"b", "c", "d"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("hosts are %v, want %v", got, want)
	}
}

func TestBatchesHoldEveryFileOnce(t *testing.T) {
	var files []File
	for i := range 100 {
		files = append(files, File{Path: Path{Scheme: localScheme, Name: "/" + strconv.Itoa(i)}, Size: int64(i % 3)})
	}
	batches, err := newStores(t, nil).Batches(t.Context(), files, 4)
	check(t, err)
	var got []File
	for _, b := range batches {
		got = append(got, b.Files...)
	}
	if len(batches) != 4 || !slices.Equal(got, files) {
		t.Errorf("got %d files in %d batches", len(got), len(batches))
	}
}

func BenchmarkSmallFiles(b *testing.B) {
	dir, s := b.TempDir(), newStores(b, nil)
	for i := range 10_000 {
		writeFile(b, filepath.Join(dir, strconv.Itoa(i)), "a line\n")
	}
	for b.Loop() {
		_, err := readLines(b, s, textSplits(b, s, dir, 2), 0)
		check(b, err)
	}
}
