package standalone

import (
	"context"
	"io"

	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/inspect"
)

// Output implements [cluster.OutputKeeper]. The files are the worker's, so they outlast the executor.
func (m *manager) Output(ctx context.Context, id task.ExecutorID) ([]byte, error) {
	conn, err := m.client.Dial(ctx)
	if err != nil {
		return nil, err
	}
	end := func(stream string) ([]byte, error) {
		log, err := conn.Get(ctx, wire.LogPath(m.spec.Id, string(id), stream, -inspect.LogSize-1))
		if err != nil {
			return nil, err
		}
		defer log.Close()
		end, err := io.ReadAll(io.LimitReader(log, inspect.LogSize+1))
		return inspect.LastLines(end), err
	}
	stderr, err := end("stderr")
	if err != nil {
		return nil, err
	}
	stdout, err := end("stdout")
	return inspect.JoinStreams(stderr, stdout), err
}
