package scheduler

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/human"
)

// This file shares the hot partitions of a join between tasks, as [plan.Share] describes. The pieces are the tasks of
// one more map stage, so they are tried again and recovered like any others. The cuts follow from sizes alone.

const (
	// minHotBytes and minPieceBytes are low, since the work on a record may be any number of times its size.
	minHotBytes, minPieceBytes = 64 << 10, 8 << 10
	maxSharedPartitions        = 64
	maxPieces                  = 256
	// Every piece that is cut by rows repeats the join, so they are few, and only of a partition that is quick to join.
	maxRowPieces, maxRowPartitionBytes = 4, 32 << 20
	// A piece stores up to storedFactor times its input, and at least minStoredBytes.
	storedFactor, minStoredBytes = 8, 4 << 20
)

// sharing is what a stage has decided about its hot partitions.
type sharing struct {
	isDecided bool
	choice    event.Choice // zero if no partition is hot
	// pieces is nil if no partition is shared.
	pieces *shuffle
	// shares has those of the stage's tasks that gather, by index.
	shares map[int]plan.Share
}

// share looks for hot partitions in a stage that has become ready. If it shares any, the stage must now wait for their pieces.
func (s *Scheduler) share(st *stage) (waits bool) {
	if st.sharing.isDecided || st.Helps != nil || s.cfg.WholePartitions {
		return false
	}
	st.sharing.isDecided = true
	// A job such as Take, which leaves out some partitions, may also stop early in the others.
	join := st.SharedJoin()
	if join == nil || st.Tasks < 2 || st.Tasks != join.Partitions {
		return false
	}
	sk := s.skewOf(join)
	if !sk.isHot() {
		return false
	}
	_, divisible := st.Sink.(plan.DivisibleSink)
	if sk.hasWork = join != st.Node; !sk.hasWork && !divisible && !sk.forced {
		return false
	}
	st.sharing.choice = event.Choice{What: "The join's hot partition was not shared between tasks.", Why: sk.describe()}
	if !divisible && !st.Node.Type().IsPlain() {
		st.sharing.choice.Why += " But the stage's records hold pointers, interfaces or functions, which might not survive being stored."
		return false
	}
	pieces := sk.cutAll(st)
	if len(pieces) == 0 {
		st.sharing.choice.Why += " But most of it is on the right side, which every task would have to read: put the large side on the left."
		return false
	}
	s.addPieces(st, pieces)
	s.replan(st.jobs...)
	return true
}

// addPieces gives a stage the map stage that computes the pieces of some of its tasks.
func (s *Scheduler) addPieces(st *stage, byIndex map[int][]plan.Piece) {
	s.lastPieces--
	sh := &shuffle{id: s.lastPieces}
	helper := &stage{Stage: &Stage{Stage: plan.Stage{Node: st.Node, Shuffle: sh.id}, Helps: st.Stage}, output: sh, product: &sh.product}
	st.sharing.pieces, st.sharing.shares = sh, map[int]plan.Share{}
	for index := range st.tasks {
		pieces := byIndex[index]
		if pieces != nil {
			st.sharing.shares[index] = plan.Share{Shuffle: sh.id, Pieces: pieces, First: len(helper.pieces), Gathers: true}
		}
		for i := range pieces {
			helper.pieces = append(helper.pieces, plan.Share{Shuffle: sh.id, Pieces: pieces[i : i+1], First: len(helper.pieces)})
			helper.partitions = append(helper.partitions, st.partition(index))
		}
	}
	helper.Tasks = len(helper.pieces)
	sh.shuffle, sh.writer, sh.maps, sh.missing = sh, helper, helper.Tasks, helper.Tasks
	s.shuffles[sh.id] = sh
	st.sharing.choice.What = fmt.Sprintf("%s of the join went to %s, which ran first as a stage of their own.",
		human.Plural(len(byIndex), "large partition"), human.Plural(helper.Tasks, "task"))
	helper.Choices = []event.Choice{st.sharing.choice}
}

func (st *stage) shareOf(index int) plan.Share {
	if st.Helps != nil {
		return st.pieces[index]
	}
	return st.sharing.shares[index]
}

// skew is the sizes of a join's partitions.
type skew struct {
	leftByMap   []task.BlockSizes
	left, right []int64
	total       int64
	hottest     int
	// hasWork says that some operator follows the join.
	hasWork, forced bool
}

func (s *Scheduler) skewOf(join *plan.Node) *skew {
	left, right := &s.shuffles[join.Inputs[0].Shuffle.ID].sizes, &s.shuffles[join.Inputs[1].Shuffle.ID].sizes
	sk := &skew{leftByMap: left.byMap, left: left.ofReducers(join.Partitions), right: right.ofReducers(join.Partitions), forced: s.cfg.ForceChoices}
	for p := range join.Partitions {
		sk.total += sk.size(p)
		if sk.size(p) > sk.size(sk.hottest) {
			sk.hottest = p
		}
	}
	return sk
}

func (sk *skew) size(partition int) int64 { return sk.left[partition] + sk.right[partition] }

// usual returns the mean size of the partitions other than the hottest.
func (sk *skew) usual() int64 { return (sk.total - sk.size(sk.hottest)) / int64(len(sk.left)-1) }

// isHot asks more of a partition among many, since the others can then keep the cores busy while it runs.
func (sk *skew) isHot() bool {
	size := sk.size(sk.hottest)
	return sk.forced && size > 0 || size >= minHotBytes && size >= 2*sk.usual() && (size >= sk.total/32 || size >= 8*sk.usual())
}

func (sk *skew) describe() string {
	return fmt.Sprintf("Partition %d has %s of input, against a mean of %s for the others.", sk.hottest, human.Bytes(sk.size(sk.hottest)), human.Bytes(sk.usual()))
}

// cutAll returns the pieces of the hottest partition, and of any others that would then be the stage's longest tasks.
// They are by the index of the task, and leave out the tasks that are done.
func (sk *skew) cutAll(st *stage) map[int][]plan.Piece {
	target := max(min(sk.total/16, 2*sk.total/int64(len(sk.left))), minPieceBytes)
	if sk.isByRows(sk.hottest) {
		target = max(target, sk.size(sk.hottest)/maxRowPieces)
	}
	if sk.countPieces(sk.hottest, target) < 2 {
		return nil
	}
	var large []int
	for i, t := range st.tasks {
		if !t.done && sk.countPieces(st.partition(i), target) > 1 {
			large = append(large, i)
		}
	}
	slices.SortStableFunc(large, func(a, b int) int { return cmp.Compare(sk.size(st.partition(b)), sk.size(st.partition(a))) })
	pieces := map[int][]plan.Piece{}
	for _, i := range large[:min(len(large), maxSharedPartitions)] {
		pieces[i] = sk.cut(st.partition(i), sk.countPieces(st.partition(i), target))
	}
	return pieces
}

// isByRows reports whether the right side is what makes a partition large.
func (sk *skew) isByRows(partition int) bool {
	if sk.right[sk.hottest] <= sk.left[sk.hottest] && !sk.forced {
		return false
	}
	return sk.right[partition] > sk.left[partition]
}

func (sk *skew) countPieces(partition int, target int64) int {
	size := sk.size(partition)
	count := (size + target*3/4) / target
	switch {
	case sk.forced:
		count = min(size, int64(2+partition%2))
	case !sk.isByRows(partition):
		// Each piece reads all of the right side. Together they may read twice the left side's size of it.
		count = min(count, max(2*sk.left[partition]/max(sk.right[partition], 1), 2), maxPieces)
	case size > maxRowPartitionBytes || !sk.hasWork:
		count = 1
	default:
		count = min(count, maxRowPieces)
	}
	return int(count)
}

// cut divides a partition into pieces that have about equal parts of the left side, or else of the rows.
func (sk *skew) cut(partition, count int) []plan.Piece {
	pieces := make([]plan.Piece, count)
	for i := range pieces {
		pieces[i] = plan.Piece{
			Index: i, Count: count, To: plan.Cut{Map: len(sk.leftByMap)}, ByRows: sk.isByRows(partition),
			MaxBytes: max(storedFactor*sk.size(partition)/int64(count), minStoredBytes),
		}
		if sk.forced && i == 1 {
			pieces[i].MaxBytes = 1
		}
	}
	next, passed := 1, int64(0)
	for m, sizes := range sk.leftByMap {
		block := sizes.Of(partition, len(sk.left))
		for ; next < count; next++ {
			start := sk.left[partition] * int64(next) / int64(count)
			if start >= passed+block {
				break
			}
			pieces[next-1].To = plan.Cut{Map: m, Offset: start - passed}
		}
		passed += block
	}
	for i := 1; i < count; i++ {
		pieces[i].From = pieces[i-1].To
	}
	return pieces
}
