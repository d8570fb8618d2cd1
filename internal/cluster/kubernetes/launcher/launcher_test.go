package launcher

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMergedOutputComesApartAgain(t *testing.T) {
	var log bytes.Buffer
	stdout, stderr := merge(&log)
	pieces := []string{"a\n\nb", "\xff\x00\r\n", "tab \t\n", "tabs\t\t\n", strings.Repeat("x", longestPiece+1), "no newline"}
	for _, piece := range pieces {
		_, _ = stdout.Write([]byte(piece))
		_, _ = stderr.Write([]byte("warning \t\n"))
	}
	if err := stdout.flush(); err != nil {
		t.Fatal(err)
	}
	got := map[bool]string{}
	for line := range bytes.Lines(log.Bytes()) {
		written, isStdout := Unmerge(line)
		got[isStdout] += string(written)
	}
	if got[true] != strings.Join(pieces, "") {
		t.Errorf("standard output is %.200q", got[true])
	}
	if got[false] != strings.Repeat("warning \t \n", len(pieces)) {
		t.Errorf("standard error is %.200q", got[false])
	}
}

func TestOnlyFilesWithTheRightHashAreStored(t *testing.T) {
	program := filepath.Join(t.TempDir(), "report")
	if err := os.WriteFile(program, []byte("the program"), 0o600); err != nil {
		t.Fatal(err)
	}
	bundle, err := OpenBundle(program, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer bundle.Close()
	arrives := func() (string, error) {
		var packed bytes.Buffer
		if err := bundle.Pack(&packed); err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		err := unpack(dir, bundle.Files, &packed)
		content, _ := os.ReadFile(filepath.Join(dir, programDir, "report"))
		return string(content), err
	}
	if content, err := arrives(); err != nil || content != "the program" {
		t.Errorf("got %q, %v", content, err)
	}
	for _, changed := range []string{"THE PROGRAM", "the pro"} {
		if err := os.WriteFile(program, []byte(changed), 0o600); err != nil {
			t.Fatal(err)
		}
		if content, err := arrives(); err == nil || content != "" {
			t.Errorf("%q was stored as %q, with the error %v", changed, content, err)
		}
	}
}
