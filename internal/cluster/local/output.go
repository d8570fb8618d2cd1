package local

import (
	"os"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/process"
	"github.com/hibana-go/hibana/internal/ui/inspect"
)

// output passes what an executor prints to the driver's standard error, since standard output is for
// results, and keeps the end for the web UI.
type output struct {
	pipe  *process.Output
	tail  inspect.Tail
	crash cluster.CrashFinder
}

func newOutput() (o *output, err error) {
	o = new(output)
	o.pipe, err = process.NewOutput(o)
	return o, err
}

func (o *output) Write(p []byte) (int, error) {
	_, _ = os.Stderr.Write(p) // the web UI still shows it
	_, _ = o.crash.Write(p)
	return o.tail.Write(p)
}
