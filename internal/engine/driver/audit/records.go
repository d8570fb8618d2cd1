package audit

import (
	"cmp"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/plan"
)

// keptRecords is how many of its latest records a watcher holds, to see whether they change.
const keptRecords = 1024

// A watcher is an operator between two others, which checks the records that pass.
type watcher struct {
	task               *taskAudit
	producer, consumer string
	// lends is set if the producer is one of the engine's untyped operators, which may reuse a record's memory.
	lends bool

	// digests has one for each pass.
	digests [2]digest
	// kept is a ring, whose oldest is at the number of records so far.
	kept    []keptRecord
	records int
	buffer  []byte
}

// keptRecord is a shallow copy of a record, and the hash that it had when it was emitted.
type keptRecord struct {
	value codec.Values
	hash  uint64
}

// digest stands for a series of records.
type digest struct {
	count int
	// inOrder depends on their order, and inAnyOrder does not.
	inOrder, inAnyOrder uint64
}

func (d *digest) add(hash uint64) {
	const odd = 0x9e3779b97f4a7c15
	*d = digest{d.count + 1, (d.inOrder^d.inOrder>>32)*odd + hash, d.inAnyOrder + hash}
}

// watch returns a node that stands for n and checks its records.
func (t *taskAudit) watch(n *plan.Node, consumer string) *plan.Node {
	w := &watcher{task: t, producer: t.describe(n.ID), consumer: consumer}
	_, w.lends = n.Op.(executor.UntypedOp)
	t.watchers = append(t.watchers, w)
	return nodeAbove(n, w)
}

// Compute implements [executor.UntypedOp].
func (w *watcher) Compute(c *executor.Call, yield func(codec.Values) bool) bool {
	return c.ReadEach(0, func(record codec.Values) bool {
		emitted := w.before(record)
		more := yield(record)
		if !record.Type().PointerFree() {
			w.after(emitted)
		}
		return more
	})
}

func (w *watcher) before(record codec.Values) keptRecord {
	w.task.mu.Lock()
	defer w.task.mu.Unlock()
	emitted := keptRecord{hash: w.hash(record)}
	w.digests[w.task.pass].add(emitted.hash)
	if !record.Type().PointerFree() {
		emitted.value = record.Type().Make(1) // the record itself is only lent
		emitted.value.CopyFrom(record)
	}
	return emitted
}

// after checks a record that the consumer has dealt with, and keeps it for another look.
func (w *watcher) after(emitted keptRecord) {
	t := w.task
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.changedInput == "" && w.hash(emitted.value) != emitted.hash {
		t.changedInput = fmt.Sprintf("%s: the function changed a record that it was given, which earlier steps and other records "+
			"may share. Change a copy, such as one from slices.Clone.", w.consumer)
	}
	if w.lends {
		return
	}
	if len(w.kept) < keptRecords {
		w.kept = append(w.kept, emitted)
	} else {
		w.verify(w.kept[w.records%keptRecords])
		w.kept[w.records%keptRecords] = emitted
	}
	w.records++
}

func (w *watcher) verify(records ...keptRecord) {
	for _, r := range records {
		if w.task.changedOutput == "" && w.hash(r.value) != r.hash {
			w.task.changedOutput = fmt.Sprintf("%s: a record changed after it was emitted, so a later step that holds it sees other data. "+
				"Make a new slice, map or pointer for each record, and change none that you have emitted or received.", w.producer)
		}
	}
}

// hash is the same for all records that cannot be encoded. Those may still pass from one narrow step to the next.
func (w *watcher) hash(record codec.Values) uint64 {
	w.buffer, _ = record.Append(w.buffer[:0])
	return xxh3.Hash(w.buffer)
}

// A repeater is the last operator of a stage. It computes the partition again, as a retry would, but for no sink.
type repeater struct{ task *taskAudit }

// Compute implements [executor.UntypedOp].
func (r repeater) Compute(c *executor.Call, yield func(codec.Values) bool) bool {
	records, skim := 0, c.Skim()
	complete := c.ReadEach(0, func(record codec.Values) bool {
		records++
		return yield(record)
	})
	c.Check()

	// The second pass must leave no trace in what the sink and the driver see.
	metrics, skimmed := c.Metrics, c.Skim()
	r.task.startSecondPass()
	c.SetSkim(skim)
	c.ReadEach(0, func(codec.Values) bool {
		records--
		return records > 0 || records == 0 && complete
	})
	c.SetSkim(skimmed)
	c.Metrics = metrics
	r.task.comparePasses()
	return complete
}

func (t *taskAudit) startSecondPass() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pass = 1
}

// comparePasses blames a difference in the stage's records on the first step whose records differ.
func (t *taskAudit) comparePasses() {
	t.mu.Lock()
	defer t.mu.Unlock()
	last := t.watchers[len(t.watchers)-1]
	for _, w := range t.watchers {
		first, second := w.digests[0], w.digests[1]
		if last.digests[0] != last.digests[1] && first != second {
			t.differs = cmp.Or(t.differs, w.producer+": "+difference(first, second))
		}
	}
	for _, w := range t.watchers {
		w.digests = [2]digest{}
	}
	t.pass = 0
}

func difference(first, second digest) string {
	const consequence = " when a partition was computed again, as it is after a failure and for each action, each part of a RandomSplit and each sort. "
	if first.count == second.count && first.inAnyOrder == second.inAnyOrder {
		return "the same records came in another order" + consequence +
			"Range over slices.Sorted(maps.Keys(m)) and not over a map, and emit from goroutines in a fixed order."
	}
	return "other records came" + consequence +
		"Leave out the clock, unseeded random numbers and the order of maps, or pass rddtest.ComputeOnce() if this is meant."
}
