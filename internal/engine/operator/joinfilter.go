package operator

import (
	"fmt"

	"github.com/docker/go-units"

	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/event"
)

// A join of a large side with a small one runs the small side first. The large side's map tasks then drop the
// records whose keys the small side lacks, if the join would not return them.

const (
	// The large side must seem to be this many times the small one, and to have this many bytes.
	// Otherwise the two sides are better run at the same time.
	filterRatio      = 3
	minFilteredBytes = 4 << 20
	// maxGuideBytes bounds what every executor fetches of a side that only seemed small.
	maxGuideBytes = 64 << 20
)

// filterLargeSide changes the layout of a join so that its large side is filtered, if that is possible and seems to pay.
// With always set it need only be possible.
func (k Keyed) filterLargeSide(layout *plan.Layout, always bool) {
	for large, unmatched := range [...]shuffle.JoinKind{leftInput: shuffle.LeftOnly, rightInput: shuffle.RightOnly} {
		small := 1 - large
		largeSide, smallSide := layout.Inputs[large], &layout.Inputs[small]
		pays := largeSide.Parent.EstimatedBytes() >= max(minFilteredBytes, filterRatio*smallSide.Parent.EstimatedBytes())
		if k.join&unmatched != 0 || largeSide.Shuffle == nil || !pays && !always {
			continue
		}
		guide := smallSide.Shuffle
		switch {
		case guide != nil:
		case smallSide.Parent.Persisted():
			guide = &plan.Shuffle{Writer: keyWriter{k.Inputs[small]}, Partitioner: &shuffle.Partitioner{N: 1}}
		default:
			// The side is in the right partitions already. Storing it spares computing it a second time.
			guide = &plan.Shuffle{Writer: inPlaceWriter{k.Inputs[small]}, Partitioner: &shuffle.Partitioner{N: layout.Partitions}, InPlace: true}
			smallSide.Shuffle = guide
		}
		largeSide.Shuffle.Writer, largeSide.Shuffle.Guide = filteringWriter{k.Inputs[large]}, &plan.Guide{Input: small, Shuffle: guide}
		layout.Choices = append(layout.Choices, event.Choice{
			What: fmt.Sprintf("The join's %s side ran first, so that its keys could filter the %s side before the shuffle.", sideNames[small], sideNames[large]),
			Why: fmt.Sprintf("Judged by their sources, they have about %s and %s.",
				units.BytesSize(smallSide.Parent.EstimatedBytes()), units.BytesSize(largeSide.Parent.EstimatedBytes())),
		})
		return
	}
}

var sideNames = [...]string{leftInput: "left", rightInput: "right"}

var (
	choseFilter   = event.Choice{What: "Records that cannot match were dropped before the shuffle.", Why: "The join's other side lacks their keys."}
	choseNoFilter = event.Choice{What: "Every record was shuffled.", Why: "The join's other side has too many keys to filter by."}
	chosePause    = event.Choice{What: "Some records were shuffled without a look at their keys.", Why: "Over three quarters of those before them had a match."}
)

// filteringWriter shuffles the pairs whose keys its guide may have.
type filteringWriter struct{ pairs PairType }

func (s filteringWriter) Drain(c *executor.Call) []byte {
	filter, done := executor.FromWhole(c, executor.GuideInput, "keys", func(frames frame.Stream, bytes int64) (*shuffle.KeyFilter, int64) {
		if bytes > maxGuideBytes {
			return nil, 0
		}
		filter := c.Workspace().NewKeyFilter(c.Workspace().Batches(frames))
		return filter, filter.Size()
	})
	defer done()
	if filter == nil {
		c.Chose(choseNoFilter)
		return pairWriter(s).Drain(c)
	}
	c.WriteShuffle(func(w *shuffle.Writer) {
		in := readPairs(c, s.pairs, 0)
		dropped, paused := filter.Apply(in.Decoded, writePairs(c, w, in.Format))
		if dropped {
			c.Chose(choseFilter)
		}
		if paused {
			c.Chose(chosePause)
		}
	})
	return nil
}

// inPlaceWriter stores each pair under the partition that it is in.
type inPlaceWriter struct{ pairs PairType }

func (s inPlaceWriter) Drain(c *executor.Call) []byte {
	c.WriteShuffle(func(w *shuffle.Writer) {
		readPairs(c, s.pairs, 0).Encoded(func(b *shuffle.Batch) bool {
			for i, key := range b.Keys {
				w.Add(c.Partition, key, b.Values[i])
			}
			return true
		})
	})
	return nil
}

// keyWriter stores the keys of pairs, all in one partition.
type keyWriter struct{ pairs PairType }

func (s keyWriter) Drain(c *executor.Call) []byte {
	c.WriteShuffle(func(w *shuffle.Writer) {
		readPairs(c, s.pairs, 0).Decoded(func(r *shuffle.Records) bool {
			for _, key := range r.Encoded {
				w.Add(0, key, nil)
			}
			return true
		})
	})
	return nil
}
