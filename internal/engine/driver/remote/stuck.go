package remote

import (
	"fmt"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/task"
)

// replaceStuck replaces an executor whose cores are all held by killed tasks, if other tasks need them.
// Until they do, it is worth more for the shuffle output and the blocks that it holds.
func (b *Backend) replaceStuck(id task.ExecutorID) {
	reason := fmt.Sprintf("cancelled tasks held all its cores for %v (%s)", conf.ReaperKillTimeout.Get(b.settings), conf.ReaperKillTimeout.Name)
	if b.driver.HasWaitingTasks() && b.roster.Evict(id, reason) {
		b.cfg.Application.Log.Warn("replacing an executor", "executor", id, "reason", reason)
	}
}
