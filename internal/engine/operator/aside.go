package operator

// An operator with two inputs holds one of them in a buffer while the other streams past. If that other comes from
// such an operator too, and so on, a task would hold a full buffer for each. So once a task holds a fair amount, an
// operator first reads the streamed input to its end, into a spool. The operators before it have then freed their
// buffers by the time that it fills its own. It sees the same records either way, so its result is the same.

import (
	"reflect"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
)

// ShouldSetAside reports whether an input is best read to its end before any of its records is used.
func ShouldSetAside(c *executor.Call, input int) bool {
	return c.Workspace().IsLaden() && !c.IsShuffled(input) && c.MayFillBuffers(input) && c.InputType(input).AlwaysEncodes()
}

// readPairsAside is readPairs for the input that an operator reads last. The caller calls release when done.
func readPairsAside(c *executor.Call, t PairType, input int) (side shuffle.Side, release func()) {
	side = readPairs(c, t, input)
	if !ShouldSetAside(c, input) {
		return side, func() {}
	}
	spool := c.Workspace().NewSpool()
	c.Defer(spool.Reset) // in case the input fails
	return c.Workspace().SetAside(side, spool), spool.Reset
}

// ReadAside is like [executor.Call.ReadValues], but computes all of the input before it passes on a record.
func ReadAside(c *executor.Call, input int, yield func(codec.Values) bool) bool {
	spool := c.Workspace().NewSpool()
	defer spool.Reset()
	writeFrames(c, input, c.Partition, spool.Add)
	c.Must(spool.Finish())
	complete, err := frame.Decode(spool.Frames(), c.InputType(input), func(batch codec.Values) bool {
		c.Check()
		return yield(batch)
	})
	c.Must(err)
	return complete
}

// NewRecordBatcher returns a batcher whose values are whole records of a narrow input. Its keys are empty.
func NewRecordBatcher(c *executor.Call, input int, yield func(codec.Values) bool) *shuffle.Batcher {
	format := c.Workspace().NewFormat(codec.TypeOf(reflect.TypeFor[struct{}]()), c.InputType(input))
	return format.NewBatcher(func(r *shuffle.Records) bool { return yield(r.Values) })
}
