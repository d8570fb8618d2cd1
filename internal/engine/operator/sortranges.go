package operator

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/storage"
)

// A sort needs ranges that hold about as many records each. To choose them, a first job draws a random
// sample of the keys from every partition of the input, and the driver cuts the ranges at the sample's quantiles.

// chooseRanges is the [plan.Summary] of a sort.
func (m sortMethod) chooseRanges(n *plan.Node, run plan.Runner) (err error) {
	input, partitioner := n.Inputs[0].Parent, n.Inputs[0].Shuffle.Partitioner
	sink := keySampleSink{keys: m.keys, size: shuffle.SampleSize(partitioner.N, input.Partitions), partitions: input.Partitions, bytewise: m.rank == nil}
	// The input may already be in order, so each range must get several of the pieces that a skim reads.
	sink.skim = 8*partitioner.N <= storage.SkimPieces*input.Partitions && canSkim(input)
	results, err := run(plan.Job{Name: n.Origin.Operation, Node: input, Sink: sink})
	if err != nil {
		return err
	}
	samples, err := decodeResults[shuffle.Sample](results)
	order := shuffle.Order{Descending: partitioner.Ranges.Descending}
	if m.rank != nil {
		order.Compare = compareEncoded(m.rank, input.Type())
	}
	defer recoverMerge(&err)
	partitioner.Ranges.Fit(samples, partitioner.N, order)
	return err
}

// canSkim reports whether a part of a source's lines gives a fair sample of a node's records. That holds if every
// operator between them works record by record. None may be persisted, or it would cache the part as the whole.
func canSkim(n *plan.Node) bool {
	for !n.Persisted() && n.Traits.Has(plan.RecordByRecord) {
		n = n.Inputs[0].Parent
	}
	return !n.Persisted() && n.Traits.Has(plan.Skimmable)
}

// keySampleSink returns a [shuffle.Sample] of up to size keys. It has fewer if they are large,
// so that the samples of all partitions fit in the driver.
type keySampleSink struct {
	keys             keyMaker
	size, partitions int
	skim             bool
	// bytewise says that keys compare as bytes, so the start of one can stand for it.
	bytewise bool
}

// room returns the bytes that the keys of one partition may take.
func (s keySampleSink) room(c *executor.Call) int {
	all := c.Workspace().Limits.Sample
	if limit := conf.MaxResultSize.Get(c.Settings()); limit > 0 {
		all = min(all, limit/2)
	}
	return int(all)/s.partitions + 1
}

func (s keySampleSink) Drain(c *executor.Call) []byte {
	c.SetSkim(s.skim)
	sample := s.draw(c)
	switch {
	case !c.Skim():
	case sample.Count >= int64(s.size):
		sample.Count *= storage.SkimFactor
	default: // a filter left too few records in the part that was read
		c.SetSkim(false)
		sample = s.draw(c)
	}
	c.DiscardSubtotals()
	if room := s.room(c); len(sample.Keys) == 1 && len(sample.Keys[0]) > room {
		// Even one key for each partition is too much, so one partition speaks for several.
		several := len(sample.Keys[0])/room + 1
		sample.Count *= int64(min(several, s.partitions-c.Partition))
		if c.Partition%several != 0 {
			sample = shuffle.Sample{}
		}
	}
	return encodeResult(c, sample)
}

func (s keySampleSink) draw(c *executor.Call) shuffle.Sample {
	r := &reservoir{size: s.size, room: s.room(c), mayShorten: s.bytewise, weight: 1, random: rand.New(rand.NewPCG(uint64(c.Partition), 0))}
	sortKey := s.keys.SortKey()
	c.ReadEach(0, func(record codec.Values) bool {
		if r.wantsNext() {
			key := sortKey(record, nil)
			c.Workspace().Budget.Handle(len(key))
			r.keep(key)
		}
		return true
	})
	return r.Sample
}

// reservoir is a uniform sample of a stream whose length is not known. Rather than draw a number for every record,
// it works out how many to skip (Li's algorithm L), so most records cost one comparison.
type reservoir struct {
	shuffle.Sample
	size int
	// The keys take bytes in all. Once that passes room, long keys are shortened if they may be, and then size shrinks.
	bytes, room          int
	mayShorten, shortens bool
	// skipTo is the count after which the next record is kept.
	skipTo int64
	weight float64
	random *rand.Rand
}

// wantsNext counts a record, and reports whether to keep its key.
func (r *reservoir) wantsNext() bool {
	r.Count++
	return r.Count > r.skipTo
}

// shortKey is the length to which keys are shortened.
const shortKey = 1 << 10

func (r *reservoir) keep(key []byte) {
	if r.shortens {
		key = key[:min(len(key), shortKey)]
	}
	r.bytes += len(key)
	if len(r.Keys) == r.size {
		replaced := &r.Keys[r.random.IntN(r.size)]
		r.bytes -= len(*replaced)
		*replaced = string(key)
	} else {
		r.Keys = append(r.Keys, string(key))
	}
	if r.bytes > r.room && r.mayShorten && !r.shortens {
		r.shorten()
	}
	if len(r.Keys) < r.size && r.bytes <= r.room {
		return
	}
	r.lowerWeight()
	for r.bytes > r.room && r.size > 1 {
		dropped := r.random.IntN(r.size)
		r.bytes -= len(r.Keys[dropped])
		r.Keys = slices.Delete(r.Keys, dropped, dropped+1)
		r.lowerWeight()
	}
	r.skipTo = r.Count + int64(min(-r.random.ExpFloat64()/math.Log1p(-r.weight), 1<<60))
}

// lowerWeight makes the keys that are held a full sample. It is as if each record had drawn a number under 1 and those
// with the smallest were held: weight is the largest of theirs, and so the chance that a later record takes a place.
func (r *reservoir) lowerWeight() {
	r.size = len(r.Keys)
	r.weight *= math.Exp(-r.random.ExpFloat64() / float64(r.size))
}

func (r *reservoir) shorten() {
	r.shortens = true
	for i, key := range r.Keys {
		if len(key) > shortKey {
			r.Keys[i], r.bytes = strings.Clone(key[:shortKey]), r.bytes-len(key)+shortKey
		}
	}
}

// keyMaker gives the key by which a shuffle will sort a record, as an [Ordering] does.
type keyMaker interface {
	SortKey() func(record codec.Values, dst []byte) []byte
}

// pairKeys takes the key of a pair.
type pairKeys struct{ pairs PairType }

func (k pairKeys) SortKey() func(codec.Values, []byte) []byte {
	key, _ := Fields(k.pairs)
	return func(pair codec.Values, dst []byte) []byte { return key.Of(pair).AppendKey(dst) }
}

// wholeRecords takes the encoded record as its own key.
type wholeRecords struct{}

func (wholeRecords) SortKey() func(codec.Values, []byte) []byte {
	return func(record codec.Values, dst []byte) []byte {
		dst, err := record.Append(dst)
		if err != nil {
			panic(err)
		}
		return dst
	}
}
