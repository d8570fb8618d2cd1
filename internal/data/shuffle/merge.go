package shuffle

import (
	"io"
	"math/bits"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/memory"
)

// runFile holds sorted runs, one after another.
//
// A record with a large value is written as two frames whose count is zero: the key, and then the value. A merge reads
// the value only when the record's turn has come, so large values do not limit how many runs it can have open.
type runFile struct {
	work  *Workspace
	order Order
	file  *frame.File
	runs  []extent
}

// extent is where a run lies in its file.
type extent struct {
	from, to int64
	// held is the most that the run holds in memory while it is open: its largest frame with a key.
	held int64
}

func (r *runFile) write(records cursor) {
	if r.file == nil {
		r.file = r.work.createFile("spill-*")
	}
	written := extent{from: r.file.Size()}
	buf, count := frame.Begin(nil), 0
	compressor := r.work.Compression.forRuns()
	flush := func() {
		r.work.Budget.Handle(len(buf))
		r.work.Check()
		r.work.Must(r.file.Append(compressor.Compress(frame.Seal(buf, count))))
		buf, count = frame.Begin(frame.Reuse(buf)), 0
	}
	flushKeys := func() {
		written.held = max(written.held, int64(len(buf)))
		flush()
	}
	for key, value, ok := records.next(); ok; key, value, ok = records.next() {
		if len(value) > frame.TargetSize {
			if count > 0 {
				flushKeys()
			}
			large := buf
			buf = append(frame.Begin(nil), key...)
			flushKeys()
			buf = append(large, value...)
			flush()
		} else if buf, count = appendRecord(buf, key, value), count+1; len(buf) >= frame.TargetSize {
			flushKeys()
		}
	}
	if count > 0 {
		flushKeys()
	}
	written.to = r.file.Size()
	r.runs = append(r.runs, written)
	r.work.Metrics.SpilledBytes += written.to - written.from
}

// merge returns the records of all runs in order, the earlier run first among equal keys. Each open run holds
// a frame, so while those would pass a limit, the runs are first merged into fewer. The frames count in account.
func (r *runFile) merge(limit int64, account *memory.Account) cursor {
	limit = max(limit, 8*frame.TargetSize)
	for {
		width, held := widthOf(r.runs, limit)
		if account.Grow(held); width == len(r.runs) {
			return r.open(r.runs)
		}
		r.narrow(limit)
	}
}

// widthOf returns how many of the first runs can be open together, and what they then hold. Two always can.
func widthOf(runs []extent, limit int64) (width int, held int64) {
	for width < len(runs) && (width < 2 || held+runs[width].held <= limit) {
		width, held = width+1, held+runs[width].held
	}
	return width, held
}

func (r *runFile) narrow(limit int64) {
	old := *r
	defer old.file.Remove()
	r.file, r.runs = nil, nil
	for rest := old.runs; len(rest) > 0; {
		width, _ := widthOf(rest, limit)
		r.write(old.open(rest[:width]))
		rest = rest[width:]
	}
}

func (r *runFile) open(runs []extent) *merger {
	m := &merger{order: r.order, runs: make([]run, len(runs)), losers: make([]int, len(runs))}
	for i, e := range runs {
		section, err := r.file.Section(e.from, e.to)
		r.work.Must(err)
		m.runs[i] = run{work: r.work, source: section, left: section.Size()}
		m.runs[i].advance(r.order)
	}
	m.losers[0] = m.play(1)
	return m
}

// run is a position in one sorted run.
type run struct {
	prefix uint64
	key    string
	value  []byte
	done   bool
	// valueFollows says that the value is the next frame, which has not been read yet.
	valueFollows bool
	records      []byte
	work         *Workspace
	source       io.Reader
	left         int64
}

func (r *run) advance(o Order) {
	if len(r.records) == 0 {
		r.key, r.value, r.records = "", nil, nil // the old frame may go before the next comes
		if r.left == 0 {
			r.done, r.prefix = true, ^uint64(0)
			return
		}
		f := r.read()
		r.records, r.valueFollows = f.Records(), f.Count() == 0
	}
	if r.valueFollows {
		r.key, r.records = codec.View(r.records), nil
	} else {
		key, value, end := recordAt(r.records, 0)
		r.key, r.value, r.records = codec.View(r.records[key:value]), r.records[value:end], r.records[end:]
	}
	if o.Compare == nil {
		r.prefix = prefixOf(r.key, o.Descending)
	}
}

func (r *run) read() frame.Frame {
	f, err := frame.Read(r.source, r.left)
	r.work.Must(err)
	r.left -= int64(len(f))
	f, err = f.Expand()
	r.work.Must(err)
	r.work.Budget.Handle(len(f))
	return f
}

// merger is a tree of losers: losers[0] is the run with the next record, and node i has children 2i and 2i+1.
type merger struct {
	order  Order
	runs   []run
	losers []int
	taken  bool // whether next has returned the record of losers[0]
}

func (m *merger) play(node int) (winner int) {
	if node >= len(m.runs) {
		return node - len(m.runs)
	}
	winner, loser := m.play(2*node), m.play(2*node+1)
	if m.before(loser, winner) {
		winner, loser = loser, winner
	}
	m.losers[node] = loser
	return winner
}

func (m *merger) before(i, j int) bool {
	if a, b := m.runs[i].prefix, m.runs[j].prefix; a != b {
		return a < b
	}
	return m.tiedBefore(i, j)
}

func (m *merger) tiedBefore(i, j int) bool {
	a, b := &m.runs[i], &m.runs[j]
	if a.done || b.done {
		return !a.done
	}
	c := m.order.compare(a.key, b.key)
	return c < 0 || c == 0 && i < j
}

// replay plays the matches on the way from a run that has moved on to the root, and returns the new winner.
// A processor cannot guess who wins a match, so the two change places by arithmetic and not by a branch.
func (m *merger) replay(winner int) int {
	runs, losers := m.runs, m.losers
	prefix := runs[winner].prefix
	for node := uint(winner+len(runs)) / 2; node > 0; node /= 2 {
		rival := losers[node]
		rivalPrefix := runs[rival].prefix
		_, rivalWins := bits.Sub64(rivalPrefix, prefix, 0)
		if rivalPrefix == prefix && m.tiedBefore(rival, winner) {
			rivalWins = 1
		}
		swap := (winner ^ rival) & -int(rivalWins)
		winner, losers[node], prefix = winner^swap, rival^swap, min(prefix, rivalPrefix)
	}
	losers[0] = winner
	return winner
}

// next moves a run on only at the following call, so that its next frame is not in memory beside the record in use.
func (m *merger) next() (string, []byte, bool) {
	winner := m.losers[0]
	if m.taken {
		m.runs[winner].advance(m.order)
		winner = m.replay(winner)
	}
	r := &m.runs[winner]
	m.taken = !r.done
	if r.valueFollows && !r.done {
		return r.key, r.read().Records(), true
	}
	return r.key, r.value, !r.done
}
