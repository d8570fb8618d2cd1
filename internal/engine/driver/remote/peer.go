package remote

import (
	"errors"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/hibana-go/hibana/internal/data/closure"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/engine/driver/membership"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/executor/control"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/task"
)

// peer is an executor that takes orders.
type peer struct {
	*membership.Member
	// departure is set once it is leaving.
	departure atomic.Pointer[departure]

	// What it has been sent. These belong to the driver's lane of orders.
	stages   map[task.StageID]bool
	versions map[task.ShuffleID]int
	plugins  int
}

func (b *Backend) register(theirs string) (control.Application, error) {
	ours, err := control.Fingerprint()
	if err == nil && theirs != ours {
		err = errors.New("the executor does not run the same binary as the driver")
	}
	if err != nil {
		return control.Application{}, err
	}
	return control.Application{Settings: storage.ExecutorSettings(b.settings), Memory: b.cfg.Application.Memory, Limits: b.cfg.Limits}, nil
}

// serve lasts as long as an executor's link. All news of the executor reaches the driver from here, and so in order.
func (b *Backend) serve(described control.Member, link *control.DriverLink) {
	defer link.Close()
	m := b.roster.Join(described, link)
	if m == nil {
		return
	}
	b.addPeer(m)
	b.driver.ExecutorAdded(event.ExecutorAdded{
		Executor: m.ID, Host: m.Host, Address: m.Address, Cores: m.Cores, Memory: memory.BudgetFor(b.cfg.Application.Memory),
	})
	b.replicas.repair()

	loss, ok := b.roster.Serve(m, func(reports []control.Report) { b.receive(m.ID, reports) })
	// Whose fault the loss is stays the manager's word, since it also sends SIGTERM to one that takes too much memory.
	if d := b.peer(m.ID).departure.Load(); ok && loss.Blameless && d != nil && !d.ended.Load() && b.driver.Err() == nil {
		b.cfg.Application.Log.Warn("an executor was stopped before it had finished leaving; give it a longer grace period", "executor", m.ID, "reason", loss.Reason)
	}
	if ok && !loss.Blameless && b.driver.Err() == nil {
		b.cfg.Application.Log.Warn("lost an executor", "executor", m.ID, "host", m.Host, "reason", loss.Reason)
	}
	b.driver.ExecutorLost(m.ID, loss.Reason, loss.Blameless)
	b.removePeer(m)
	b.replicas.repair()
}

// addPeer introduces an executor and the others to each other.
func (b *Backend) addPeer(m *membership.Member) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, other := range b.peers {
		other.Link.Send(control.AddPeer{ID: m.ID, Address: m.Address})
		m.Link.Send(control.AddPeer{ID: other.ID, Address: other.Address})
	}
	b.peers[m.ID] = &peer{Member: m, stages: map[task.StageID]bool{}, versions: map[task.ShuffleID]int{}}
}

func (b *Backend) removePeer(m *membership.Member) {
	b.mu.Lock()
	delete(b.peers, m.ID)
	b.mu.Unlock()
	b.parcels.origin.PeerLost(m.Address)
	b.sendAll(control.RemovePeer{ID: m.ID})
}

// peer returns nil for an executor that is gone.
func (b *Backend) peer(id task.ExecutorID) *peer {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.peers[id]
}

func (b *Backend) allPeers() []*peer {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Collect(maps.Values(b.peers))
}

// receive passes on reports in order. Tasks that ended one after another go together, so the scheduler decides once for them all.
func (b *Backend) receive(from task.ExecutorID, reports []control.Report) {
	var ended []executor.Result
	passOn := func() {
		if len(ended) > 0 {
			b.driver.TasksEnded(ended...)
			ended = nil
		}
	}
	for _, report := range reports {
		switch report := report.(type) {
		case control.Ended:
			report.Result.Err = closure.UnmarshalError(report.Failure)
			ended = append(ended, report.Result)
		case control.Noticed:
			b.driver.Notice(from, report.Notice)
		case control.Stuck:
			passOn()
			b.replaceStuck(from)
		case control.Evicted:
			passOn()
			b.driver.BlockMoved(from, report.Block)
		case control.Replicated:
			passOn()
			b.replicas.copied(from, report.Block)
		case control.Leaving:
			b.decommission(from) // before the tasks that ended with it free their cores
		case control.Adopted:
			passOn()
			b.adopted(from, report)
		}
	}
	passOn()
}
