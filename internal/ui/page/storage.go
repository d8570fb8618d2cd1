package page

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	g "maragu.dev/gomponents"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/human"
	"github.com/hibana-go/hibana/internal/ui/status"
)

func (v view) storage() document {
	rdds := v.Store.CachedRDDs()
	var used status.Usage
	var budget int64
	for _, e := range v.Store.Executors() {
		if !e.Ended() {
			used.Blocks, used.MemoryBytes, used.DiskBytes, budget = used.Blocks+e.Blocks, used.MemoryBytes+e.MemoryBytes, used.DiskBytes+e.DiskBytes, budget+e.Memory
		}
	}
	list := empty("Nothing is cached. Cache and Persist keep an RDD once an action has computed it.")
	if len(rdds) > 0 {
		list = v.cachedTable(rdds)
	}
	return livePage("Storage",
		heading("Storage", nil),
		tiles(
			tile("Cached RDDs", human.Count(len(rdds)), human.Plural(used.Blocks, "block")),
			tile("In memory", human.Bytes(used.MemoryBytes), "of "+human.Bytes(budget)+", shared with shuffles"),
			tile("On disk", human.Bytes(used.DiskBytes), ""),
		),
		card("Cached RDDs", nil, list),
	)
}

func levelName(l event.Level) string {
	return cmp.Or(map[event.Level]string{event.MemoryOnly: "MemoryOnly", event.MemoryAndDisk: "MemoryAndDisk", event.DiskOnly: "DiskOnly"}[l], string(l))
}

func (v view) cachedTable(rdds []status.CachedRDD) g.Node {
	return table[status.CachedRDD]{name: "rdds", columns: append([]column[status.CachedRDD]{
		idColumn("RDD", func(c status.CachedRDD) int64 { return int64(c.ID) }),
		{title: "Built by", class: "wide", cell: func(c status.CachedRDD) g.Node {
			return twoLines(link(fmt.Sprintf("rdd?id=%d", c.ID), human.Call(c.Operation, c.Site)), c.Name)
		}},
		textColumn("Level", func(c status.CachedRDD) string { return levelName(c.Level) }),
		{title: "Partitions", class: "progress", cell: func(c status.CachedRDD) g.Node {
			return gauge(int64(c.Cached), int64(c.Partitions), human.Count(c.Cached)+"/"+human.Count(c.Partitions))
		}},
	}, sizeColumns(func(c status.CachedRDD) (int64, int64) { return c.MemoryBytes, c.DiskBytes })...)}.render(v.query, rdds)
}

func sizeColumns[T any](of func(T) (memory, disk int64)) []column[T] {
	return []column[T]{
		numberColumn("In memory", human.Bytes, func(row T) int64 { memory, _ := of(row); return memory }),
		numberColumn("On disk", human.Bytes, func(row T) int64 { _, disk := of(row); return disk }),
	}
}

func (v view) rdd() document {
	c, blocks := v.Store.Blocks(task.RDDID(v.number("id")))
	if blocks == nil {
		return notFound("No partition of this RDD is in the cache.")
	}
	usage := status.UsageByExecutor(blocks)
	return livePage(fmt.Sprintf("RDD %d", c.ID),
		heading(fmt.Sprintf("RDD %d: %s", c.ID, human.Call(c.Operation, c.Site)), nil, fact("", c.Name), fact("", fullSite(c.Site)), fact("", levelName(c.Level))),
		tiles(
			tile("Partitions", human.Count(c.Cached)+"/"+human.Count(c.Partitions), "in "+human.Plural(c.Blocks, "block")),
			tile("In memory", human.Bytes(c.MemoryBytes), ""),
			tile("On disk", human.Bytes(c.DiskBytes), ""),
		),
		card("By executor", nil, table[task.ExecutorID]{name: "holders", columns: append([]column[task.ExecutorID]{
			{title: "Executor", class: "wide", cell: executorLink},
			numberColumn("Blocks", human.Count, func(id task.ExecutorID) int64 { return int64(usage[id].Blocks) }),
		}, sizeColumns(func(id task.ExecutorID) (int64, int64) { return usage[id].MemoryBytes, usage[id].DiskBytes })...)}.
			render(v.query, slices.SortedFunc(maps.Keys(usage), status.CompareExecutors))),
		card("Blocks", nil, table[status.Block]{name: "blocks", columns: append([]column[status.Block]{
			idColumn("Partition", func(b status.Block) int64 { return int64(b.Partition) }),
			{title: "Executor", class: "wide", cell: func(b status.Block) g.Node { return executorLink(b.Executor) }},
		}, sizeColumns(func(b status.Block) (int64, int64) { return b.MemoryBytes, b.DiskBytes })...)}.render(v.query, blocks)),
	)
}
