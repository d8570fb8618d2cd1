//go:build spark

package interop

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/internal/testing/peer"
	"github.com/hibana-go/hibana/rdd"
)

// These make the records that HadoopFiles.scala does.

func hadoopText(i int64) string {
	repeats := int(i % 300)
	if i == 1234 {
		repeats = 200_000
	}
	return fmt.Sprintf("é %d %s", i, strings.Repeat("xyz", repeats))
}

func textPair(i int64) rdd.Pair[int64, string] {
	return rdd.Pair[int64, string]{Key: i << 33, Value: hadoopText(i)}
}

func bytesPair(i int64) rdd.Pair[int32, []byte] {
	return rdd.Pair[int32, []byte]{Key: int32(-i), Value: bytes.Repeat([]byte{byte(i)}, int(i%3))}
}

func nullPair(i int64) rdd.Pair[struct{}, float64] {
	return rdd.Pair[struct{}, float64]{Value: float64(i) / 8}
}

// Hadoop's zstd needs a native library that Spark does not ship, and Hadoop has no xz.
func TestSparkSharesHadoopFiles(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	sc, err := rdd.New(ctx, rdd.Config{Master: "local[2]"})
	check(t, err)
	defer sc.Close()
	ids := sc.Range(0, rows, rdd.Partitions(1)).Union(sc.Range(0, 0, rdd.Partitions(1)))

	var saved []string
	ours := func(name string) string {
		saved = append(saved, name+" true")
		return dir + "/ours/" + name
	}
	for _, codec := range []string{"snappy", "lz4"} {
		check(t, ids.Map(hadoopText).SaveAsTextFile(ctx, ours("text-"+codec), rdd.Compression(codec)))
	}
	layouts := []string{"none-block"}
	for _, codec := range []string{"deflate", "gzip", "snappy", "lz4"} {
		layouts = append(layouts, codec+"-block", codec+"-record")
	}
	for _, name := range layouts {
		codec, layout, _ := strings.Cut(name, "-")
		options := []rdd.Option{rdd.Compression(codec)}
		if layout == "record" {
			options = append(options, rdd.CompressEachRecord())
		}
		check(t, ids.Map(textPair).SaveAsSequenceFile(ctx, ours(name), options...))
	}
	check(t, ids.Map(bytesPair).SaveAsSequenceFile(ctx, ours("bytes")))
	check(t, ids.Map(nullPair).SaveAsSequenceFile(ctx, ours("null"), rdd.Compression("snappy")))

	program, err := peer.CompileScala(ctx, "testdata/HadoopFiles.scala")
	check(t, err)
	output, err := program.Run(ctx, peer.SparkRun{Main: "HadoopFiles", Args: append([]string{dir, fmt.Sprint(rows)}, layouts...), Dir: t.TempDir()})
	check(t, err)
	if got := strings.Split(output, "\n"); !slices.Equal(got, saved) {
		t.Errorf("Spark found %q, want %q", got, saved)
	}

	dir += "/peer/"
	for _, name := range []string{"text-snappy", "text-lz4"} {
		wantTable(t, name, sc.TextFile(dir+name), hadoopText)
	}
	for _, name := range layouts {
		wantTable(t, name, sc.SequenceFile[int64, string](dir+name, rdd.Partitions(9)).Pairs(), textPair)
	}
	wantTable(t, "bytes", sc.SequenceFile[int32, []byte](dir+"bytes").Pairs(), bytesPair)
	for _, name := range []string{"null", "bzip2"} { // only Spark writes the second
		wantTable(t, name, sc.SequenceFile[struct{}, float64](dir+name).Pairs(), nullPair)
	}
}
