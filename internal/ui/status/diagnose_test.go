package status

import (
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/event/eventtest"
	"github.com/hibana-go/hibana/internal/task"
)

func TestDiagnose(t *testing.T) {
	const ms = time.Millisecond
	text, parse := event.RDD{ID: 1, Operation: "TextFile"}, event.RDD{ID: 2, Operation: "Map"}
	cached := parse
	cached.Level = event.MemoryOnly
	gzipped := text
	gzipped.Notes = []event.Note{{Kind: event.Unsplittable, Partition: 0, Path: "/logs/big.gz", Bytes: 3 << 30}}
	// firstTakes makes partition 0 differ from the rest, which take 100 ms for 1,000 shuffled records.
	firstTakes := func(d time.Duration, records int64) func(int) task.Metrics {
		return func(p int) task.Metrics {
			if p == 0 {
				return task.Metrics{RunTime: d, ShuffleRead: task.Volume{Bytes: records, Records: records}}
			}
			return task.Metrics{RunTime: 100 * ms, ShuffleRead: task.Volume{Bytes: 1000, Records: 1000}}
		}
	}
	even := eventtest.Taking(100 * ms)
	one := func(partitions int, r event.RDD, metrics func(int) task.Metrics) func(*eventtest.Script) {
		return func(s *eventtest.Script) { s.Job(eventtest.Chain(2, 0, partitions, r), metrics) }
	}
	twice := func(first, second event.RDD, between ...event.Event) func(*eventtest.Script) {
		return func(s *eventtest.Script) {
			s.Job(eventtest.Chain(1, 0, 4, text, first), even)
			s.Emit(between...)
			s.Job(eventtest.Chain(2, 0, 4, text, second, event.RDD{ID: 3, Operation: "Filter"}), even)
		}
	}
	stored := func(partitions int) (events []event.Event) {
		for p := range partitions {
			events = append(events, &event.BlockStored{RDD: 2, Partition: p, Executor: "1"})
		}
		return events
	}
	for _, c := range []struct {
		name string
		run  func(*eventtest.Script)
		want string
	}{
		{"even", one(8, text, even), ""},
		{"uneven but brief", one(8, text, firstTakes(320*ms, 50_000)), ""},
		{"skew", one(8, text, firstTakes(4*time.Second, 50_000)),
			"Skewed partition: Partition 0 took 4.0 s against a median of 100 ms, because it read 50,000 records against 1,000."},
		{"straggler", one(8, text, firstTakes(4*time.Second, 1000)),
			"Straggler: Partition 0 took 4.0 s against a median of 100 ms, on executor 1, with no sign of more data."},
		{"still running", func(s *eventtest.Script) {
			s.StartJob("Count")
			s.Submit(eventtest.Chain(2, 0, 8, text))
			s.Launch(2, 0)
			for p := range 7 {
				s.Task(2, p+1, even(p))
			}
		}, "Straggler: Partition 0 has run for 700 ms against a median of 100 ms."},
		{"unsplittable among others", one(8, gzipped, firstTakes(4*time.Second, 50_000)),
			"Unsplittable file: big.gz (3.0 GiB) cannot be split, so one task reads all of it; the slowest task took 4.0 s."},
		{"unsplittable alone", one(1, gzipped, eventtest.Taking(time.Second)),
			"Unsplittable file: big.gz (3.0 GiB) cannot be split, so one task reads all of it; the slowest task took 1.0 s."},
		{"unsplittable and harmless", one(8, gzipped, even), ""},
		{"few tasks", one(2, text, eventtest.Taking(time.Second)), "Idle cores: The stage has 2 tasks for 4 cores."},
		{"spill", one(8, text, func(int) task.Metrics { return task.Metrics{RunTime: 100 * ms, SpilledBytes: 1 << 20} }),
			"Spill: Tasks held more than fits in memory, and spilled 8.0 MiB to disk."},
		{"spill that cost nothing", one(8, text, func(int) task.Metrics { return task.Metrics{RunTime: ms, SpilledBytes: 1 << 20} }), ""},
		{"spill of one partition", one(8, text, func(p int) task.Metrics {
			m := firstTakes(4*time.Second, 1<<20)(p)
			m.SpilledBytes = m.ShuffleRead.Bytes
			return m
		}), "Skewed partition: Partition 0 took 4.0 s against a median of 100 ms, because it read 1,048,576 records against 1,000." +
			"Spill: Partition 0 held more than fits in memory, and spilled 1.0 MiB to disk."},
		{"computed twice", twice(parse, parse), "Computed twice: Map at main.go:20 was computed in stage 1, and again here."},
		{"read from the cache", twice(cached, cached, stored(4)...), ""},
		{"cached only now", twice(parse, cached), ""},
		{"evicted", twice(cached, cached, stored(1)...),
			"Cache too small: Map at main.go:20 is cached, but only 1 of its 4 partitions were still in memory, so the rest were computed again."},
		{"unpersisted", twice(cached, parse, append(stored(4), &event.RDDUnpersisted{RDD: 2})...), "Computed twice: TextFile at main.go:10 was computed in stage 1, and again here."},
		{"after a Take", func(s *eventtest.Script) {
			s.Emit(&event.StageSubmitted{Job: s.StartJob("Take"), Stage: eventtest.Chain(1, 0, 4, text), Tasks: 1})
			s.EndJob()
			one(4, text, even)(s)
		}, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			store, script := start()
			c.run(script)
			d, _ := store.Detail(2, 0)
			got := ""
			for _, f := range d.Diagnose() {
				got += string(f.Cause) + ": " + f.Problem
			}
			check(t, "findings", got, c.want)
		})
	}
}
