package ui

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/inspect"
)

const (
	// patience is how long a person waits for a log or for stacks. A heap profile first collects garbage, so it gets more.
	patience, heapPatience = 10 * time.Second, time.Minute
	maxRememberedLogs      = 20
)

// inspector answers the web UI's requests for logs, stacks and profiles.
type inspector struct {
	driver inspect.Process
	// executors reaches the executors in other processes.
	executors inspect.Func

	mu sync.Mutex
	// logs has the logs that were read most recently, the latest last.
	logs []rememberedLog
}

type rememberedLog struct {
	executor task.ExecutorID
	text     []byte
}

// take is an [inspect.Func].
func (i *inspector) take(ctx context.Context, id task.ExecutorID, r inspect.Request) ([]byte, error) {
	if id == inspect.Driver {
		return i.driver.Take(ctx, r)
	}
	limit := patience
	switch r.Kind {
	case inspect.CPU:
		limit += time.Duration(r.Seconds) * time.Second
	case inspect.Heap:
		limit = heapPatience
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	taken, err := i.executors(ctx, id, r)
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("%w within %v", inspect.ErrSilent, limit)
	}
	switch {
	case r.Kind != inspect.Log:
		return taken, err
	case err != nil:
		return i.recall(id), err
	default:
		i.remember(id, taken)
		return taken, nil
	}
}

// remember keeps a log for when it can no longer be read, as on a cluster where only the executor itself serves it.
func (i *inspector) remember(id task.ExecutorID, text []byte) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.logs = slices.DeleteFunc(i.logs, func(l rememberedLog) bool { return l.executor == id })
	i.logs = append(i.logs, rememberedLog{id, text})
	i.logs = slices.Delete(i.logs, 0, max(len(i.logs)-maxRememberedLogs, 0))
}

func (i *inspector) recall(id task.ExecutorID) []byte {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, l := range i.logs {
		if l.executor == id {
			return l.text
		}
	}
	return nil
}
