package yarn

import (
	"slices"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/hadoop/yarnrpc"
	"github.com/hibana-go/hibana/internal/task"
)

// A NodeManager follows SIGTERM with SIGKILL a quarter of a second later, unless it is configured otherwise. So
// it is the ResourceManager's notices that give an executor the time to leave.

// passOn tells the drivers of the executors that a notice is about. The caller holds the lock.
func (a *allocator) passOn(notice yarnrpc.Notice) {
	for id, e := range a.executors {
		if !e.stopping && !e.noticed && (slices.Contains(notice.Nodes, e.container.NodeID) || slices.Contains(notice.Containers, id)) {
			e.noticed = true
			a.log.Info("YARN will take an executor away", "executor", e.id, "container", id.String())
			e.pool.feed.Send(cluster.Leaving{Executor: e.id})
		}
	}
}

// replace stops counting an executor toward its pool's demand.
func (a *allocator) replace(id task.ExecutorID) {
	a.change(func() {
		for _, e := range a.executors {
			if e.id == id {
				e.discount()
			}
		}
	})
}

func (e *executor) discount() {
	if !e.discounted {
		e.discounted = true
		e.pool.perHost[e.container.NodeID.Host]--
	}
}
