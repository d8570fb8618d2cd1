package shuffle

import (
	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/frame"
)

// IsLaden reports whether the task's buffers hold so much that it should not fill two more beside them.
// The answer depends on what is cached, so it must not affect a result.
func (w *Workspace) IsLaden() bool { return w.Budget.Working() > w.Limits.Buffer/2 }

// SetAside reads all of a side into a spool, so that the operators which compute it can free their buffers.
// The side that it returns has the same batches.
func (w *Workspace) SetAside(s Side, spool *Spool) Side {
	s.Encoded(func(b *Batch) bool {
		size := frame.HeaderSize
		for i, key := range b.Keys {
			size += len(key) + len(b.Values[i]) + 4
		}
		buf := frame.Begin(make([]byte, 0, size+16))
		for i, key := range b.Keys {
			buf = appendRecord(buf, key, b.Values[i])
		}
		w.Must(spool.Add(frame.Seal(buf, len(b.Keys))))
		return true
	})
	w.Must(spool.Finish())
	s.Encoded = func(yield func(*Batch) bool) bool {
		b := new(Batch)
		for f, err := range spool.Frames() {
			w.Must(err)
			for at, records := 0, f.Records(); at < len(records); {
				key, value, end := recordAt(records, at)
				b.add(codec.View(records[key:value]), records[value:end])
				at = end
			}
			if !w.pass(b, len(f), yield) {
				return false
			}
		}
		return true
	}
	s.Decoded, s.IsStored = s.Format.Decoded(s.Encoded), true
	return s
}
