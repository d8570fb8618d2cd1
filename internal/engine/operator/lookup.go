package operator

import (
	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/engine/action"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/plan"
)

// Lookup returns the values of a key, in order. If the RDD has a partitioner, it reads only the key's partition.
func Lookup(a *action.Action, pairs PairType, key codec.Values) (none codec.Values, err error) {
	defer recoverMerge(&err) // for the user's partitioner
	if err := key.Type().CheckKey(); err != nil {
		return none, a.Blame(err)
	}
	node, err := a.Prepare()
	if err != nil {
		return none, err
	}
	sink := lookupSink{pairs, string(key.AppendKey(nil))}
	job := plan.Job{Sink: sink}
	switch p := node.Partitioner; {
	case p == nil || p.N == 0:
	case p.Custom == nil:
		job.Partitions = []int{p.Of(sink.key)}
	default:
		partition, err := customPartition(p, key)
		if err != nil {
			return none, a.Blame(err)
		}
		job.Partitions = []int{partition}
	}
	results, err := a.Gather(job)
	_, value := Fields(pairs)
	return decodeRecords(value.Type, results, err)
}

type lookupSink struct {
	pairs PairType
	key   string
}

func (s lookupSink) Drain(c *executor.Call) []byte {
	var buf []byte
	out := newRecordsResult(c)
	key, value := Fields(s.pairs)
	c.ReadEach(0, func(pair codec.Values) bool {
		buf = key.Of(pair).AppendKey(buf[:0])
		if string(buf) == s.key {
			out.add(value.Of(pair))
		}
		return true
	})
	return out.bytes()
}

// LastOfEachKey drops the earlier pairs of keys that are one to the engine but not to Go's ==, such as an instant in two zones.
// The rest can then go in a Go map.
func LastOfEachKey(pairs codec.Values) codec.Values {
	key := pairs.Type().Field(0)
	if key.CheckKey() != nil || key.ExactKey() {
		return pairs
	}
	seen, kept := map[string]bool{}, pairs.Len()
	for i := pairs.Len() - 1; i >= 0; i-- {
		if encoded := string(key.Of(pairs.At(i)).AppendKey(nil)); !seen[encoded] {
			seen[encoded], kept = true, kept-1
			pairs.At(kept).CopyFrom(pairs.At(i))
		}
	}
	return pairs.Sub(kept, pairs.Len())
}
