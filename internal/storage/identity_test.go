//go:build unix

package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/task"
)

// oldLog is longer than a sample and than a window. The others are as long, and differ from it in one place.
var (
	oldLog      = strings.Repeat("old line\n", 40_000)
	otherStart  = "new" + oldLog[3:]
	otherMiddle = oldLog[:180_000] + "new" + oldLog[180_003:]
	otherEnd    = oldLog[:len(oldLog)-2] + "!\n"
)

// listLog writes a file with a time in the past, so that any later write changes the time.
func listLog(t *testing.T, s *Stores, content string) (string, File) {
	name := writeFile(t, filepath.Join(t.TempDir(), "access.log"), content)
	check(t, os.Chtimes(name, time.Time{}, time.Now().Add(-time.Hour)))
	files, err := s.List(t.Context(), name, false)
	check(t, err)
	return name, files[0]
}

func appendTo(name, text string) error {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}

type change func(t *testing.T, name string)

func grow(t *testing.T, name string)   { check(t, appendTo(name, "later\n")) }
func remove(t *testing.T, name string) { check(t, os.Remove(name)) }

func rotate(t *testing.T, name string) {
	check(t, os.Rename(name, name+".1"))
	grow(t, name+".1")
	writeFile(t, name, otherMiddle+"later\n")
}

func rewriteAs(content string) change {
	return func(t *testing.T, name string) { writeFile(t, name, content) }
}

func replaceBy(content string) change {
	return func(t *testing.T, name string) { check(t, os.Rename(writeFile(t, name+".tmp", content), name)) }
}

// waysToRead each return all of a file.
var waysToRead = map[string]func(t *testing.T, s *Stores, f File) (string, error){
	"lines": func(t *testing.T, s *Stores, f File) (string, error) {
		splits, err := s.Splits(t.Context(), []File{f}, 3, s.CutText)
		if err != nil {
			return "", err
		}
		lines, err := readLines(t, s, splits, 0)
		var text strings.Builder
		for _, l := range lines {
			text.WriteString(l.text + "\n")
		}
		return text.String(), err
	},
	"bytes": func(t *testing.T, s *Stores, f File) (string, error) {
		data, err := s.ReadBytes(t.Context(), f)
		return string(data), err
	},
	"text": func(t *testing.T, s *Stores, f File) (string, error) {
		data, err := s.ReadText(t.Context(), f)
		return string(data), err
	},
	"records": func(t *testing.T, s *Stores, f File) (string, error) {
		records, err := s.OpenRecords(t.Context(), Split{File: f, End: f.Size}, 9)
		if err != nil {
			return "", err
		}
		defer records.Close()
		var data []byte
		err = records.Each(func(record []byte) bool { data = append(data, record...); return true })
		return string(data), err
	},
}

func wantChangeError(t *testing.T, err error, name, cause string) {
	t.Helper()
	wantError(t, err, name, cause)
	if _, skippable := errors.AsType[*CorruptError](err); skippable || !task.IsPermanent(err) {
		t.Errorf("the error %v is not permanent, or passes for damage", err)
	}
}

func TestFileChangesAfterListing(t *testing.T) {
	const short = "old line\n"
	s := newStores(t, nil)
	for what, c := range map[string]struct {
		content   string
		change    change
		elsewhere bool   // the listing was made on another machine
		failure   string // empty if the listed content is to be read
	}{
		"grown":                       {content: oldLog, change: grow},
		"rotated":                     {content: oldLog, change: rotate},
		"renamed":                     {content: oldLog, change: func(t *testing.T, name string) { check(t, os.Rename(name, name+"-old")) }},
		"short, and saved again":      {content: short, change: replaceBy(short)},
		"short, and replaced":         {content: short, change: replaceBy("new line\n"), failure: "taken its name"},
		"deleted":                     {content: oldLog, change: remove, failure: "gone"},
		"replaced":                    {content: oldLog, change: replaceBy(otherMiddle), failure: "taken its name"},
		"replaced by a longer one":    {content: oldLog, change: replaceBy(otherMiddle + short), failure: "taken its name"},
		"truncated":                   {content: oldLog, change: rewriteAs(oldLog[:len(oldLog)-1]), failure: "shrunk"},
		"truncated, and grown again":  {content: oldLog, change: rewriteAs(otherStart + short), failure: "rewritten"},
		"rewritten with the same top": {content: oldLog, change: rewriteAs(otherEnd + short), failure: "rewritten"},
		"edited in place":             {content: oldLog, change: rewriteAs(otherMiddle), failure: "rewritten"},
		"deleted and made again, perhaps with the same inode": {content: oldLog, failure: "since it was listed", change: func(t *testing.T, name string) {
			remove(t, name)
			writeFile(t, name, otherStart+short)
		}},
		"deleted, with its inode perhaps under another name": {content: oldLog, failure: "gone", change: func(t *testing.T, name string) {
			remove(t, name)
			writeFile(t, name+".1", otherStart)
		}},
		"the machine's own copy":            {content: oldLog, elsewhere: true, change: replaceBy(oldLog)},
		"its own copy under the same inode": {content: oldLog, elsewhere: true, change: rewriteAs(oldLog)},
		"a copy that differs":               {content: oldLog, elsewhere: true, change: replaceBy(otherEnd), failure: "since it was listed"},
		"grown on a shared file system":     {content: oldLog, elsewhere: true, change: grow},
		"rotated on a shared file system": {content: oldLog, elsewhere: true, change: func(t *testing.T, name string) {
			rotate(t, name)
			writeFile(t, name, otherStart)
		}},
	} {
		t.Run(what, func(t *testing.T) {
			t.Parallel()
			name, f := listLog(t, s, c.content)
			if c.elsewhere {
				f.Version.Machine++
			}
			c.change(t, name)
			for way, read := range waysToRead {
				if got, err := read(t, s, f); c.failure != "" {
					wantChangeError(t, err, name, c.failure)
				} else if err != nil || got != c.content {
					t.Errorf("as %s: got %d other bytes, %v", way, len(got), err)
				}
			}
		})
	}
}

func TestFileThatAnotherMachineLacksMayBeTriedAgain(t *testing.T) {
	s := newStores(t, nil)
	name, f := listLog(t, s, oldLog)
	f.Version.Machine++
	remove(t, name)
	if _, err := s.ReadBytes(t.Context(), f); !errors.Is(err, fs.ErrNotExist) || task.IsPermanent(err) {
		t.Errorf("got %v", err)
	}
}

func TestFileChangesWhileItIsRead(t *testing.T) {
	s := newStores(t, nil)
	for what, c := range map[string]struct {
		change  change
		failure string
	}{
		"grown":                      {change: grow},
		"rotated":                    {change: rotate},
		"deleted":                    {change: remove},
		"replaced":                   {change: replaceBy(otherMiddle)},
		"truncated":                  {rewriteAs(""), "shrunk"},
		"truncated, and grown again": {rewriteAs(otherEnd + "later\n"), "rewritten"},
		"edited in place":            {rewriteAs(otherMiddle), "rewritten"},
	} {
		t.Run(what, func(t *testing.T) {
			t.Parallel()
			name, f := listLog(t, s, oldLog)
			in, err := s.OpenInput(t.Context(), f, 0)
			check(t, err)
			defer in.Close()
			_, err = io.ReadFull(in, make([]byte, 900))
			check(t, err)
			c.change(t, name)
			rest, err := io.ReadAll(in)
			_, errAt := in.ReadAt(make([]byte, 9), 180_000)
			if c.failure != "" {
				wantChangeError(t, err, name, c.failure)
				wantChangeError(t, errAt, name, c.failure)
			} else if err != nil || errAt != nil || string(rest) != oldLog[900:] {
				t.Errorf("got %d other bytes, %v, %v", len(rest), err, errAt)
			}
		})
	}
}

func TestSmallFileThatIsRewrittenOnceItIsOpenGivesTheListedBytes(t *testing.T) {
	s, content := newStores(t, nil), oldLog[:2*sampleEnd]
	name, file := listLog(t, s, content)
	in, err := s.OpenInput(t.Context(), file, 9)
	check(t, err)
	defer in.Close()
	writeFile(t, name, "new")
	if got, err := io.ReadAll(in); err != nil || string(got) != content[9:] {
		t.Errorf("got %d bytes, and %v", len(got), err)
	}
}

func TestLogThatGrowsAllTheTime(t *testing.T) {
	s := newStores(t, nil)
	name, _ := listLog(t, s, oldLog[:9000])
	done := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < 3000 && err == nil; i++ {
			err = appendTo(name, "old line\n")
		}
		done <- err
	}()
	for len(done) == 0 {
		files, err := s.List(t.Context(), name, false)
		check(t, err)
		_, err = s.ReadBytes(t.Context(), files[0])
		check(t, err)
	}
	check(t, <-done)
}

// afterStat is the local file system with a hook.
type afterStat struct {
	Local
	hook func(name string)
}

func (a afterStat) Stat(ctx context.Context, name string) (Info, error) {
	defer a.hook(name)
	return a.Local.Stat(ctx, name)
}

func TestRotationInTheMiddleOfAListing(t *testing.T) {
	s, name := newStores(t, nil), filepath.Join(t.TempDir(), "log")
	writeFile(t, name, "second\n")
	writeFile(t, name+".1", "first\n")
	rotateOnce := sync.OnceFunc(func() {
		check(t, errors.Join(os.Rename(name+".1", name+".2"), os.Rename(name, name+".1")))
		writeFile(t, name, "third\n")
	})
	s.Mount(Path{Scheme: localScheme}, afterStat{hook: func(statted string) {
		if statted == name {
			rotateOnce()
		}
	}})
	got, err := readLines(t, s, textSplits(t, s, name+","+name+".1", 1), 0)
	if want := []line{{0, "third"}, {0, "second"}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
