//go:build unix

package logfile

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFrom(t *testing.T, log string, offset int64) (start int64, content []byte) {
	t.Helper()
	r, err := Read(log, offset)
	check(t, err)
	defer r.Close()
	content, err = io.ReadAll(r)
	check(t, err)
	return r.Offset, content
}

func TestEveryOffsetReadsWhatWasWrittenThere(t *testing.T) {
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 0))
		policy := Policy{MaxSize: 20 + random.Int64N(200), Keep: random.IntN(4), Compress: seed%4 == 0}
		log := filepath.Join(t.TempDir(), "std[out]")
		var all []byte
		for range 2 { // a restarted daemon goes on with its log
			w, err := Open(log, policy)
			check(t, err)
			for i := range 10 {
				text := strings.Repeat(fmt.Sprintln(i, strings.Repeat("x", random.IntN(40))), 1+random.IntN(3))
				_, err := io.WriteString(w, text)
				check(t, err)
				all = append(all, text...)
			}
			check(t, w.Close())
		}

		entries, err := os.ReadDir(filepath.Dir(log))
		check(t, err)
		if policy.Keep > 0 && len(entries) != policy.Keep+1 {
			t.Errorf("%+v: left %v", policy, entries)
		}
		for _, entry := range entries[1:] {
			content, err := os.ReadFile(filepath.Join(filepath.Dir(log), entry.Name()))
			check(t, err)
			cutsALine := !bytes.HasSuffix(content, []byte("\n")) && bytes.Contains(content, []byte("\n"))
			if strings.HasSuffix(entry.Name(), ".gz") != policy.Compress || !policy.Compress && (int64(len(content)) > policy.MaxSize || cutsALine) {
				t.Errorf("%+v: %s holds %q", policy, entry.Name(), content)
			}
		}
		oldest, _ := readFrom(t, log, 0)
		if (oldest == 0) != (policy.Keep == 0) {
			t.Errorf("%+v: the oldest byte is at %d", policy, oldest)
		}
		for range 10 {
			size := int64(len(all))
			asked := random.Int64N(2*size) - size
			want := max((asked+size)%size, oldest)
			if start, got := readFrom(t, log, asked); start != want || !bytes.Equal(got, all[want:]) {
				t.Fatalf("%+v from %d: got %q at %d, want %q at %d", policy, asked, got, start, all[want:], want)
			}
		}
	}
}

func TestAFollowerMissesNothingWhileTheLogRotates(t *testing.T) {
	log := filepath.Join(t.TempDir(), "stdout")
	w, err := Open(log, Policy{MaxSize: 100})
	check(t, err)
	defer w.Close()
	var want, got bytes.Buffer
	for i := range 1000 {
		fmt.Fprintln(&want, i)
	}
	written := make(chan error, 1)
	go func() {
		_, err := w.Write(want.Bytes())
		written <- err
	}()
	for ended := false; !ended; {
		ended = len(written) > 0
		_, more := readFrom(t, log, int64(got.Len()))
		got.Write(more)
	}
	if err := <-written; err != nil || got.String() != want.String() {
		t.Errorf("got %q, %v", &got, err)
	}
}

func TestANewIntervalStartsANewFile(t *testing.T) {
	log := filepath.Join(t.TempDir(), "worker.log")
	check(t, os.WriteFile(log, []byte("long ago\n"), 0o600))
	check(t, os.Chtimes(log, time.Time{}, time.Unix(0, 0)))
	w, err := Open(log, Policy{Interval: 24 * time.Hour})
	check(t, err)
	defer w.Close()
	fmt.Fprintln(w, "today")
	current, err := os.ReadFile(log)
	if _, whole := readFrom(t, log, 0); err != nil || string(current) != "today\n" || string(whole) != "long ago\ntoday\n" {
		t.Errorf("got %q of %q, %v", current, whole, err)
	}
}

func TestAnOpenStreamMovesToTheNewFile(t *testing.T) {
	log := filepath.Join(t.TempDir(), "stderr")
	stream, err := os.Create(log)
	check(t, err)
	defer stream.Close()
	for _, line := range []string{"first", "second", "third", "fourth", "end"} {
		fmt.Fprintln(stream, line)
		check(t, rotateStream(stream, log, Policy{MaxSize: 10, Keep: 1}, false))
	}
	if start, got := readFrom(t, log, 0); start != 13 || string(got) != "third\nfourth\nend\n" {
		t.Errorf("got %q at %d", got, start)
	}
}
