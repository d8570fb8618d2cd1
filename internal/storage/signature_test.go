package storage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func readStandardInput(t *testing.T, s *Stores, content string) ([]line, error) {
	f, err := os.Open(writeFile(t, filepath.Join(t.TempDir(), "input"), content))
	check(t, err)
	defer f.Close()
	defer func(before *os.File) { os.Stdin = before }(os.Stdin)
	os.Stdin = f
	return readLines(t, s, textSplits(t, s, "-", 1), 0)
}

func numberedLines(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintln(&text, "line", i*i)
	}
	return text.String()
}

func TestLongStreamsWithoutASuffix(t *testing.T) {
	s, text := newStores(t, nil), numberedLines(1000)
	for _, c := range compressions[:3] {
		stream := compressed(t, c.Name, text)
		got, err := readStandardInput(t, s, stream+stream+stream)
		if err != nil || !slices.Equal(got, modelLines(text+text+text)) {
			t.Errorf("%s: got %d lines, %v", c.Name, len(got), err)
		}
	}
}

func TestGarbageAfterAStreamIsDamage(t *testing.T) {
	s := newStores(t, nil)
	for _, c := range compressions[:3] {
		stream := compressed(t, c.Name, "a\nb\n")
		for _, garbage := range []string{"x", "more text\n", "\x00\x00x", stream[:1], stream[:2], stream[:len(stream)-1]} {
			name := writeFile(t, filepath.Join(t.TempDir(), "log"+c.Suffix), stream+garbage)
			got, err := readLines(t, s, textSplits(t, s, name, 1), 0)
			if _, corrupt := errors.AsType[*CorruptError](err); !corrupt || len(got) < 2 {
				t.Errorf("%s, then %q: got %v, %v", c.Name, garbage, got, err)
			}
		}
	}
}

func TestTextThatStartsLikeAnArchive(t *testing.T) {
	s, name := newStores(t, nil), filepath.Join(t.TempDir(), "text")
	for _, start := range []string{"x^", "x^2 + y^2", "x\x01y\x01z", "xڀ", "x\x9c", "BZh", "BZh9 is a header", "PAR1", "PK", "LZIP", "7z", "]"} {
		for _, rest := range []string{"", "\n", strings.Repeat("c", 600), strings.Repeat("sé", 300), numberedLines(100)} {
			checkAgainstModel(t, s, name, start+rest, 2, 0)
		}
	}
}

func TestUnreadableFormatsAreRefused(t *testing.T) {
	s := newStores(t, nil)
	for _, c := range []struct{ name, content, want string }{
		{"part-0.lzo_deflate", "\x00\x00\x00\x04", ".lzo_deflate"},
		{"logs.tbz2", "BZh91AY&SY", ".tbz2"},
		{"log.Z", "\x1f\x9d\x90a", "compress"},
		{"part-0", "SEQ\x06\x19org.apache.hadoop.io.Text", "Hadoop sequence"},
		{"log.3", "PK\x03\x04\x14\x00", "zip"},
		{"log.gz", compressed(t, "gzip", compressed(t, "gzip", "a\n")), "gzip file inside a gzip file"},
	} {
		files, err := s.List(t.Context(), writeFile(t, filepath.Join(t.TempDir(), c.name), c.content), false)
		check(t, err)
		_, err = s.ReadText(t.Context(), files[0])
		wantError(t, err, c.name, c.want, "cannot be read as text")
	}
}
