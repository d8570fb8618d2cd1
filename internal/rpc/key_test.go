package rpc

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

func TestFirstStartsAgreeOnOnePrivateKey(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "secret")
	keys := make([]Key, 8)
	var wg sync.WaitGroup
	for i := range keys {
		wg.Go(func() { keys[i] = must(EnsureKeyFile(path)) })
	}
	wg.Wait()
	for _, key := range keys {
		if !bytes.Equal(key, keys[0]) {
			t.Fatal("two keys were made")
		}
	}
	if mode := must(os.Stat(path)).Mode().Perm(); mode != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("mode %o", mode)
	}
	if entries := must(os.ReadDir(filepath.Dir(path))); len(entries) != 1 {
		t.Errorf("left %v", entries)
	}
}

func TestReadKeyFile(t *testing.T) {
	secret := strings.Repeat("s", 32)
	for _, c := range []struct {
		content string
		mode    os.FileMode
		problem string
	}{
		{secret, 0o600, ""},
		{" " + secret + "\r\n", 0o400, ""},
		{secret, 0o640, "open to other users"},
		{"", 0o600, "32 to 4096"},
		{"password\n", 0o600, "32 to 4096"},
		{strings.Repeat(secret, 200), 0o600, "32 to 4096"},
	} {
		if runtime.GOOS == "windows" && c.mode == 0o640 {
			continue
		}
		path := filepath.Join(t.TempDir(), "secret")
		if err := os.WriteFile(path, []byte(c.content), c.mode); err != nil || os.Chmod(path, c.mode) != nil {
			t.Fatal(err)
		}
		key, err := ReadKeyFile(path)
		if c.problem == "" && string(key) != secret || c.problem != "" && !strings.Contains(fmt.Sprint(err), c.problem) {
			t.Errorf("%.40q with mode %o: got %q, %v", c.content, c.mode, string(key), err)
		}
	}
}

func TestKeyNeverPrints(t *testing.T) {
	key := NewKey()
	if got := fmt.Sprintf("%s %x %v %#v", key, key, key, key); got != "(hidden) (hidden) (hidden) (hidden)" {
		t.Errorf("printed %s", got)
	}
	var out bytes.Buffer
	slog.New(slog.NewJSONHandler(&out, nil)).Info("start", "key", key)
	if !strings.Contains(out.String(), `"key":"(hidden)"`) {
		t.Errorf("logged %s", &out)
	}
}
