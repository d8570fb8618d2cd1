package bucket

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/blob/driver"
	"gocloud.dev/blob/memblob"
	"gocloud.dev/gcerrors"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/task"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func holding(t *testing.T, objects map[string]string) *FS {
	f := &FS{Bucket: memblob.OpenBucket(nil), URL: "mem://b"}
	t.Cleanup(func() { check(t, f.Close()) })
	for key, content := range objects {
		check(t, f.Bucket.WriteAll(t.Context(), key, []byte(content), nil))
	}
	return f
}

func wantKeys(t *testing.T, f *FS, want ...string) {
	t.Helper()
	var keys []string
	check(t, f.each(t.Context(), "/", "", "", func(o *blob.ListObject) error {
		keys = append(keys, o.Key)
		return nil
	}))
	if !slices.Equal(keys, want) {
		t.Errorf("the bucket holds %q, want %q", keys, want)
	}
}

func TestKeysAsFolders(t *testing.T) {
	ctx := t.Context()
	f := holding(t, map[string]string{"in/": "", "in/a": "1", "in/empty": "", "in/sub": "", "in/sub/b": "2", "in/sub_$folder$": "", "in2": "3", "odd//c": "4"})
	want := []storage.Info{{Name: "a", Size: 1}, {Name: "empty"}, {Name: "sub", Kind: storage.Folder}}
	listed, err := f.List(ctx, "/in")
	check(t, err)
	for i := range min(2, len(listed)) {
		if time.Since(listed[i].Modified) > time.Hour || listed[i].ID == "" {
			t.Errorf("the object %v lacks its time or its ID", listed[i])
		}
		want[i].Modified, want[i].Identity = listed[i].Modified, listed[i].Identity
	}
	if !reflect.DeepEqual(listed, want) {
		t.Errorf("listed %v; want %v", listed, want)
	}
	for _, want := range want {
		if got, err := f.Stat(ctx, "/in/"+want.Name); err != nil || got != want {
			t.Errorf("Stat gave %v, %v; want %v", got, err, want)
		}
	}
	if _, err := f.Stat(ctx, "/i"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Stat of the start of a name gave %v", err)
	}
	if _, err := f.Open(ctx, "/i"); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "mem://b/i") {
		t.Errorf("Open of a missing object gave %v", err)
	}
	if _, err := f.List(ctx, "/odd"); err == nil || !strings.Contains(err.Error(), "mem://b/odd//") {
		t.Errorf("a key that no path names gave %v", err)
	}
	check(t, errors.Join(f.Remove(ctx, "/in"), f.Remove(ctx, "/missing")))
	wantKeys(t, f, "in2", "odd//c")
}

func TestCopyOfAnySize(t *testing.T) {
	for _, limit := range []int64{0, 3} {
		f := holding(t, map[string]string{"a": "content"})
		f.MaxCopy = limit
		check(t, f.Copy(t.Context(), "/a", "/b"))
		if got, err := f.Bucket.ReadAll(t.Context(), "b"); string(got) != "content" {
			t.Errorf("with MaxCopy %d the copy holds %q, %v", limit, got, err)
		}
	}
}

func TestObjectReplacedAfterListing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		f, stores := holding(t, map[string]string{"in/a": "old content"}), storage.New(conf.Values{})
		stores.Mount(storage.Path{Scheme: "mem", Authority: "b"}, f)
		byName, err := stores.List(ctx, "mem://b/in/a", false)
		check(t, err)
		byFolder, err := stores.List(ctx, "mem://b/in", false)
		check(t, err)
		opened, err := stores.OpenInput(ctx, byFolder[0], 0)
		check(t, err)
		defer opened.Close()
		_, err = opened.ReadAt(make([]byte, 3), 0)
		check(t, err)

		wantFailure := func(what string, err error) {
			if !task.IsPermanent(err) || !strings.Contains(err.Error(), "mem://b/in/a") {
				t.Errorf("%s: got %v", what, err)
			}
		}
		for _, content := range []string{"new content", "new and longer content", "deleted"} {
			time.Sleep(time.Second)
			check(t, f.Bucket.WriteAll(ctx, "in/a", []byte(content), nil))
			if content == "deleted" {
				check(t, f.Remove(ctx, "/in/a"))
			}
			for _, file := range slices.Concat(byName, byFolder) {
				_, err := stores.ReadBytes(ctx, file)
				wantFailure(content, err)
			}
			_, err = opened.ReadAt(make([]byte, 3), 3)
			wantFailure(content+", between ranges", err)
		}
	})
}

// flaky serves one object, and ends each response with fail after a few bytes.
type flaky struct {
	driver.Bucket
	content     string
	modified    time.Time
	perResponse int64
	fail        func(context.Context) error
}

func (*flaky) ErrorCode(error) gcerrors.ErrorCode { return gcerrors.Unknown }

func (b *flaky) Attributes(context.Context, string) (*driver.Attributes, error) {
	return &driver.Attributes{Size: int64(len(b.content)), ModTime: b.modified}, nil
}

func (b *flaky) NewRangeReader(ctx context.Context, _ string, offset, length int64, _ *driver.ReaderOptions) (driver.Reader, error) {
	return &response{
		rest: b.content[offset:][:min(length, b.perResponse)], fail: func() error { return b.fail(ctx) },
		attributes: driver.ReaderAttributes{Size: int64(len(b.content)), ModTime: b.modified},
	}, nil
}

type response struct {
	driver.Reader
	rest       string
	fail       func() error
	attributes driver.ReaderAttributes
}

func (r *response) Attributes() *driver.ReaderAttributes { return &r.attributes }
func (*response) Close() error                           { return nil }

func (r *response) Read(p []byte) (int, error) {
	if r.rest == "" {
		return 0, r.fail()
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

func TestReadsResume(t *testing.T) {
	for name, fail := range map[string]func(context.Context) error{
		"reset":     func(context.Context) error { return errors.New("connection reset") },
		"early end": func(context.Context) error { return io.EOF },
		"silence":   func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				store := &flaky{content: strings.Repeat("0123456789", 5), modified: time.Now(), perResponse: 3, fail: fail}
				r, err := (&FS{Bucket: blob.NewBucket(store), URL: "mem://b"}).Open(t.Context(), "/a")
				check(t, err)
				defer r.Close()
				check(t, iotest.TestReader(r, []byte(store.content)))

				store.perResponse = 0
				if _, err := r.ReadAt(make([]byte, 9), 7); err == nil || errors.Is(err, io.EOF) || !strings.Contains(err.Error(), "stalled at offset 7") {
					t.Errorf("a store that sends nothing gave %v", err)
				}
				store.perResponse, store.modified = 3, store.modified.Add(time.Second)
				if _, err := r.ReadAt(make([]byte, 9), 7); !errors.Is(err, errChanged) {
					t.Errorf("a replaced object gave %v", err)
				}
			})
		})
	}
}
