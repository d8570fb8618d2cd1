package storage

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/task"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func newStores(t testing.TB, settings map[string]string) *Stores {
	values, err := conf.Parse(settings)
	check(t, err)
	s := New(values)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func writeFile(t testing.TB, name, content string) string {
	check(t, os.MkdirAll(filepath.Dir(name), 0o777))
	check(t, os.WriteFile(name, []byte(content), 0o666))
	return name
}

type line struct {
	offset int64
	text   string
}

func textSplits(t testing.TB, s *Stores, name string, n int) []Split {
	files, err := s.List(t.Context(), name, false)
	check(t, err)
	splits, err := s.Splits(t.Context(), files, n, s.CutText)
	check(t, err)
	return splits
}

// readLines reads through a window of the given size, if that is not 0.
func readLines(t testing.TB, s *Stores, splits []Split, window int) (lines []line, err error) {
	for _, split := range splits {
		l, err := s.OpenLines(t.Context(), split)
		if err != nil {
			return lines, err
		}
		if window > 0 {
			l.w.buf = l.w.buf[:window]
		}
		err = l.Each(func(text string) bool {
			lines = append(lines, line{l.Offset, text})
			return true
		})
		check(t, l.Close())
		if err != nil {
			return lines, err
		}
	}
	return lines, nil
}

var lineEnding = regexp.MustCompile("\r\n|\r|\n")

func modelLines(content string) (lines []line) {
	at := len(content) - len(strings.TrimPrefix(content, utf8BOM))
	for at < len(content) {
		ending := lineEnding.FindStringIndex(content[at:] + "\n")
		lines = append(lines, line{int64(at), content[at : at+ending[0]]})
		at += ending[1]
	}
	return lines
}

func checkAgainstModel(t *testing.T, s *Stores, name, content string, splits, window int) {
	got, err := readLines(t, s, textSplits(t, s, writeFile(t, name, content), splits), window)
	check(t, err)
	if want := modelLines(content); !slices.Equal(got, want) {
		t.Fatalf("%q in %d splits through a window of %d:\n got %v\nwant %v", content, splits, window, got, want)
	}
}

func TestEveryLineArrivesOnce(t *testing.T) {
	s, name := newStores(t, nil), filepath.Join(t.TempDir(), "text")
	pieces := []string{"\n", "\r", "\r\n", "a", "é", "\x00", "\xff", utf8BOM, "a longer piece"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		var content string
		for range random.IntN(14) {
			content += pieces[random.IntN(len(pieces))]
		}
		checkAgainstModel(t, s, name, content, 1+random.IntN(len(content)+1), random.IntN(12))
	}
	for _, content := range []string{utf8BOM, utf8BOM + "\n", utf8BOM + "\na", utf8BOM + "\r\na", utf8BOM + "a\nb"} {
		for splits := range len(content) {
			checkAgainstModel(t, s, name, content, splits+1, 0)
		}
	}
	var long strings.Builder
	for range 60 {
		long.WriteString(strings.Repeat("x", random.IntN(1<<random.IntN(19))) + pieces[random.IntN(3)])
	}
	checkAgainstModel(t, s, name, long.String(), 7, 0)
}

func FuzzLines(f *testing.F) {
	f.Add("a\r\nb\rc\n\nd", uint8(3), uint8(2))
	f.Add(utf8BOM+"\r\r\n", uint8(200), uint8(0))
	s, name := newStores(f, nil), filepath.Join(f.TempDir(), "text")
	f.Fuzz(func(t *testing.T, content string, splits, window uint8) {
		c, err := compressionByContent(Path{}, []byte(content[:min(len(content), zlibTrialSize)]))
		if c == nil && err == nil && !strings.HasPrefix(content, "\xff\xfe") && !strings.HasPrefix(content, "\xfe\xff") {
			checkAgainstModel(t, s, name, content, int(splits), int(window))
		}
	})
}

func compressed(t testing.TB, name, content string) string {
	c, err := CompressionNamed(name)
	check(t, err)
	var b bytes.Buffer
	w, err := c.Compress(&b)
	check(t, err)
	_, err = w.Write([]byte(content))
	check(t, errors.Join(err, w.Close()))
	return b.String()
}

func TestEncodedFilesAreOneSplit(t *testing.T) {
	const content = "één\r\ntwo\n"
	utf16 := func(order unicode.Endianness) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(content)
		check(t, err)
		return encoded
	}
	bzip2, err := hex.DecodeString("425a6839314159265359f76c98af00000541940012000184800020080020002207a8f50430228175e8c3c5dc914e14243ddb262bc0")
	check(t, err)
	s := newStores(t, nil)
	for name, stored := range map[string]string{
		"members.gz":      compressed(t, "gzip", content[:3]) + compressed(t, "gzip", "") + compressed(t, "gzip", content[3:]),
		"frames.zst":      compressed(t, "zstd", content[:3]) + compressed(t, "zstd", content[3:]),
		"a.deflate":       compressed(t, "deflate", content),
		"a.bz2":           string(bzip2),
		"A.GZ":            compressed(t, "gzip", content),
		"no-suffix":       compressed(t, "zstd", content),
		"streams.deflate": compressed(t, "deflate", content[:3]) + compressed(t, "deflate", "") + compressed(t, "deflate", content[3:]),
		"padded.deflate":  compressed(t, "deflate", content) + "\n",
		"padded.gz":       compressed(t, "gzip", content[:3]) + "\x00\x00" + compressed(t, "gzip", content[3:]) + strings.Repeat("\x00", 600),
		"bare-bzip2":      string(bzip2),
		"bare-zlib":       compressed(t, "deflate", content),
		"bare-pzstd":      "\x50\x2a\x4d\x18\x04\x00\x00\x00size" + compressed(t, "zstd", content),
		"little":          utf16(unicode.LittleEndian),
		"big":             utf16(unicode.BigEndian),
		"utf16.gz":        compressed(t, "gzip", utf16(unicode.LittleEndian)),
	} {
		splits := textSplits(t, s, writeFile(t, filepath.Join(t.TempDir(), name), stored), 5)
		got, err := readLines(t, s, splits, 0)
		if err != nil || len(splits) != 1 || !slices.Equal(got, modelLines(content)) {
			t.Errorf("%s: got %v in %d splits, %v", name, got, len(splits), err)
		}
		if got, err := readStandardInput(t, s, stored); err != nil || !slices.Equal(got, modelLines(content)) {
			t.Errorf("%s on standard input: got %v, %v", name, got, err)
		}
	}
}

func TestDamagedArchives(t *testing.T) {
	var content strings.Builder
	for i := range 50_000 {
		fmt.Fprintln(&content, "line", i*i)
	}
	s := newStores(t, nil)
	for _, c := range compressions[:3] {
		whole := compressed(t, c.Name, content.String())
		for _, stored := range []string{whole[:1], whole[:12], whole[:len(whole)/2], whole[:len(whole)-1], "plain text\n"} {
			name := writeFile(t, filepath.Join(t.TempDir(), "log"+c.Suffix), stored)
			got, err := readLines(t, s, textSplits(t, s, name, 2), 0)
			if _, corrupt := errors.AsType[*CorruptError](err); !corrupt || !task.IsPermanent(err) {
				t.Errorf("%d bytes of %s: got %v", len(stored), c.Name, err)
			}
			wantError(t, err, name)
			if len(stored) > 100 && len(got) < 10_000 {
				t.Errorf("%d bytes of %s: kept only %d lines", len(stored), c.Name, len(got))
			}
			for i, l := range got {
				if l.text != "line "+strconv.Itoa(i*i) {
					t.Fatalf("%s: line %d is %q", c.Name, i, l.text)
				}
			}
		}
	}
	_, err := readLines(t, s, textSplits(t, s, writeFile(t, filepath.Join(t.TempDir(), "log.zip"), "x"), 1), 0)
	wantError(t, err, "log.zip", "gzip")
}

func TestLongLinesAreRefused(t *testing.T) {
	for _, limit := range []int{10, 3 * windowSize} {
		s := newStores(t, map[string]string{conf.MaxLineLength.Name: strconv.Itoa(limit)})
		name := filepath.Join(t.TempDir(), "text")
		for _, ending := range []string{"", "\n", "\r", "\r\nb"} {
			checkAgainstModel(t, s, name, "a\n"+strings.Repeat("x", limit)+ending, 3, 4)
			writeFile(t, name, "a\n"+strings.Repeat("x", limit+1)+ending)
			_, err := readLines(t, s, textSplits(t, s, name, 3), 4)
			wantError(t, err, name, "offset 2", conf.MaxLineLength.Name)
		}
	}
}

func TestReadingStops(t *testing.T) {
	s := newStores(t, nil)
	split := textSplits(t, s, writeFile(t, filepath.Join(t.TempDir(), "log"), strings.Repeat("line\n", 100_000)), 1)[0]
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	l, err := s.OpenLines(ctx, split)
	check(t, err)
	check(t, l.Each(func(string) bool { return false }))
	if l.Count != 1 || l.BytesRead() > 2*windowSize {
		t.Errorf("read %d lines and %d bytes", l.Count, l.BytesRead())
	}
	defer l.Close()
	if err := l.Each(func(string) bool { cancel(); return true }); !errors.Is(err, context.Canceled) || l.Count > 1000 {
		t.Errorf("got %v after %d lines", err, l.Count)
	}
}

func BenchmarkLines(b *testing.B) {
	for _, c := range []struct {
		name, ending string
		length       int
	}{{"log", "\n", 200}, {"crlf", "\r\n", 200}, {"short", "\n", 24}} {
		b.Run(c.name, func(b *testing.B) {
			var content strings.Builder
			random := rand.New(rand.NewPCG(1, 2))
			for content.Len() < 32<<20 {
				content.WriteString(strings.Repeat("x", c.length/2+random.IntN(c.length)) + c.ending)
			}
			s := newStores(b, nil)
			split := textSplits(b, s, writeFile(b, filepath.Join(b.TempDir(), "log"), content.String()), 1)[0]
			b.SetBytes(split.End)
			b.ReportAllocs()
			for b.Loop() {
				l, err := s.OpenLines(b.Context(), split)
				check(b, err)
				check(b, errors.Join(l.Each(func(string) bool { return true }), l.Close()))
			}
		})
	}
}
