package control

import (
	"github.com/hibana-go/hibana/internal/data/closure"
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/task"
)

// Split is what a source reads for one partition. The commonest kinds are plain data, and travel as they are.
// Any other is copied as a closure would be, which takes much of a short task's time.
type Split struct {
	Partition task.BlockID
	Plain     any
	Packed    []byte
}

// NewSplit prepares the data of a partition for its way to an executor. It also returns about how many bytes that takes.
func NewSplit(partition task.BlockID, data any, hooks []closure.Hook) (_ Split, size int, _ error) {
	switch plain := data.(type) {
	case storage.Split:
	case []frame.Frame:
		for _, f := range plain {
			size += len(f)
		}
	default:
		packed, err := closure.Marshal(data, hooks...)
		return Split{Partition: partition, Packed: packed}, len(packed), err
	}
	return Split{Partition: partition, Plain: data}, size, nil
}

// Data returns what [NewSplit] was given.
func (s Split) Data(hooks []closure.Hook) (any, error) {
	if s.Plain != nil {
		return s.Plain, nil
	}
	return closure.Unmarshal[any](s.Packed, hooks...)
}
