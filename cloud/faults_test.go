//go:build cloud

package cloud

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/rdd"
)

func TestEveryOperationOutlastsFaults(t *testing.T) {
	onStores(t, func(t *testing.T, s testStore) {
		ctx, from, to := t.Context(), s.dir.Join("from"), s.dir.Join("to")
		for _, size := range []int{0, 10, 2 << 20} { // the last is an upload in parts
			for f, times := range map[fault]int{anyRefusal: maxAttempts - 1, hangUp: 3} {
				s.inject(times, f)
				data := bytes.Repeat([]byte("012345678"), size)
				succeeds(t, s.write(ctx, from.Name, data))
				succeeds(t, s.FS.(storage.ObjectStore).Copy(ctx, from.Name, to.Name))
				succeeds(t, s.Remove(ctx, from.Name))
				files := must(s.stores.List(ctx, s.dir.String(), false))
				same(t, len(files), 1)
				same(t, bytes.Equal(must(s.stores.ReadBytes(ctx, files[0])), data), true)
			}
		}
	}, "s3", "gs", "azblob")
}

func TestSaveOutlastsFaults(t *testing.T) {
	onEveryStore(t, func(t *testing.T, s testStore) {
		sc, ctx := s.open(), t.Context()
		for f, times := range map[fault]int{http.StatusServiceUnavailable: 4, hangUp: 2, loseReply: 1} {
			s.inject(times, f)
			name := fmt.Sprint("out", f)
			succeeds(t, sc.Range(0, 8, rdd.Partitions(8)).SaveAsTextFile(ctx, s.url(name)))
			succeeds(t, sc.Range(5, 8).SaveAsTextFile(ctx, s.url(name), rdd.Overwrite()))
			same(t, s.lines(name), []string{"5", "6", "7"})
			same(t, s.objects(name), map[string]string{"_SUCCESS": "", "part-00000": "5\n", "part-00001": "6\n7\n"})
			same(t, s.count() > 20, true)
		}
	})
}

func TestReadsSurviveDroppedConnections(t *testing.T) {
	onStores(t, func(t *testing.T, s testStore) {
		want := must(s.open().Range(0, 10_000).Map(padded).Collect(t.Context()))
		s.put("lines", strings.Join(want, "\n"))
		s.inject(1000, cutDownloads)
		same(t, s.lines("lines"), want)
		if s.count() < 8 {
			t.Errorf("only %d connections were dropped", s.count())
		}
	}, "s3", "gs", "azblob")
}

func TestRetriesEnd(t *testing.T) {
	onEveryStore(t, func(t *testing.T, s testStore) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		name := s.dir.Join("object").Name
		for status, attempts := range map[fault]int{http.StatusServiceUnavailable: maxAttempts, http.StatusBadRequest: 1} {
			for _, operation := range []func() error{
				func() error { return s.write(ctx, name, []byte("x")) },
				func() error { return errorOf(s.Stat(ctx, name)) },
				func() error { return errorOf(s.List(ctx, name)) },
			} {
				s.inject(1000, status)
				failsWith(t, operation(), name, fmt.Sprint(status))
				same(t, s.count(), attempts)
			}
		}
	})
}

func TestACancelledUploadLeavesNothing(t *testing.T) {
	onStores(t, func(t *testing.T, s testStore) {
		ctx, cancel := context.WithCancel(t.Context())
		w := must(s.Create(ctx, s.dir.Join("out", "large").Name))
		must(w.Write(make([]byte, 41<<20))) // more than the buffers hold, so some parts have been sent
		if s.dir.Scheme == "s3" {
			same(t, unfinishedUploads(s), 1)
		}
		cancel()
		failsWith(t, w.Close(), "cancel")
		same(t, s.objects("out"), map[string]string{})
		if s.dir.Scheme == "s3" {
			same(t, unfinishedUploads(s), 0)
		}
	}, "s3", "gs", "azblob")
}
