package operator

import (
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/storage"
)

// Checkpoint returns the checkpointer of an RDD, which writes below the application's current checkpoint folder.
// origin is the user's call of Checkpoint.
func Checkpoint(folders *storage.Checkpoints, origin *plan.Origin) plan.Checkpointer {
	return func(n *plan.Node, run plan.Runner) (plan.Layout, error) {
		dir, ok := folders.Current()
		if !ok {
			return plan.Layout{}, origin.Blame(errors.New("call SetCheckpointDir first"))
		}
		op := &checkpointOp{dir.Join(fmt.Sprint("rdd-", n.ID))}
		results, err := run(plan.Job{Name: origin.Operation, Node: n, Sink: op, Settle: true})
		if err != nil {
			folders.Discard(op.dir)
			return plan.Layout{}, err
		}
		runtime.AddCleanup(op, folders.Discard, op.dir) // every node that reads the files has this operator
		layout := plan.Layout{Op: op, Partitioner: n.Partitioner, Checkpointed: true, Bytes: n.EstimatedBytes()}
		files, err := decodeResults[checkpointFile](results)
		for _, file := range files {
			layout.AddSplit(file, nil)
		}
		return layout, err
	}
}

// checkpointOp writes a checkpoint's files, and reads them back. Each attempt names a file of its own, so they need no commit.
type checkpointOp struct{ dir storage.Path }

type checkpointFile struct {
	name string
	size int64
}

func (o *checkpointOp) Drain(c *executor.Call) []byte {
	file := checkpointFile{name: fmt.Sprintf("part-%05d-%d", c.Partition, c.ID)}
	w, err := c.Stores().Create(c.Context(), o.dir.Join(file.name))
	c.Must(err)
	closeFile := sync.OnceValue(w.Close)
	defer func() { _ = closeFile() }() // the task has failed already
	writeFrames(c, 0, c.Partition, func(f frame.Frame) error {
		file.size += int64(len(f))
		_, err := w.Write(f)
		return err
	})
	c.Must(closeFile())
	return encodeResult(c, file)
}

func (o *checkpointOp) Compute(c *executor.Call, yield func(codec.Values) bool) bool {
	file := c.Split().(checkpointFile)
	path := o.dir.Join(file.name)
	r, err := c.Stores().Open(c.Context(), path)
	if err != nil {
		c.Fail(fmt.Errorf("reading a checkpoint: %w", err))
	}
	defer r.Close()
	frames := func(yield func(frame.Frame, error) bool) {
		frame.ReadAll(r, file.size)(func(next frame.Frame, err error) bool {
			if err != nil {
				err = fmt.Errorf("reading the checkpoint %s: %w", path, err)
			}
			return yield(next, err)
		})
	}
	return readFrames(c, c.Metered(frames, &c.Metrics.Input), yield)
}
