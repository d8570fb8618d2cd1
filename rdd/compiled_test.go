package rdd_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

// What Go may compile for one more record type: an RDD of it and, because of ZipWithIndex, a PairRDD.
// The time to rebuild a job follows both figures. CONTRIBUTING.md says how to stay within them.
const (
	functionsForEachType = 450
	bytesForEachType     = 72_000 // on amd64
)

func TestCodeForEachRecordType(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	source, imports, object := filepath.Join(dir, "job.go"), filepath.Join(dir, "importcfg"), filepath.Join(dir, "job.o")
	for path, content := range map[string]string{
		imports: goOutput(t, "list", "-export", "-f=packagefile {{.ImportPath}}={{.Export}}", "."),
		source: `package job
			import "github.com/hibana-go/hibana/rdd"
			type Probe struct { ProbeID int64; Name string; Price float64; Tags []string }
			var Records rdd.RDD[Probe]`,
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	// Each function has a header in the listing, such as "job.f STEXT dupok size=120 args=0x8".
	var functions, bytes int
	for line := range strings.Lines(goOutput(t, "tool", "compile", "-S", "-dwarf=false", "-p=job", "-importcfg", imports, "-o", object, source)) {
		if name, header, ok := strings.Cut(line, " STEXT "); ok && strings.Contains(name, "Probe") {
			_, size, _ := strings.Cut(header, "size=")
			n, err := strconv.Atoi(strings.Fields(size)[0])
			if err != nil {
				t.Fatal(err)
			}
			functions, bytes = functions+1, bytes+n
		}
	}
	found := fmt.Sprintf("a record type costs %d functions and %d bytes", functions, bytes)
	if functions > functionsForEachType || runtime.GOARCH == "amd64" && bytes > bytesForEachType {
		t.Errorf("%s, over the budget of %d and %d", found, functionsForEachType, bytesForEachType)
	} else if functions < functionsForEachType*9/10 {
		t.Errorf("%s: lower the budget, unless this test has missed some", found)
	}
}

func goOutput(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}
