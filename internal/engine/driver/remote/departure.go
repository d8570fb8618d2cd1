package remote

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/engine/executor/control"
	"github.com/hibana-go/hibana/internal/engine/scheduler"
	"github.com/hibana-go/hibana/internal/sys/mailbox"
	"github.com/hibana-go/hibana/internal/task"
)

const (
	// departureStep is how often a departure looks at what is left to do.
	departureStep = 20 * time.Millisecond
	// One transfer ends with the map output that brings it to either limit. The scheduler hears of whole
	// transfers, so small ones save more when time runs out, and large ones change its tables less often.
	transferOutputs = 64
	transferBytes   = 32 << 20
)

// departure decommissions an executor: it moves the executor's map output and cached blocks to those that stay,
// while its tasks finish, and then lets it go. Apart from answers and ended, it belongs to the goroutine of run.
type departure struct {
	backend *Backend
	leaver  *peer
	answers *mailbox.Mailbox[control.Adopted]
	// ended is set once the executor is let go.
	ended atomic.Bool

	// transfers holds those that are under way, by their first attempt.
	transfers map[task.ID]transfer
	// given counts the bytes that each executor was told to copy.
	given          map[task.ExecutorID]int64
	outputFailures map[task.ID]int
	blockTries     map[task.BlockID]int
	lastFailure    string
}

type transfer struct {
	to       *peer
	attempts []task.ID
}

// decommission starts the departure of an executor, unless that has begun.
func (b *Backend) decommission(id task.ExecutorID) {
	p := b.peer(id)
	if p == nil {
		b.roster.Dismiss(id, "decommissioned before it was used")
		return
	}
	d := &departure{
		backend: b, leaver: p, answers: mailbox.New[control.Adopted](), transfers: map[task.ID]transfer{},
		given: map[task.ExecutorID]int64{}, outputFailures: map[task.ID]int{}, blockTries: map[task.BlockID]int{},
	}
	if !p.departure.CompareAndSwap(nil, d) {
		return
	}
	if !b.driver.ExecutorLeaving(id) { // some managers stop executors with SIGTERM
		d.ended.Store(true)
		b.roster.Dismiss(id, "released")
		return
	}
	b.cfg.Application.Log.Info("an executor is leaving", "executor", id, "host", p.Host)
	go d.run()
}

// adopted takes an executor's answer to the order to copy map output.
func (b *Backend) adopted(by task.ExecutorID, answer control.Adopted) {
	b.driver.OutputsCopied(by, answer.Order.Shuffle, answer.Copied) // first, so that the departure does not order them again
	if leaver := b.peer(answer.Order.From); leaver != nil {
		leaver.departure.Load().answers.Put(answer)
	}
}

func (p *peer) isLeaving() bool { return p.departure.Load() != nil }

// stayingPeers returns the executors that may be given data.
func (b *Backend) stayingPeers() []*peer { return slices.DeleteFunc(b.allPeers(), (*peer).isLeaving) }

func (d *departure) run() {
	b, id := d.backend, d.leaver.ID
	b.roster.Replace(id)
	b.replicas.repair()
	began, lastHadPeers := time.Now(), time.Now()
	timeout := conf.DecommissionTimeout.Get(b.settings)
	for tick := time.Tick(departureStep); ; {
		d.settleTransfers()
		held, peers := b.driver.Holdings(id), b.stayingPeers()
		if b.peer(id) == nil {
			return
		}
		if len(peers) > 0 {
			lastHadPeers = time.Now()
		}
		outputsPending, blocksPending := d.moveOutputs(held.Shuffles, peers), d.moveBlocks(held.Blocks, peers)

		switch {
		case held.Tasks == 0 && !outputsPending && !blocksPending:
			d.end(held, d.lastFailure)
		case held.Tasks == 0 && len(peers) == 0 && time.Since(lastHadPeers) >= conf.DecommissionPeerTimeout.Get(b.settings):
			d.end(held, "no other executor came within "+conf.DecommissionPeerTimeout.Name)
		case timeout > 0 && time.Since(began) >= timeout:
			d.end(held, "it reached "+conf.DecommissionTimeout.Name)
		default:
			select {
			case <-tick:
				continue
			case <-b.ctx.Done():
				d.leaver.Link.Close()
			}
		}
		return
	}
}

// end lets the executor go. The cause says why it still holds something, and is empty if the settings ask for that.
func (d *departure) end(held scheduler.Holdings, cause string) {
	b, id, reason, outputs := d.backend, d.leaver.ID, "decommissioned", 0
	for _, sh := range held.Shuffles {
		outputs += len(sh.Outputs)
	}
	if cause != "" && held.Tasks+outputs+len(held.Blocks) > 0 {
		reason += ", with a loss: " + cause
		b.cfg.Application.Log.Warn("an executor left before it could hand everything over", "executor", id, "cause", cause,
			"tasks", held.Tasks, "outputs", outputs, "blocks", len(held.Blocks))
	}
	d.ended.Store(true)
	b.driver.ExecutorLost(id, reason, true) // first, so that a task whose fetch breaks is not sent back to it
	b.roster.Dismiss(id, reason)
}

// settleTransfers forgets the transfers that have been answered, and those whose executor is gone.
func (d *departure) settleTransfers() {
	for _, answer := range d.answers.Take(nil) {
		delete(d.transfers, answer.Order.Attempts[0])
		d.lastFailure = cmp.Or(answer.Failure, d.lastFailure)
		for _, attempt := range answer.Order.Attempts {
			if !slices.Contains(answer.Copied, attempt) {
				d.outputFailures[attempt]++
			}
		}
	}
	for first, t := range d.transfers {
		if d.backend.peer(t.to.ID) == nil {
			delete(d.transfers, first)
		}
	}
}

// moveOutputs starts as many transfers as may go on, and reports whether any output is still to be moved.
func (d *departure) moveOutputs(shuffles []scheduler.ShuffleHolding, peers []*peer) (pending bool) {
	settings := d.backend.settings
	if !conf.HandOverData.Get(settings) || !conf.HandOverShuffles.Get(settings) {
		return false
	}
	underWay := map[task.ID]bool{}
	for _, t := range d.transfers {
		for _, attempt := range t.attempts {
			underWay[attempt] = true
		}
	}
	tries, transfers := conf.HandOverTries.Get(settings), conf.HandOverTransfers.Get(settings)
	for _, sh := range shuffles {
		var waiting []task.MapOutput
		for _, out := range sh.Outputs {
			if d.outputFailures[out.Attempt] < tries {
				pending = true
				if !underWay[out.Attempt] {
					waiting = append(waiting, out)
				}
			}
		}
		// A few outputs are still spread over the peers, which will have to serve them.
		for share := min(len(waiting)/max(len(peers), 1)+1, transferOutputs); len(waiting) > 0 && len(peers) > 0 && len(d.transfers) < transfers; {
			waiting = waiting[d.startTransfer(sh, waiting[:min(share, len(waiting))], peers):]
		}
	}
	return pending
}

// startTransfer orders a copy of the first outputs, and returns how many those are.
func (d *departure) startTransfer(sh scheduler.ShuffleHolding, outputs []task.MapOutput, peers []*peer) int {
	// The leaver's host is likely to be going away as a whole, so another is better, unless a copy has failed there.
	risk := func(p *peer) int {
		if p.Host == d.leaver.Host && d.outputFailures[outputs[0].Attempt] == 0 {
			return 1
		}
		return 0
	}
	to := slices.MinFunc(peers, func(a, b *peer) int { return cmp.Or(risk(a)-risk(b), cmp.Compare(d.given[a.ID], d.given[b.ID])) })
	order, size := control.Adopt{From: d.leaver.ID, Shuffle: sh.Shuffle, Outputs: map[int]task.MapOutput{}}, int64(0)
	for _, out := range outputs {
		order.Attempts, size = append(order.Attempts, out.Attempt), size+out.Bytes+1
		order.Outputs[sh.MapPartitions[out.Attempt]] = out
		if size >= transferBytes {
			break
		}
	}
	d.given[to.ID] += size
	d.transfers[order.Attempts[0]] = transfer{to, order.Attempts}
	to.Link.Send(order)
	return len(order.Attempts)
}

// moveBlocks has each block copied as a replica would be, and reports whether any is still to be moved.
func (d *departure) moveBlocks(blocks []task.BlockID, peers []*peer) (pending bool) {
	b := d.backend
	if !conf.HandOverData.Get(b.settings) || !conf.HandOverBlocks.Get(b.settings) {
		return false
	}
	for _, id := range blocks {
		storage, persisted := b.driver.StorageOf(id.RDD)
		switch {
		case !persisted:
		case len(peers) == 0 || b.replicas.isCopying(id):
			pending = true
		case d.blockTries[id] < conf.HandOverTries.Get(b.settings):
			d.blockTries[id]++
			b.replicas.add(id, storage)
			pending = true
		default:
			d.lastFailure = fmt.Sprintf("no executor could take partition %d of RDD %d", id.Partition, id.RDD)
		}
	}
	return pending
}
