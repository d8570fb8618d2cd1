package shuffle

import (
	"slices"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/frame"
)

// JoinKind says which records a join returns.
type JoinKind uint8

// The kinds combine with |.
const (
	Matched JoinKind = 1 << iota
	LeftOnly
	RightOnly
)

// Matches is a batch of joined records.
type Matches struct {
	Keys, Left, Right codec.Values
	Rows              []Row
}

// Row is one joined record, as indexes into its [Matches]. A side that lacks the key has -1.
type Row struct{ Key, Left, Right int32 }

// Join lends yield the records of a join, and reports whether it reached the end.
func (w *Workspace) Join(kind JoinKind, left Side, right Side, yield func(*Matches) bool) bool {
	m := &matcher{kind: kind, right: right.Format, yield: yield, gathered: right.Format.value.Make(batchSize)}
	m.copiesRight = m.right.exact && m.right.value.PointerFree() && m.right.value.Width() >= 0
	var j *joiner
	if right.Index != nil {
		j = right.Index.joiner(w)
	} else {
		j = w.newJoiner()
		defer j.Close()
		if !j.Build(right.Encoded) {
			if left.ToSort != nil {
				left.Encoded = left.ToSort
			}
			return j.Merge(left.Encoded, func(one *Batch, values Chunk) bool {
				return m.match(left.Format.Decode(one), []Chunk{values})
			}, m.unmatched)
		}
	}
	if kind&RightOnly != 0 {
		j.TrackMatches()
	}
	return m.probe(j, left) && j.Unmatched(m.unmatched)
}

// probe passes the left side by the right one, which is in memory.
func (m *matcher) probe(j *joiner, left Side) bool {
	if returnsAll := m.kind&Matched != 0 && m.kind&LeftOnly != 0; returnsAll || !left.IsStored {
		return left.Decoded(func(r *Records) bool { return m.match(r, j.Probe(r.Encoded)) })
	}
	// Only the records that the join returns are decoded.
	wantsMatch, wanted := m.kind&Matched != 0, new(Batch)
	return left.Encoded(func(b *Batch) bool {
		matches := j.Probe(b.Keys)
		first := slices.IndexFunc(matches, func(values Chunk) bool { return values.Count > 0 != wantsMatch })
		if first < 0 {
			return m.match(left.Format.Decode(b), matches)
		}
		wanted.Keys, wanted.Values = append(wanted.Keys[:0], b.Keys[:first]...), append(wanted.Values[:0], b.Values[:first]...)
		for i := first + 1; i < len(matches); i++ {
			if matches[i].Count > 0 == wantsMatch {
				matches[len(wanted.Keys)] = matches[i]
				wanted.add(b.Keys[i], b.Values[i])
			}
		}
		return len(wanted.Keys) == 0 || m.match(left.Format.Decode(wanted), matches[:len(wanted.Keys)])
	})
}

// Side is an input in all its forms, of which one is read.
type Side struct {
	Format  *Format
	Encoded Input
	Decoded Stream
	// IsStored says that the records start as bytes that never change, so Encoded is the cheaper form.
	IsStored bool
	// Index is nil unless the right side of a join has been grouped already.
	Index *Index
	// ToSort, if set, replaces the records of a join's left side if the right one does not fit in memory.
	ToSort Input
}

type matcher struct {
	Matches
	kind  JoinKind
	right *Format
	yield func(*Matches) bool

	gathered    codec.Values // right values for the rows
	count, size int          // of those values, and of their encodings
	// If copiesRight is set, one call of the codec can decode all those values, and undecoded gathers their bytes.
	copiesRight bool
	undecoded   []byte
}

// match passes on a batch of left records, each with its right values.
func (m *matcher) match(left *Records, matches []Chunk) bool {
	m.Keys, m.Left = left.Keys, left.Values
	for i, values := range matches {
		switch row := (Row{int32(i), int32(i), absent}); {
		case values.Count == 0:
			if m.kind&LeftOnly != 0 {
				m.Rows = append(m.Rows, row)
			}
		case m.kind&Matched == 0:
		case values.Count == 1 && m.copiesRight && m.count+1 < batchSize && m.size <= frame.TargetSize:
			// Most joins are on a unique key, so this repeats the short way through add.
			row.Right = int32(m.count)
			m.Rows, m.undecoded = append(m.Rows, row), appendBytes(m.undecoded, values.Values)
			m.count, m.size = m.count+1, m.size+len(values.Values)
		case !m.add(row.Key, row.Left, values):
			return false
		}
	}
	return m.flush()
}

func (m *matcher) unmatched(key string, values Chunk) bool {
	if m.kind&RightOnly == 0 {
		return true
	}
	m.Keys = m.right.Key(key, values.Values)
	return m.add(0, absent, values) && m.flush()
}

func (m *matcher) add(key, left int32, values Chunk) bool {
	for values.Count > 0 {
		n, before := min(values.Count, batchSize-m.count), len(values.Values)
		if m.copiesRight {
			size := n * m.right.value.Width()
			m.undecoded, values = append(m.undecoded, values.Values[:size]...), Chunk{values.Values[size:], values.Count - n}
		} else {
			values = m.right.Take(values, m.gathered.Sub(m.count, m.count+n))
		}
		for range n {
			m.Rows = append(m.Rows, Row{key, left, int32(m.count)})
			m.count++
		}
		if m.size += before - len(values.Values); (m.count == batchSize || m.size > frame.TargetSize) && !m.flush() {
			return false
		}
	}
	return true
}

func (m *matcher) flush() bool {
	m.right.work.Check()
	if m.Right = m.gathered.Sub(0, m.count); m.copiesRight {
		m.right.decode(m.undecoded, m.Right)
	}
	more := len(m.Rows) == 0 || m.yield(&m.Matches)
	m.Rows, m.count, m.size, m.undecoded = m.Rows[:0], 0, 0, m.undecoded[:0]
	return more
}
