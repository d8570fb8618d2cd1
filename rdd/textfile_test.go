package rdd_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hibana-go/hibana/rdd"
)

// folderOf makes a folder from names and contents in turn.
func folderOf(t testing.TB, namesAndContents ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(namesAndContents); i += 2 {
		name := filepath.Join(dir, namesAndContents[i])
		succeeds(t, os.MkdirAll(filepath.Dir(name), 0o777))
		succeeds(t, os.WriteFile(name, []byte(namesAndContents[i+1]), 0o666))
	}
	return dir
}

// contentsOf returns every file below dir, hidden ones too, and every empty folder under its name and a slash.
func contentsOf(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	succeeds(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if path := filepath.Join(dir, name); err == nil && !e.IsDir() {
			files[name] = string(must(os.ReadFile(path)))
		} else if err == nil && name != "." && len(must(os.ReadDir(path))) == 0 {
			files[name+"/"] = ""
		}
		return err
	}))
	return files
}

func succeeds(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	must(w.Write([]byte(text)))
	must(0, w.Close())
	return b.String()
}

func decimal(i int64) string { return strconv.FormatInt(i, 10) }

func TestTextFileGivesEveryLineOnce(t *testing.T) {
	sc, ctx := open(t), t.Context()
	dir := folderOf(t, "a", "\ufeffone\r\ntwo\rthree\n\nfour", "b.gz", gzipped("five\n")+gzipped("six\n"), "c", "", "_SUCCESS", "no", ".a.crc", "no")
	for partitions := 1; partitions < 100; partitions += 7 {
		same(t, must(sc.TextFile(dir, rdd.Partitions(partitions)).Collect(ctx)), []string{"one", "two", "three", "", "four", "five", "six"})
	}
	a := filepath.Join(dir, "a")
	same(t, must(sc.Lines(a, rdd.Partitions(5)).Take(ctx, 2)), []rdd.Line{{Path: a, Offset: 3, Text: "one"}, {Path: a, Offset: 8, Text: "two"}})
	same(t, must(sc.TextFile(dir+"/*.gz,"+a).Take(ctx, 3)), []string{"five", "six", "one"})
	same(t, must(sc.TextFile(a).NumPartitions(ctx)), 2)
	same(t, must(sc.TextFile(t.TempDir()).NumPartitions(ctx)), 0)
}

func TestFileSourcesNameWhatIsWrong(t *testing.T) {
	sc, ctx := open(t, "hibana.files.maxLineLength=1k"), t.Context()
	whole := gzipped("kept\n")
	dir := folderOf(t, "nested/day/a", "deep\n", "cut.gz", whole+whole[:12], "junk.gz", "junk", "long", "a\n"+strings.Repeat("x", 2000), "words", "1\n2\nthree\n")

	err := errorOf(sc.TextFile(dir + "/missing").Count(ctx))
	failsWith(t, err, "TextFile at ", "textfile_test.go:", "missing")
	same(t, errors.Is(err, fs.ErrNotExist), true)
	failsWith(t, errorOf(sc.TextFile(dir, rdd.Overwrite()).Count(ctx)), "Overwrite does not apply")
	failsWith(t, errorOf(sc.TextFile("s3://bucket/key").Count(ctx)), `import _ "github.com/hibana-go/hibana/cloud"`)
	failsWith(t, errorOf(sc.TextFile(dir+"/long").Count(ctx)), "long", "offset 2", "maxLineLength")

	failsWith(t, errorOf(sc.TextFile(dir+"/nested").Count(ctx)), "Recursive")
	same(t, must(sc.TextFile(dir+"/nested", rdd.Recursive()).Collect(ctx)), []string{"deep"})

	failsWith(t, errorOf(sc.TextFile(dir+"/cut.gz").Count(ctx)), "cut.gz is damaged")
	same(t, must(sc.TextFile(dir+"/*.gz", rdd.SkipCorruptFiles()).Collect(ctx)), []string{"kept"})

	parse := func(s string) (int64, error) { return strconv.ParseInt(s, 10, 64) }
	failsWith(t, errorOf(sc.TextFile(dir+"/words", rdd.Partitions(1)).TryMap(parse).Count(ctx)), "words, line 3", "three")
	failsWith(t, errorOf(sc.TextFile(dir+"/words", rdd.Partitions(5)).Map(func(s string) int64 { return must(parse(s)) }).Count(ctx)), "words, line at offset 4", "panic")
}

func TestSaveAsTextFile(t *testing.T) {
	sc, ctx, dir := open(t), t.Context(), t.TempDir()
	succeeds(t, modulo(sc, 2, 1, 3).SaveAsTextFile(ctx, dir+"/pairs"))
	same(t, contentsOf(t, dir), map[string]string{"pairs/part-00000": "", "pairs/part-00001": "0\t0\n", "pairs/part-00002": "0\t1\n", "pairs/_SUCCESS": ""})

	mixed := []any{"a b", []byte("\xff"), pair("k", []byte("v")), pair(pair(1, 2.5), time.Second), nil, uint8(7), []int{1, 2}, errors.New("no")}
	succeeds(t, sc.Range(0, 8, rdd.Partitions(1)).Map(func(i int64) any { return mixed[i] }).SaveAsTextFile(ctx, dir+"/mixed"))
	same(t, contentsOf(t, dir+"/mixed")["part-00000"], "a b\n\xff\nk\tv\n1\t2.5\t1s\n<nil>\n7\n[1 2]\nno\n")

	numbers := sc.Range(0, 40_000).Map(decimal)
	for codec, suffix := range map[string]string{"gzip": ".gz", "zstd": ".zst", "deflate": ".deflate", "none": ""} {
		out := filepath.Join(dir, codec)
		succeeds(t, numbers.SaveAsTextFile(ctx, out, rdd.Compression(codec)))
		same(t, must(sc.TextFile(out+"/part-0000?"+suffix).Collect(ctx)), must(numbers.Collect(ctx)))
	}
	failsWith(t, numbers.SaveAsTextFile(ctx, dir+"/lzo", rdd.Compression("lzo")), "SaveAsTextFile at ", `"lzo"`)
	failsWith(t, numbers.SaveAsTextFile(ctx, dir+"/lzo", rdd.Recursive()), "Recursive does not apply")
}

func TestSaveChangesAllOrNothing(t *testing.T) {
	sc, ctx := open(t, "spark.master=local[2,2]"), t.Context()
	dir := folderOf(t, "out/old", "a\nb\n")
	out, before := filepath.Join(dir, "out"), contentsOf(t, dir)
	err := sc.Range(0, 1).SaveAsTextFile(ctx, out)
	failsWith(t, err, "already exists", "Overwrite")
	same(t, errors.Is(err, fs.ErrExist), true)

	failing := sc.Range(0, 100).Map(func(i int64) string { return fmt.Sprint(1 / (i - 99)) })
	failsWith(t, failing.SaveAsTextFile(ctx, out, rdd.Overwrite()), "divide by zero")
	failsWith(t, failing.SaveAsTextFile(ctx, dir+"/new"), "divide by zero")
	cancellable, cancel := context.WithCancel(ctx)
	defer cancel()
	endless := sc.Range(0, 1<<62).Map(func(int64) string { cancel(); return "" })
	same(t, errors.Is(endless.SaveAsTextFile(cancellable, out, rdd.Overwrite()), context.Canceled), true)
	same(t, contentsOf(t, dir), before)

	retried := sc.TextFile(out).Process(func(task *rdd.Task, s string, emit func(string)) error {
		if emit(fmt.Sprint(s, task.Attempt())); task.Attempt() == 0 {
			return errors.New("the first attempt fails")
		}
		return nil
	})
	succeeds(t, retried.SaveAsTextFile(ctx, out, rdd.Overwrite()))
	same(t, contentsOf(t, dir), map[string]string{"out/part-00000": "a1\n", "out/part-00001": "b1\n", "out/_SUCCESS": ""})
}
