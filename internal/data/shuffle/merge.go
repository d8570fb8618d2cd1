package shuffle

import (
	"io"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/frame"
)

// runFile holds sorted runs, one after another.
type runFile struct {
	work  *Workspace
	order Order
	file  *frame.File
	ends  []int64
}

func (r *runFile) write(records cursor) {
	if r.file == nil {
		r.file = r.work.createFile("spill-*")
	}
	start := r.file.Size()
	buf, count := frame.Begin(nil), 0
	compressor := frame.Compressor{Codec: r.work.Compression.Spills}
	flush := func() {
		r.work.Check()
		r.work.Must(r.file.Append(compressor.Compress(frame.Seal(buf, count))))
		buf, count = frame.Begin(buf), 0
	}
	for key, value, ok := records.next(); ok; key, value, ok = records.next() {
		if buf, count = appendRecord(buf, key, value), count+1; len(buf) >= frame.TargetSize {
			flush()
		}
	}
	if count > 0 {
		flush()
	}
	r.ends = append(r.ends, r.file.Size())
	r.work.Metrics.SpilledBytes += r.file.Size() - start
}

// merge returns the records of all runs in order, the earlier run first among equal keys.
// Each open run holds a frame, so too many runs are first merged into fewer.
func (r *runFile) merge() cursor {
	width := int(max(r.work.Limits.Buffer/(2*frame.TargetSize), 16))
	for len(r.ends) > width {
		r.narrow(width)
	}
	return r.open(0, len(r.ends))
}

func (r *runFile) narrow(width int) {
	old := *r
	defer old.file.Remove()
	r.file, r.ends = nil, nil
	for first := 0; first < len(old.ends); first += width {
		r.write(old.open(first, min(first+width, len(old.ends))))
	}
}

func (r *runFile) open(first, end int) *merger {
	m := &merger{order: r.order, runs: make([]run, end-first), losers: make([]int, end-first)}
	for i := range m.runs {
		var from int64
		if first+i > 0 {
			from = r.ends[first+i-1]
		}
		section, err := r.file.Section(from, r.ends[first+i])
		r.work.Must(err)
		m.runs[i] = run{work: r.work, source: section, left: section.Size()}
		m.runs[i].advance(r.order)
	}
	m.losers[0] = m.play(1)
	return m
}

// run is a position in one sorted run.
type run struct {
	prefix  uint64
	key     string
	value   []byte
	done    bool
	records []byte
	work    *Workspace
	source  io.Reader
	left    int64
}

func (r *run) advance(o Order) {
	if len(r.records) == 0 {
		if r.left == 0 {
			r.done, r.prefix = true, ^uint64(0)
			return
		}
		f, err := frame.Read(r.source, r.left)
		r.work.Must(err)
		r.left -= int64(len(f))
		f, err = f.Expand()
		r.work.Must(err)
		r.records = f.Records()
	}
	key, value, end := recordAt(r.records, 0)
	r.key, r.value, r.records = codec.View(r.records[key:value]), r.records[value:end], r.records[end:]
	if o.Compare == nil {
		r.prefix = prefixOf(r.key, o.Descending)
	}
}

// merger is a tree of losers: losers[0] is the run with the next record, and node i has children 2i and 2i+1.
type merger struct {
	order  Order
	runs   []run
	losers []int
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

func (m *merger) next() (string, []byte, bool) {
	winner := m.losers[0]
	r := &m.runs[winner]
	if r.done {
		return "", nil, false
	}
	key, value := r.key, r.value
	r.advance(m.order)
	for node := (winner + len(m.runs)) / 2; node > 0; node /= 2 {
		if m.before(m.losers[node], winner) {
			winner, m.losers[node] = m.losers[node], winner
		}
	}
	m.losers[0] = winner
	return key, value, true
}
