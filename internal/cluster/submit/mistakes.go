package submit

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/hibana-go/hibana/internal/sys/printable"
	"github.com/hibana-go/hibana/internal/vet"
)

// warnOfMistakes prints what "hibana vet" finds in a target that build has just compiled. Nothing here stops the job.
//
// The check takes longer than a build with nothing to do, so a binary that has passed it is not checked again.
func warnOfMistakes(ctx context.Context, build *exec.Cmd, target, binary string, stderr io.Writer) {
	passed, digest := binary+".checked", digestOf(binary)
	if known, err := os.ReadFile(passed); err == nil && string(known) == digest {
		return
	}
	findings, err := vet.Run(ctx, vet.Config{Dir: build.Dir, Env: build.Env, Patterns: []string{target}})
	if err != nil && ctx.Err() == nil {
		fmt.Fprintln(stderr, "hibana: the program was not checked for mistakes:", printable.Line(err.Error()))
	}
	for _, f := range findings {
		fmt.Fprintln(stderr, "hibana: warning:", f)
	}
	if err == nil && len(findings) == 0 && digest != "" {
		_ = os.WriteFile(passed, []byte(digest), 0o600) // without it, the next run checks again
	}
}

// digestOf returns a hash of a file, or "" if it cannot be read.
func digestOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := xxh3.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return strconv.FormatUint(hash.Sum64(), 16)
}
