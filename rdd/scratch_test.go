package rdd_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/rdd"
)

func TestScratchFilesAreSpreadOverEveryFolder(t *testing.T) {
	disks := []string{t.TempDir(), t.TempDir()}
	broken := filepath.Join(os.DevNull, "disk")
	sc := open(t, "spark.local.dir="+disks[0]+","+broken+","+disks[1], "hibana.shuffle.spillThreshold=1k")
	grouped := modulo(sc, 20_000, 5_000, 4).ReduceByKey(rdd.Sum).Persist(rdd.DiskOnly)
	same(t, must(grouped.Count(t.Context())), 5_000)
	for _, disk := range disks {
		kinds := map[string]bool{}
		same(t, filepath.WalkDir(disk, func(_ string, entry fs.DirEntry, err error) error {
			if err == nil {
				kind, _, _ := strings.Cut(entry.Name(), "-")
				kinds[kind] = true
			}
			return err
		}), nil)
		if !kinds["shuffle"] || !kinds["spool"] {
			t.Errorf("%s has %v, want both shuffle and cache files", disk, kinds)
		}
	}
	same(t, must(grouped.Count(t.Context())), 5_000)
	same(t, sc.Close(), nil)
	for _, disk := range disks {
		same(t, len(must(os.ReadDir(disk))), 0)
	}
}
