package shuffle

import (
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/sys/prefetch"
)

// joiner matches left records with the right side's groups. If the right side fits in memory, left
// batches stream past it through Probe. If not, both are sorted, and Merge spools each right group,
// so that one key may be larger than memory on either side.
type joiner struct {
	*Grouper
	matched []bool // by key; nil unless unmatched right groups are wanted
	chunks  [batchSize]Chunk
}

const rightSide, leftSide = 0, 1

func (w *Workspace) newJoiner() *joiner { return &joiner{Grouper: w.NewGrouper(1)} }

// Build reads the right side, and reports whether it fits in memory.
func (j *joiner) Build(right Input) bool {
	if j.Add(rightSide, right); j.overflow != nil {
		return false
	}
	j.seal()
	return true
}

// TrackMatches makes Probe note which keys it has found. It follows a Build that fitted.
func (j *joiner) TrackMatches() { j.matched = make([]bool, j.table.len()) }

// Probe returns the right values of each key of a batch, valid until the next call.
func (j *joiner) Probe(keys []string) []Chunk {
	var starts [batchSize]int32
	chunks := j.chunks[:len(keys)]
	for i, id := range j.find(keys, false) {
		if id == absent {
			chunks[i] = Chunk{}
			continue
		}
		chunks[i] = j.chunk(int(id))
		starts[i] = int32(j.tallies[id].end) - int32(len(chunks[i].Values))
		if j.matched != nil {
			j.matched[id] = true
		}
	}
	if len(j.values) > cachedBytes/4 {
		prefetch.Of(j.values).Elements(starts[:len(keys)])
	}
	return chunks
}

// Unmatched calls yield with the right groups that no Probe has found, if matches are tracked.
func (j *joiner) Unmatched(yield func(key string, right Chunk) bool) bool {
	var keys []string
	for id := 0; id < len(j.matched); {
		j.work.Check()
		keys = j.table.keys(keys, id)
		for _, key := range keys {
			if !j.matched[id] && !yield(key, j.chunk(id)) {
				return false
			}
			id++
		}
	}
	return true
}

// Merge joins left with a right side that did not fit. It calls matched with a batch of one left record for
// each chunk of its right values, or once with an empty chunk; and unmatched with the other right chunks.
func (j *joiner) Merge(left Input, matched func(*Batch, Chunk) bool, unmatched func(key string, right Chunk) bool) bool {
	j.Add(leftSide, left)
	spool, one := j.work.NewSpool(), new(Batch)
	defer spool.Reset()
	return j.Groups(func(g *Group) bool {
		first := g.Next(rightSide)
		spool.Reset()
		for c := g.Next(rightSide); c.Count > 0; c = g.Next(rightSide) {
			j.work.Must(spool.Add(frame.Seal(append(frame.Begin(nil), c.Values...), c.Count)))
		}
		j.work.Must(spool.Finish())
		if !g.sorted.isAt(g.Key, leftSide) {
			return unmatched(g.Key, first) && (spool.Size() == 0 || j.replay(spool, func(c Chunk) bool { return unmatched(g.Key, c) }))
		}
		for g.sorted.isAt(g.Key, leftSide) {
			j.work.Check()
			one.reset()
			one.add(g.Key, g.sorted.take())
			if !matched(one, first) || spool.Size() > 0 && !j.replay(spool, func(c Chunk) bool { return matched(one, c) }) {
				return false
			}
		}
		return true
	})
}

func (j *joiner) replay(spool *Spool, yield func(Chunk) bool) bool {
	for f, err := range spool.Frames() {
		j.work.Must(err)
		if j.work.Check(); !yield(Chunk{f.Records(), f.Count()}) {
			return false
		}
	}
	return true
}
