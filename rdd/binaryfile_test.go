package rdd_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/rdd"
)

func TestWholeFiles(t *testing.T) {
	sc, ctx := open(t, "hibana.files.maxLineLength=1k"), t.Context()
	dir := folderOf(t, "a", "\ufeffone\r\ntwo", "b.gz", gzipped("three"), "c", "", "_SUCCESS", "no")
	a, b, c := filepath.Join(dir, "a"), filepath.Join(dir, "b.gz"), filepath.Join(dir, "c")
	for partitions := 1; partitions < 5; partitions++ {
		same(t, must(sc.WholeTextFiles(dir, rdd.Partitions(partitions)).Collect(ctx)), []rdd.Pair[string, string]{pair(a, "one\r\ntwo"), pair(b, "three"), pair(c, "")})
	}
	same(t, must(sc.BinaryFiles(dir).Collect(ctx)), []rdd.Pair[string, []byte]{pair(a, []byte("\ufeffone\r\ntwo")), pair(b, []byte(gzipped("three"))), pair(c, []byte{})})
	same(t, must(sc.WholeTextFiles(dir, rdd.Partitions(1)).Keys().First(ctx)), a)
	same(t, must(sc.BinaryFiles(t.TempDir()).NumPartitions(ctx)), 0)
	failsWith(t, sc.WholeTextFiles(dir).Foreach(ctx, func(_, text string) { _ = text[0] }), "at "+c)

	long := strings.Repeat("x", 1025)
	dir = folderOf(t, "long", long, "long.gz", gzipped(long), "cut.gz", gzipped("lost")[:20], "cut2.gz", gzipped("kept"))
	failsWith(t, errorOf(sc.BinaryFiles(dir+"/long").NumPartitions(ctx)), "long holds over 1KiB", "maxLineLength")
	failsWith(t, errorOf(sc.WholeTextFiles(dir+"/long.gz").Count(ctx)), "long.gz holds over 1KiB")
	failsWith(t, errorOf(sc.WholeTextFiles(dir+"/cut*").Count(ctx)), "cut.gz is damaged")
	same(t, must(sc.WholeTextFiles(dir+"/cut*", rdd.SkipCorruptFiles(), rdd.Partitions(1)).Values().Collect(ctx)), []string{"kept"})
}

func TestBinaryRecords(t *testing.T) {
	sc, ctx := open(t), t.Context()
	data := "\x1f\x8b" + strings.Repeat("0123456", 4)
	dir := folderOf(t, "a", data, "b.gz", gzipped(data), "c", "")
	for _, size := range []int{1, 5, 30} {
		for partitions := 1; partitions < 90; partitions += 11 {
			got := must(sc.BinaryRecords(dir, size, rdd.Partitions(partitions)).Collect(ctx))
			same(t, got, slices.Collect(slices.Chunk([]byte(data+data), size)))
		}
	}
	same(t, must(sc.BinaryRecords(dir, 2).First(ctx)), []byte("\x1f\x8b"))
	for _, name := range []string{"/a", "/b.gz"} {
		failsWith(t, errorOf(sc.BinaryRecords(dir+name, 7).Count(ctx)), name, "2 bytes are left over at offset 28")
		same(t, string(bytes.Join(must(sc.BinaryRecords(dir+name, 7, rdd.SkipCorruptFiles()).Collect(ctx)), nil)), data[:28])
	}
	failsWith(t, errorOf(sc.BinaryRecords(dir, 0).Count(ctx)), "BinaryRecords at ", "not 0")
}

func BenchmarkSmallFiles(b *testing.B) {
	var files []string
	for i := range 10_000 {
		files = append(files, fmt.Sprint(i), strings.Repeat("a line of a small file\n", 40))
	}
	sc, dir := open(b), folderOf(b, files...)
	b.Run("TextFile", func(b *testing.B) {
		for b.Loop() {
			same(b, must(sc.TextFile(dir).Count(b.Context())), 400_000)
		}
	})
	b.Run("WholeTextFiles", func(b *testing.B) {
		for b.Loop() {
			same(b, must(sc.WholeTextFiles(dir).Count(b.Context())), 10_000)
		}
	})
}
