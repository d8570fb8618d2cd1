package remote

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/hibana-go/hibana/internal/data/block"
	"github.com/hibana-go/hibana/internal/engine/executor/control"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/task"
)

// replicas keeps cached blocks on as many executors as their RDDs ask for. An executor that is leaving does not count.
type replicas struct {
	backend *Backend

	// mu is held while asking the driver, but never while telling it something, which may lead back here.
	mu   sync.Mutex
	rdds map[task.RDDID]*replicated
	// made counts the copies that each executor was told to make.
	made map[task.ExecutorID]int
	// changed is closed and replaced whenever a copy may have ended.
	changed chan struct{}
}

// replicated is an RDD whose blocks several executors should hold.
type replicated struct {
	storage block.Storage
	// copying has, for each partition that has been stored, the executors that are copying it. underWay counts them all.
	copying  map[int][]task.ExecutorID
	underWay int
}

func (rdd *replicated) setCopying(partition int, executors []task.ExecutorID) {
	rdd.underWay += len(executors) - len(rdd.copying[partition])
	rdd.copying[partition] = executors
}

func newReplicas(b *Backend) *replicas {
	return &replicas{backend: b, rdds: map[task.RDDID]*replicated{}, made: map[task.ExecutorID]int{}, changed: make(chan struct{})}
}

// change calls f under the lock, and wakes those who await copies.
func (r *replicas) change(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
	close(r.changed)
	r.changed = make(chan struct{})
}

// add takes a block that a task has stored.
func (r *replicas) add(id task.BlockID, storage block.Storage) {
	r.change(func() {
		if r.rdds[id.RDD] == nil {
			r.rdds[id.RDD] = &replicated{storage: storage, copying: map[int][]task.ExecutorID{}}
		}
		r.orderCopies(id, r.backend.stayingPeers())
	})
}

// repair follows the coming or going of an executor.
func (r *replicas) repair() {
	r.change(func() {
		peers := r.backend.stayingPeers()
		for id, rdd := range r.rdds {
			for partition := range rdd.copying {
				r.orderCopies(task.BlockID{RDD: id, Partition: partition}, peers)
			}
		}
	})
}

// isCopying reports whether a copy of a block has been ordered and not yet answered.
func (r *replicas) isCopying(id task.BlockID) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.rdds[id.RDD] != nil && len(r.rdds[id.RDD].copying[id.Partition]) > 0
}

func (r *replicas) forget(id task.RDDID) { r.change(func() { delete(r.rdds, id) }) }

// orderCopies orders the copies that a block lacks, as far as there are executors for them.
func (r *replicas) orderCopies(id task.BlockID, peers []*peer) {
	rdd, holders := r.rdds[id.RDD], r.backend.driver.BlockLocations(id)
	var copying []task.ExecutorID
	var taken []*peer
	for _, p := range peers {
		isCopying := slices.Contains(rdd.copying[id.Partition], p.ID)
		if isCopying {
			copying = append(copying, p.ID)
		}
		if isCopying || slices.Contains(holders, p.ID) {
			taken = append(taken, p)
		}
	}
	for len(holders) > 0 && len(taken) < min(rdd.storage.Replicas, len(peers)) {
		p := r.place(peers, taken)
		r.made[p.ID]++
		p.Link.Send(control.Replicate{Block: id, Level: rdd.storage.Level, Holders: holders})
		taken, copying = append(taken, p), append(copying, p.ID)
	}
	rdd.setCopying(id.Partition, copying)
}

// place prefers a host that has no copy, and then the executor that has been given the fewest.
func (r *replicas) place(peers, taken []*peer) (best *peer) {
	onHost := map[string]int{}
	for _, p := range taken {
		onHost[p.Host]++
	}
	for _, p := range peers {
		if !slices.Contains(taken, p) && (best == nil || cmp.Or(onHost[p.Host]-onHost[best.Host], r.made[p.ID]-r.made[best.ID]) < 0) {
			best = p
		}
	}
	return best
}

// copied takes an executor's answer to the order to copy a block.
func (r *replicas) copied(by task.ExecutorID, b block.Status) {
	r.mu.Lock()
	rdd := r.rdds[b.ID.RDD]
	wanted := rdd != nil && slices.Contains(rdd.copying[b.ID.Partition], by)
	r.mu.Unlock()
	if !wanted { // the RDD's blocks have since been removed
		return
	}
	if !b.Gone() {
		r.backend.driver.BlockMoved(by, b) // first, so that whoever awaits the copy then finds it
	}
	r.change(func() {
		rdd.setCopying(b.ID.Partition, slices.DeleteFunc(slices.Clone(rdd.copying[b.ID.Partition]), func(id task.ExecutorID) bool { return id == by }))
	})
}

// await returns once no block of a node or its ancestors is being copied, or ctx or the backend has ended.
func (r *replicas) await(ctx context.Context, n *plan.Node) {
	lineage := sync.OnceValue(n.Ancestry) // it may be long, and most programs have no replicas
	for {
		r.mu.Lock()
		changed, busy := r.changed, map[task.RDDID]bool{}
		for id, rdd := range r.rdds {
			if rdd.underWay > 0 {
				busy[id] = true
			}
		}
		r.mu.Unlock()
		if len(busy) == 0 || !slices.ContainsFunc(lineage(), func(n *plan.Node) bool { return busy[n.ID] }) {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		case <-r.backend.ctx.Done():
			return
		}
	}
}
