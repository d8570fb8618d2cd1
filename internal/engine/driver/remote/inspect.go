package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/engine/executor/control"
	"github.com/hibana-go/hibana/internal/rpc"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/inspect"
)

// Inspect returns a profile or the log of an executor. It waits for one that hangs until ctx ends.
func (b *Backend) Inspect(ctx context.Context, id task.ExecutorID, request inspect.Request) ([]byte, error) {
	if keeper, ok := b.manager.(cluster.OutputKeeper); ok && request.Kind == inspect.Log {
		return keeper.Output(ctx, id)
	}
	m := b.roster.Member(id)
	if m == nil {
		return nil, fmt.Errorf("executor %s is not running", id)
	}
	response, err := b.client.Bulk(ctx, http.MethodGet, m.Address, control.InspectPath+"?"+request.Query(), nil)
	if refusal, ok := errors.AsType[*rpc.StatusError](err); ok && refusal.Code == http.StatusConflict {
		return nil, inspect.ErrBusy
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(http.MaxBytesReader(nil, response.Body, rpc.MaxMessage))
}
