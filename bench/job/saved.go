package job

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"
)

// SavedAnswer describes the part files in dir by their bytes in order, wherever they are cut.
func SavedAnswer(dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	digest, total := xxh3.New(), int64(0)
	for _, entry := range entries {
		if isPart, _ := filepath.Match("part-*", entry.Name()); !isPart {
			continue
		}
		file, err := os.Open(filepath.Join(dir, entry.Name()))
		if err != nil {
			return "", err
		}
		n, err := io.Copy(digest, file)
		file.Close()
		if err != nil {
			return "", err
		}
		total += n
	}
	return fmt.Sprintf("%d bytes, digest %016x", total, digest.Sum64()), nil
}
