package status

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/ui/human"
)

const (
	// noticeable is the least lost time that deserves a finding.
	noticeable = 250 * time.Millisecond
	// A task stands out at this many times the median's run time, or its data.
	slowFactor, dataFactor = 3, 2
)

// Finding is a reason why a stage is slow, and what to change.
type Finding struct {
	Cause   Cause
	Problem string
	// Advice has code and settings between backticks, and nothing of the user's.
	Advice string
}

// Cause is a kind of [Finding], named for people.
type Cause string

// The causes.
const (
	Unsplittable Cause = "Unsplittable file"
	Skew         Cause = "Skewed partition"
	Straggler    Cause = "Straggler"
	IdleCores    Cause = "Idle cores"
	Spill        Cause = "Spill"
	Recomputed   Cause = "Computed twice"
	Evicted      Cause = "Cache too small"
)

// Diagnose says why the stage is slow, if it can tell.
func (d StageDetail) Diagnose() []Finding {
	pace := d.pace()
	// An unsplittable file makes a skewed partition, which leaves cores idle: name only the deepest cause.
	imbalance := cmp.Or(d.unsplittable(pace), d.hotPartition(pace), d.outlier(pace), d.idleCores(pace))
	return slices.DeleteFunc([]Finding{imbalance, d.spill(pace, imbalance.Cause == Skew), d.recomputed()}, func(f Finding) bool { return f.Cause == "" })
}

// pace compares a stage's slowest task with the others that succeeded.
type pace struct {
	slowest              *Task
	others               int
	time, bytes, records int64 // the others' medians
}

func (t *Task) workTime() time.Duration {
	if t.State == Running {
		return t.Duration
	}
	return t.Metrics.RunTime
}

func (t *Task) bytesRead() int64   { return t.Metrics.Input.Bytes + t.Metrics.ShuffleRead.Bytes }
func (t *Task) recordsRead() int64 { return t.Metrics.Input.Records + t.Metrics.ShuffleRead.Records }

func (d StageDetail) pace() pace {
	p := pace{slowest: new(Task)}
	for _, t := range d.TaskList {
		if (t.State == Succeeded || t.State == Running) && t.workTime() > p.slowest.workTime() {
			p.slowest = t
		}
	}
	d.TaskList = slices.DeleteFunc(slices.Clone(d.TaskList), func(t *Task) bool { return t == p.slowest || t.State != Succeeded })
	if p.others = len(d.TaskList); p.others > 0 {
		p.time = d.Quantiles(func(t *Task) int64 { return int64(t.workTime()) }, 0.5)[0]
		p.bytes = d.Quantiles((*Task).bytesRead, 0.5)[0]
		p.records = d.Quantiles((*Task).recordsRead, 0.5)[0]
	}
	return p
}

func (p pace) standsOut() bool {
	return p.others > 0 && isSlow(p.slowest.workTime(), time.Duration(p.time))
}

func isSlow(took, usual time.Duration) bool {
	return took >= slowFactor*usual && took-usual >= noticeable
}

func (d StageDetail) leavesCoresIdle(p pace) bool {
	return d.whole() && 2*d.NumTasks <= d.Cores && p.slowest.workTime() >= noticeable
}

func (d StageDetail) unsplittable(p pace) Finding {
	if !p.standsOut() && !d.leavesCoresIdle(p) {
		return Finding{}
	}
	for _, n := range d.Graph.Nodes {
		for _, note := range n.Notes {
			// Past a union or a coalesce, the source's partition numbers are not the stage's.
			isSlowest := note.Partition == int(p.slowest.Partition) || n.Partitions != d.Partitions
			if n.Computed && note.Kind == event.Unsplittable && isSlowest {
				return Finding{Unsplittable,
					fmt.Sprintf("%s (%s) cannot be split, so one task reads all of it; the slowest task %s.", path.Base(note.Path), human.Bytes(note.Bytes), p.slowest.took()),
					"Store it uncompressed or as several smaller files, or call `Repartition` right after reading it."}
			}
		}
	}
	return Finding{}
}

func (t *Task) took() string {
	if t.State == Running {
		return "has run for " + human.Duration(t.workTime())
	}
	return "took " + human.Duration(t.workTime())
}

func (d StageDetail) outlier(p pace) Finding {
	if !p.standsOut() {
		return Finding{}
	}
	t := p.slowest
	slow := fmt.Sprintf("Partition %d %s against a median of %s", t.Partition, t.took(), human.Duration(time.Duration(p.time)))
	var read string
	switch {
	case t.State == Running:
		return Finding{Straggler, slow + ".", "Take a CPU profile of its executor to see what it is doing."}
	case t.recordsRead() > 0 && t.recordsRead() >= dataFactor*p.records:
		read = fmt.Sprintf("%s against %s", human.Plural(t.recordsRead(), "record"), human.Count(p.records))
	case t.bytesRead() > 0 && t.bytesRead() >= dataFactor*p.bytes:
		read = fmt.Sprintf("%s against %s", human.Bytes(t.bytesRead()), human.Bytes(p.bytes))
	default:
		return Finding{Straggler, fmt.Sprintf("%s, on executor %s, with no sign of more data.", slow, d.Executors[t.Executor].ID),
			"Look for records that are costly to process. If the machine is slow, set `spark.speculation=true`."}
	}
	advice := "Even out the input files, or lower `spark.files.maxPartitionBytes`."
	if t.Metrics.ShuffleRead.Bytes > t.Metrics.Input.Bytes {
		advice = d.hotKeyAdvice()
	}
	return Finding{Skew, slow + ", because it read " + read + ".", advice}
}

func (d StageDetail) idleCores(p pace) Finding {
	if !d.leavesCoresIdle(p) || d.State == Failed {
		return Finding{}
	}
	return Finding{IdleCores,
		fmt.Sprintf("The stage has %s for %s.", human.Plural(d.NumTasks, "task"), human.Plural(d.Cores, "core")),
		fmt.Sprintf("Pass `rdd.Partitions(%d)` to the source or shuffle that it reads.", 2*d.Cores)}
}

func (d StageDetail) spill(p pace, isSkewed bool) Finding {
	all, slowest := d.Metrics.SpilledBytes, p.slowest.Metrics.SpilledBytes
	problem := fmt.Sprintf("Tasks held more than fits in memory, and spilled %s to disk.", human.Bytes(all))
	switch {
	case all == 0 || d.Duration < noticeable:
		return Finding{}
	case p.standsOut() && slowest > all/2: // more partitions would not split a hot key
		return Finding{Spill,
			fmt.Sprintf("Partition %d held more than fits in memory, and spilled %s to disk.", p.slowest.Partition, human.Bytes(slowest)),
			"Even out the partitions, or raise `spark.executor.memory`."}
	case isSkewed || d.State == Failed: // a hot key may be the cause here too
		return Finding{Spill, problem, "Raise `spark.executor.memory` to spill less."}
	default:
		return Finding{Spill, problem,
			fmt.Sprintf("Give each task less, with `rdd.Partitions(%d)` on the source or shuffle that it reads, or raise `spark.executor.memory`.", 4*d.Partitions)}
	}
}

func (d StageDetail) recomputed() Finding {
	if d.Duration < noticeable {
		return Finding{}
	}
	for _, n := range d.Graph.Nodes { // the nearest to the result saves the most
		inMemory := n.Operation == "Parallelize" || n.Operation == "Range"
		switch {
		case n.Earlier == 0 || inMemory:
		case n.WasPersisted && n.Level == event.MemoryOnly:
			return Finding{Evicted,
				fmt.Sprintf("%s is cached, but only %s of its %s were still in memory, so the rest were computed again.", n.Label(), human.Count(n.Cached), human.Plural(n.Partitions, "partition")),
				"Use `Persist(rdd.MemoryAndDisk)`, or raise `spark.executor.memory`."}
		case n.Level == "":
			return Finding{Recomputed,
				fmt.Sprintf("%s was computed in stage %d, and again here.", n.Label(), n.Earlier),
				"Call `Cache` on it before its first use."}
		default:
			return Finding{} // it is on its way into the cache, and those behind it are computed for that
		}
	}
	return Finding{}
}
