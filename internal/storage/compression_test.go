package storage

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
)

// otherStreams returns text as it is compressed in each of the ways that files with these suffixes are.
func otherStreams(t *testing.T, text string) map[string]string {
	through := func(wrap func(io.Writer) io.WriteCloser) string {
		var b bytes.Buffer
		w := wrap(&b)
		_, err := io.WriteString(w, text)
		check(t, errors.Join(err, w.Close()))
		return b.String()
	}
	return map[string]string{
		"hadoop.snappy": compressed(t, "snappy", text),
		"hadoop.lz4":    compressed(t, "lz4", text),
		"written.xz":    compressed(t, "xz", text),
		"framed.snappy": through(func(w io.Writer) io.WriteCloser { return snappy.NewBufferedWriter(w) }),
		"framed.lz4":    through(func(w io.Writer) io.WriteCloser { return lz4.NewWriter(w) }),
		"blocks.xz": through(func(w io.Writer) io.WriteCloser {
			x, err := xz.WriterConfig{BlockSize: int64(len(text)/2 + 1), DictCap: 4096}.NewWriter(w)
			check(t, err)
			return x
		}),
	}
}

func textOf(lines []line) string {
	var text strings.Builder
	for _, l := range lines {
		text.WriteString(l.text + "\n")
	}
	return text.String()
}

func TestSnappyLZ4AndXZ(t *testing.T) {
	s, text, empty := newStores(t, nil), numberedLines(6000), otherStreams(t, "")
	for name, stream := range otherStreams(t, text) {
		joined := stream + empty[name] + stream
		splits := textSplits(t, s, writeFile(t, filepath.Join(t.TempDir(), name), joined), 5)
		got, err := readLines(t, s, splits, 0)
		if err != nil || len(splits) != 1 || textOf(got) != text+text {
			t.Errorf("%s: got %d lines in %d splits, %v", name, len(got), len(splits), err)
		}
		if strings.HasPrefix(name, "hadoop") { // these have no signature
			continue
		}
		if got, err := readStandardInput(t, s, stream); err != nil || textOf(got) != text {
			t.Errorf("%s on standard input: got %d lines, %v", name, len(got), err)
		}
	}
}

func TestEveryCutOfAStreamIsDamage(t *testing.T) {
	s, dir := newStores(t, nil), t.TempDir()
	for name, stream := range otherStreams(t, numberedLines(4)) {
		for size := 1; size < len(stream); size++ {
			if name == "framed.snappy" && size == 10 { // its signature alone is an empty stream
				continue
			}
			got, err := readLines(t, s, textSplits(t, s, writeFile(t, filepath.Join(dir, name), stream[:size]), 1), 0)
			if _, corrupt := errors.AsType[*CorruptError](err); !corrupt {
				t.Errorf("%d of the %d bytes of %s: got %d lines, %v", size, len(stream), name, len(got), err)
			}
		}
		_, err := readLines(t, s, textSplits(t, s, writeFile(t, filepath.Join(dir, name), "this is plain text\n"), 1), 0)
		wantError(t, err, name, "damaged, or not a")
	}
}
