package submit

import (
	"context"
	"fmt"
	"io"
	"os/exec"

	"github.com/hibana-go/hibana/internal/sys/printable"
	"github.com/hibana-go/hibana/internal/vet"
)

// warnOfMistakes prints what "hibana vet" finds in a target that build has just compiled. Nothing here stops the job.
func warnOfMistakes(ctx context.Context, build *exec.Cmd, target string, stderr io.Writer) {
	findings, err := vet.Run(ctx, vet.Config{Dir: build.Dir, Env: build.Env, Patterns: []string{target}})
	if err != nil && ctx.Err() == nil {
		fmt.Fprintln(stderr, "hibana: the program was not checked for mistakes:", printable.Line(err.Error()))
	}
	for _, f := range findings {
		fmt.Fprintln(stderr, "hibana: warning:", f)
	}
}
