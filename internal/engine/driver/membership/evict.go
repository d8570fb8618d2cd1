package membership

import "github.com/hibana-go/hibana/internal/task"

// Evict gives up an executor that is of no more use, and has the manager start another. No task is blamed for the loss.
// It reports whether the executor was a member.
func (r *Roster) Evict(id task.ExecutorID, reason string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.members[id] == nil {
		return false
	}
	r.giveUp(id)
	return r.remove(id, Loss{Reason: reason, Blameless: true})
}
