package operator

import (
	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
)

// This file moves whole records, which need not be pairs, through shuffles and frames.

// fetchBatches returns a shuffled input as encoded keys and values.
func fetchBatches(c *executor.Call, input int) shuffle.Input {
	return c.Workspace().Batches(c.Fetch(input))
}

// writeRecords writes the task's shuffle. add gets each record of the input, with its encoding.
func writeRecords(c *executor.Call, add func(w *shuffle.Writer, record codec.Values, encoded []byte)) {
	c.WriteShuffle(func(w *shuffle.Writer) {
		var buf []byte
		budget := c.Workspace().Budget
		c.ReadEach(0, func(record codec.Values) bool {
			var err error
			buf, err = record.Append(frame.Reuse(buf))
			c.Must(err)
			budget.Handle(len(buf))
			add(w, record, buf)
			return true
		})
	})
}

// readRecords decodes the records that are the values of in, or its keys.
func readRecords(c *executor.Call, in shuffle.Input, fromKeys bool, yield func(codec.Values) bool) bool {
	records := c.Type().Make(0)
	var keys [][]byte
	return in(func(b *shuffle.Batch) bool {
		records = records.Refit(len(b.Keys))
		parts := b.Values
		if fromKeys {
			clear(keys)
			keys = keys[:0]
			for _, key := range b.Keys {
				keys = append(keys, codec.ViewBytes(key))
			}
			parts = keys
		}
		c.Must(records.DecodeEach(parts, true))
		return yield(records)
	})
}

// writeFrames passes a partition of a narrow input to out, as frames.
func writeFrames(c *executor.Call, input, partition int, out func(frame.Frame) error) {
	encoder := frame.NewEncoder(func(f frame.Frame) error {
		c.Workspace().Budget.Handle(len(f))
		return out(f)
	})
	c.ReadPartition(input, partition, func(batch codec.Values) bool {
		c.Must(encoder.Add(batch))
		return true
	})
	c.Must(encoder.Flush())
}

// readFrames passes on the records of frames, which have the call's type.
func readFrames(c *executor.Call, frames frame.Stream, yield func(codec.Values) bool) bool {
	complete, err := frame.Decode(frames, c.Type(), func(batch codec.Values) bool {
		c.Check()
		return yield(batch)
	})
	c.Must(err)
	return complete
}
