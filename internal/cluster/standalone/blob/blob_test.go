package blob

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"
)

func TestTrimKeepsTheRecentlyUsed(t *testing.T) {
	s := Store{t.TempDir()}
	hours := map[string]time.Duration{"in use, and large": 0, "newer": 2, "older": 3, "oldest": 4}
	paths := map[string]string{}
	for content, age := range hours {
		hash, _ := Hash(strings.NewReader(content))
		stored := s.Put(hash, strings.NewReader(content))
		path, err := s.Use(hash)
		if err := errors.Join(stored, err, os.Chtimes(path, time.Time{}, time.Now().Add(-age*time.Hour))); err != nil {
			t.Fatal(err)
		}
		paths[content] = path
	}
	if err := s.trim(int64(len("newer" + "older"))); err != nil {
		t.Fatal(err)
	}
	for content, path := range paths {
		if _, err := os.Stat(path); (err != nil) != (content == "oldest") {
			t.Errorf("%s: %v", content, err)
		}
	}
}
