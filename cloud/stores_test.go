//go:build cloud

package cloud

// These tests run on every store.

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/rdd"
)

func TestLargeFileInRanges(t *testing.T) {
	onStores(t, func(t *testing.T, s testStore) {
		sc, ctx := s.open(), t.Context()
		lines := sc.Range(0, 200_000, rdd.Partitions(1)).Map(padded) // several parts of an upload
		succeeds(t, lines.SaveAsTextFile(ctx, s.url("large")))
		in := sc.TextFile(strings.Replace(s.url("large"), "s3:", "s3a:", 1), rdd.Partitions(7))
		same(t, must(in.NumPartitions(ctx)), 7)
		same(t, must(in.Collect(ctx)), must(lines.Collect(ctx)))
	}, "s3", "gs", "azblob")
}

func TestFormatsAndOddNamesOnACluster(t *testing.T) {
	type row struct {
		N    int64
		Text string
	}
	onEveryStore(t, func(t *testing.T, s testStore) {
		sc, ctx := s.open("spark.master=local-cluster[2,1,512]"), t.Context()
		rows := sc.Range(0, 5000).Map(func(i int64) row { return row{i, "a,\n" + padded(i)} })
		want, dir := must(rows.Collect(ctx)), s.url("odd é+%20#/")
		succeeds(t, rows.SaveAsParquet(ctx, dir+"parquet"))
		same(t, must(sc.Parquet[row](dir+"parquet").Collect(ctx)), want)
		succeeds(t, rows.SaveAsCSV(ctx, dir+"csv"))
		same(t, must(sc.CSV[row](dir+"c*/part-*", rdd.Partitions(5)).Collect(ctx)), want)
		succeeds(t, rows.SaveAsJSONLines(ctx, dir+"json", rdd.Compression("gzip"), rdd.SplitBy(func(r row) string { return fmt.Sprint("k=", r.N/2000, "/") })))
		same(t, must(sc.JSONLines[row](dir+"json", rdd.Recursive()).Collect(ctx)), want)

		succeeds(t, sc.SetCheckpointDir(s.url("checkpoints")))
		same(t, must(rows.Checkpoint().Count(ctx)), 5000)
		same(t, must(rows.Collect(ctx)), want)
	})
}

func TestNamesAreThoseOfOtherPrograms(t *testing.T) {
	onEveryStore(t, func(t *testing.T, s testStore) {
		for i, folder := range []string{"h=10%3A00", "h=11", `h=a#b?c"d`, "h=x__y"} {
			s.put("theirs/"+folder+"/part-0", fmt.Sprint(i))
		}
		same(t, s.lines("theirs", rdd.Recursive()), []string{"0", "1", "2", "3"})
		same(t, s.lines("theirs/h=10%3A00"), []string{"0"})
		same(t, s.lines("theirs/h=10%*/part-0"), []string{"0"})

		byValue := rdd.SplitBy(func(s string) string { return s })
		succeeds(t, s.open().Parallelize([]string{"h=10:00"}, rdd.Partitions(1)).SaveAsTextFile(t.Context(), s.url("ours"), byValue))
		same(t, s.objects("ours"), map[string]string{"_SUCCESS": "", "h=10%3A00/part-00000": "h=10:00\n"})
	})
}

func TestContentEncodingDoesNotCutAFileShort(t *testing.T) {
	var want []string
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	for i := range 1000 {
		want = append(want, fmt.Sprint("line ", i))
		fmt.Fprintln(w, want[i])
	}
	succeeds(t, w.Close())
	onStores(t, func(t *testing.T, s testStore) {
		for _, name := range []string{"access.log", "access.log.gz"} {
			s.put(name, packed.String(), "gzip")
			got := s.lines(name)
			same(t, len(got), len(want))
			same(t, got, want)
		}
	}, "s3", "gs", "azblob")
}

func TestListingPastOnePage(t *testing.T) {
	onStores(t, func(t *testing.T, s testStore) {
		var want []string
		var uploads errgroup.Group
		uploads.SetLimit(8)
		for i := range 1010 {
			name := fmt.Sprintf("%04d", i)
			want = append(want, s.url("many/"+name))
			uploads.Go(func() error { s.put("many/"+name, "x"); return nil })
		}
		succeeds(t, uploads.Wait())
		var got []string
		for _, f := range must(s.stores.List(t.Context(), s.url("many"), false)) {
			got = append(got, f.Path.String())
		}
		same(t, got, want)
		succeeds(t, s.Remove(t.Context(), s.dir.Join("many").Name))
		same(t, s.objects("many"), map[string]string{})
	}, "s3", "gs", "azblob")
}

func TestAGlobListsOnlyWhatItCanMatch(t *testing.T) {
	onStores(t, func(t *testing.T, s testStore) {
		for _, name := range []string{"2025-12/a", "2026-01/a", "2026-02", "2026.txt"} {
			s.put("logs/"+name, name)
		}
		same(t, s.lines("logs/2026-*"), []string{"2026-01/a", "2026-02"})
		for _, r := range s.seen() {
			if r.URL.Query().Get("prefix") == s.key("logs/") {
				t.Errorf("the whole folder was listed: %s", r.URL)
			}
		}
		same(t, errors.Is(errorOf(s.stores.List(t.Context(), s.url("logs/2027-*"), false)), fs.ErrNotExist), true)
	}, "s3", "gs", "azblob")
}

func TestCommitExposesNoFailedAttempt(t *testing.T) {
	onEveryStore(t, func(t *testing.T, s testStore) {
		sc, ctx, out := s.open("spark.master=local[2,2]"), t.Context(), s.url("out")
		failing := sc.Range(0, 100).Map(func(i int64) int64 { return 1 / (i - 99) })
		failsWith(t, failing.SaveAsTextFile(ctx, out), "divide by zero")
		same(t, s.objects("out"), map[string]string{})
		same(t, errors.Is(errorOf(sc.TextFile(out).Count(ctx)), fs.ErrNotExist), true)

		succeeds(t, sc.Range(0, 3, rdd.Partitions(3)).SaveAsTextFile(ctx, out))
		before := map[string]string{"_SUCCESS": "", "part-00000": "0\n", "part-00001": "1\n", "part-00002": "2\n"}
		failsWith(t, failing.SaveAsTextFile(ctx, out), "already exists")
		failsWith(t, failing.SaveAsTextFile(ctx, out, rdd.Overwrite()), "divide by zero")
		same(t, s.objects("out"), before)

		retried := sc.TextFile(out).Coalesce(1).Process(func(task *rdd.Task, s string, emit func(string)) error {
			if emit(fmt.Sprint(s, ":", task.Attempt())); task.Attempt() == 0 {
				return errors.New("the first attempt fails")
			}
			return nil
		})
		succeeds(t, retried.SaveAsTextFile(ctx, out, rdd.Overwrite()))
		same(t, s.objects("out"), map[string]string{"_SUCCESS": "", "part-00000": "0:1\n1:1\n2:1\n"})
	})
}

func TestOverwriteSplits(t *testing.T) {
	onEveryStore(t, func(t *testing.T, s testStore) {
		sc, ctx := s.open(), t.Context()
		byInitial := rdd.SplitBy(func(s string) string { return s[:1] })
		succeeds(t, sc.Parallelize([]string{"a1", "b1", "b2", "c1"}).SaveAsTextFile(ctx, s.url("out"), byInitial))
		succeeds(t, sc.Parallelize([]string{"b3", "d1"}).SaveAsTextFile(ctx, s.url("out"), byInitial, rdd.OverwriteSplits()))
		same(t, s.lines("out", rdd.Recursive()), []string{"a1", "b3", "c1", "d1"})
	})
}

func TestAppendAndReplaceWhere(t *testing.T) {
	type cell struct{ Row, Column, Value string }
	onEveryStore(t, func(t *testing.T, s testStore) {
		sc := s.open()
		save := func(mode rdd.Option, cells ...cell) error {
			return sc.Parallelize(cells).SaveAsCSV(t.Context(), s.url("table"), mode, rdd.PartitionColumns("row", "column"), rdd.Header(false))
		}
		succeeds(t, save(rdd.Append(), cell{"1", "a/b", "old"}, cell{"1", "c", "kept"}, cell{"2", "a/b", "gone"}))
		succeeds(t, save(rdd.ReplaceWhere("column", "=", "a/b"), cell{"1", "a/b", "new"}))
		succeeds(t, save(rdd.Append(), cell{"1", "a/b", "added"}))
		if err := save(rdd.ReplaceWhere("row", "=", "2"), cell{"1", "c", "stray"}); err == nil {
			t.Error("a record outside the folders was saved")
		}
		same(t, s.lines("table", rdd.Recursive()), []string{"new", "added", "kept"})

		succeeds(t, sc.Range(0, 1).SaveAsTextFile(t.Context(), s.url("table"), rdd.Overwrite()))
		var left []string
		for _, entry := range must(s.List(t.Context(), s.dir.Join("table").Name)) {
			left = append(left, entry.Name)
		}
		if s.dir.Scheme != "s3" { // SeaweedFS lists emptied folders for a while
			same(t, left, []string{"_SUCCESS", "part-00000", "part-00001"})
		}
	})
}

func TestMissingPathsAndBuckets(t *testing.T) {
	onEveryStore(t, func(t *testing.T, s testStore) {
		sc, ctx := s.open(), t.Context()
		same(t, errors.Is(errorOf(sc.TextFile(s.url("missing")).Count(ctx)), fs.ErrNotExist), true)
		absent := strings.Replace(s.url("key"), "://data", "://absent", 1)
		failsWith(t, errorOf(sc.TextFile(absent).Count(ctx)), "the bucket "+s.dir.Scheme+"://absent", "does not exist")
		failsWith(t, sc.Range(0, 1).SaveAsTextFile(ctx, absent), "the bucket "+s.dir.Scheme+"://absent", "does not exist")
		failsWith(t, errorOf(sc.TextFile(s.dir.Scheme+":///key").Count(ctx)), "names no bucket")
	})
}

func TestReplacedObjectIsNotRead(t *testing.T) {
	onEveryStore(t, func(t *testing.T, s testStore) {
		ctx, object := t.Context(), s.dir.Join("object")
		for _, replacement := range []string{"new content", "new and longer content", "new"} {
			succeeds(t, s.write(ctx, object.Name, []byte("old content")))
			files := must(s.stores.List(ctx, object.String()+","+s.dir.String(), false))
			same(t, len(files), 2)
			for _, f := range files {
				same(t, string(must(s.stores.ReadBytes(ctx, f))), "old content")
			}
			opened := must(s.stores.OpenInput(ctx, files[0], 0))
			must(opened.ReadAt(make([]byte, 3), 0))

			succeeds(t, s.write(ctx, object.Name, []byte(replacement)))
			for _, err := range []error{
				errorOf(s.stores.ReadBytes(ctx, files[0])), errorOf(s.stores.ReadBytes(ctx, files[1])), errorOf(opened.ReadAt(make([]byte, 3), 8)),
			} {
				failsWith(t, err, object.String())
				same(t, task.IsPermanent(err), true)
			}
			succeeds(t, opened.Close())
		}
	})
}
