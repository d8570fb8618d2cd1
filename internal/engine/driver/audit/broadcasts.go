package audit

import (
	"bytes"
	"fmt"
	"reflect"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/shared"
)

// broadcastCopies has one task's own copy of each of the driver's broadcasts.
type broadcastCopies map[*shared.Broadcast]*shared.Broadcast

func (copies broadcastCopies) of(original *shared.Broadcast) *shared.Broadcast {
	if copies[original] == nil {
		copies[original] = shared.NewBroadcast(original.ID, original.Encoded)
	}
	return copies[original]
}

// changed describes a broadcast whose value the task or the driver has changed, or returns "".
func (copies broadcastCopies) changed() string {
	const advice = "On a cluster each process has its own copy, so no other sees the change. Change a copy, or gather results in an Accumulator."
	for original, own := range copies {
		if t := changedType(own); t != nil {
			return fmt.Sprintf("a task changed the value of a Broadcast[%v]. %s", t, advice)
		}
		if t := changedType(original); t != nil {
			return fmt.Sprintf("the driver changed the value of a Broadcast[%v]. %s", t, advice)
		}
	}
	return ""
}

// changedType returns the type of a broadcast's value if that is no longer what was broadcast, and else nil.
func changedType(b *shared.Broadcast) reflect.Type {
	decoded := b.Decoded()
	encoded, err := b.Encoded()
	if decoded == nil || err != nil {
		return nil
	}
	value := reflect.ValueOf(decoded).Elem()
	now, before := codec.TypeOf(value.Type()).Make(1), codec.TypeOf(value.Type()).Make(1)
	now.Reflect().Index(0).Set(value)
	// A value need not encode as it did before it was decoded, so both sides are decoded ones.
	if _, err := before.Decode(encoded); err != nil {
		return nil
	}
	want, _ := before.Append(nil)
	if got, _ := now.Append(nil); !bytes.Equal(got, want) {
		return value.Type()
	}
	return nil
}
