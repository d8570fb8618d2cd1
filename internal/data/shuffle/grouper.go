package shuffle

import (
	"encoding/binary"
	"sync"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/sys/prefetch"
)

// Grouper gathers the values of each key, from one or more sides, in the order they were added.
//
// While they fit, it numbers the keys in a table, logs the values, and at the end moves each group's
// together. Past its limit it hands everything to a [Sorter].
type Grouper struct {
	work    *Workspace
	sides   int
	account memory.Account

	table   *table
	log     []byte  // until sealed: for each value, its tally's index and its size as 32-bit words, then its bytes
	tallies []tally // for each key, one for each side
	values  []byte  // grouped, once sealed

	overflow *Sorter
	sortKey  []byte
}

// tally counts a group's values. Its end is their size until the grouper is sealed.
type tally struct{ count, end uint32 }

var (
	logPool   = sync.Pool{New: func() any { return new([]byte) }}
	tallyPool = sync.Pool{New: func() any { return new([]tally) }}
)

// Chunk is encoded values, one after another. Its bytes never change.
type Chunk struct {
	Values []byte
	Count  int
}

// NewGrouper returns an empty grouper. The caller closes it.
func (w *Workspace) NewGrouper(sides int) *Grouper {
	return &Grouper{
		work: w, sides: sides, account: w.Budget.Account(0), table: newTable(),
		log: *logPool.Get().(*[]byte), tallies: *tallyPool.Get().(*[]tally),
	}
}

// Close frees the grouper's memory and files.
func (g *Grouper) Close() {
	if g.overflow != nil {
		g.overflow.Close()
		return
	}
	g.table.release()
	tallyPool.Put(new(g.tallies[:0]))
	g.account.Release()
}

// Add adds all of an input to one side.
func (g *Grouper) Add(side int, in Input) {
	in(func(b *Batch) bool {
		if g.overflow == nil && !g.hold(side, b) {
			g.startSorting()
		}
		if g.overflow != nil {
			for i, key := range b.Keys {
				g.overflow.add(g.sortKeyOf(key, side), b.Values[i])
			}
		}
		return true
	})
}

// AddOrdered adds all of an input to a grouper of one side, ordering each group by the key that orderOf appends for a value.
func (g *Grouper) AddOrdered(in Input, orderOf func(dst, value []byte) []byte, descending bool) {
	g.startSorting()
	g.overflow.order.Descending, g.overflow.runs.order.Descending = descending, descending
	in(func(b *Batch) bool {
		for i, key := range b.Keys {
			g.sortKeyOf(key, 0)
			g.sortKey = orderOf(g.sortKey, b.Values[i])
			g.overflow.add(codec.View(g.sortKey), b.Values[i])
		}
		return true
	})
}

// hold logs a batch, unless that would pass the limit.
func (g *Grouper) hold(side int, b *Batch) bool {
	logged := 8 * len(b.Values)
	for _, value := range b.Values {
		logged += len(value)
	}
	// Sealing needs the log's room again.
	size := g.table.size() + 2*int64(len(g.log)+logged) + 8*int64(len(g.tallies))
	if size > g.work.Limits.Buffer {
		return false
	}
	g.account.Grow(size)
	ids := g.find(b.Keys, true)
	added := g.table.len()*g.sides - len(g.tallies)
	g.tallies = append(reserve(g.tallies, added), make([]tally, added)...)
	log, tallies := reserve(g.log, logged), g.tallies
	for i, id := range ids {
		at, value := int(id)*g.sides+side, b.Values[i]
		tallies[at].count++
		tallies[at].end += uint32(len(value))
		log = appendBytes(binary.LittleEndian.AppendUint64(log, uint64(at)|uint64(len(value))<<32), value)
	}
	g.log = log
	return true
}

func (g *Grouper) find(keys []string, insert bool) []int32 {
	g.table.beside = prefetch.Of(g.tallies)
	g.table.beside.Stride *= uintptr(g.sides)
	return g.table.find(keys, insert)
}

// logged returns the first entry of a log, and the others.
func logged(log []byte) (tally int, value, rest []byte) {
	head := binary.LittleEndian.Uint64(log)
	end := 8 + head>>32
	return int(uint32(head)), log[8:end], log[end:]
}

func (g *Grouper) startSorting() {
	g.overflow = g.work.newSorter(Order{}, g.work.Limits.Buffer/2)
	var buf [16]byte
	for log := g.log; len(log) > 0; {
		at, value, rest := logged(log)
		g.overflow.add(g.sortKeyOf(g.table.key(at/g.sides, &buf), at%g.sides), value)
		log = rest
	}
	g.table, g.log, g.tallies = nil, nil, nil // too large to leave in a pool, outside the budget
	g.account.Release()
}

// sortKeyOf returns the key's length, the key and the side: a group's records then sort together, side after side.
func (g *Grouper) sortKeyOf(key string, side int) string {
	g.sortKey = append(append(binary.AppendUvarint(g.sortKey[:0], uint64(len(key))), key...), byte(side))
	return codec.View(g.sortKey)
}

func (g *Grouper) seal() {
	var size uint32
	tallies := g.tallies
	for i := range tallies {
		tallies[i].end, size = size, size+tallies[i].end
	}
	g.values = prefetch.Make[byte](int(size), int(size))
	for log := g.log; size > 0 && len(log) > 0; {
		log = g.moveBatch(log)
	}
	logPool.Put(new(g.log[:0]))
	g.log = nil
}

// moveBatch moves the first values of a log to their groups, and returns the rest of it.
// It does so in passes, and fetches beforehand what each will touch.
func (g *Grouper) moveBatch(log []byte) []byte {
	var places [batchSize]int32
	n := 0
	for rest := log; n < batchSize && len(rest) > 0; n++ {
		var at int
		at, _, rest = logged(rest)
		places[n] = int32(at)
	}
	tallies, values := g.tallies, g.values
	prefetch.Of(tallies).Elements(places[:n])
	for i, at := range places[:n] {
		places[i] = int32(tallies[at].end)
	}
	prefetch.Of(values).Elements(places[:n])
	for range n {
		at, value, rest := logged(log)
		t := &tallies[at]
		t.end, log = uint32(len(appendBytes(values[:t.end], value))), rest
	}
	return log
}

// chunk returns all the values of a sealed grouper's tally.
func (g *Grouper) chunk(at int) Chunk {
	var start uint32
	if at > 0 {
		start = g.tallies[at-1].end
	}
	return Chunk{g.values[start:g.tallies[at].end], int(g.tallies[at].count)}
}

// Groups calls yield with each group, which is valid for that call. It is called once.
func (g *Grouper) Groups(yield func(*Group) bool) bool {
	if g.overflow != nil {
		return streamGroups(g.work, g.overflow.cursor(), yield)
	}
	g.seal()
	var keys []string
	group := new(Group)
	for id := 0; id < g.table.len(); {
		g.work.Check()
		keys = g.table.keys(keys, id)
		for _, group.Key = range keys {
			for side := range g.sides {
				group.held[side] = g.chunk(id*g.sides + side)
			}
			if id++; !yield(group) {
				return false
			}
		}
	}
	return true
}
