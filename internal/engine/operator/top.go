package operator

import (
	"cmp"
	"slices"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/engine/action"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/plan"
)

// Extreme is the end of an order that an action wants, as the sign that puts it first.
type Extreme int

// The ends.
const (
	Smallest Extreme = 1
	Largest  Extreme = -1
)

// Top returns the n records at one end of an order, from that end on. Of equal records the earlier comes first.
func Top(a *action.Action, n int, rank Ranking, end Extreme) (_ codec.Values, err error) {
	if err := CheckCount(n); err != nil {
		return codec.Values{}, a.Blame(err)
	}
	defer recoverMerge(&err)
	sink := topSink{n, rank, end}
	best := sink.newLeaders(a.Type())
	err = mergeRecords(a, sink, a.Type(), func(records codec.Values) {
		for i := range records.Len() {
			best.offer(records.At(i))
		}
	})
	if err != nil {
		return codec.Values{}, err
	}
	return best.sorted(), nil
}

type topSink struct {
	n    int
	rank Ranking
	end  Extreme
}

func (s topSink) Drain(c *executor.Call) []byte {
	best := s.newLeaders(c.InputType(0))
	c.ReadEach(0, best.offer)
	return resultOf(c, best.sorted())
}

// leaders keeps the first n records of an order. It gathers up to twice as many, and then sorts them and drops the rest.
type leaders struct {
	topSink
	compare    func(a, b codec.Values) int
	candidates codec.Values
	// last is the worst of the best n so far, once there are that many.
	last codec.Values
	// surplus is the size of the candidates after the first n.
	surplus int64
}

// maxSurplus is the size from which candidates are dropped early, so that large records are not held twice over.
const maxSurplus = 1 << 20

func (s topSink) newLeaders(t *codec.Type) *leaders {
	return &leaders{topSink: s, compare: s.rank.Comparison(), candidates: t.Make(0)}
}

// offer takes a record, and always asks for more.
func (l *leaders) offer(record codec.Values) bool {
	if l.n == 0 || l.last.Len() > 0 && int(l.end)*l.compare(record, l.last) >= 0 {
		return true
	}
	held := l.candidates.Len()
	l.candidates = l.candidates.Resize(held + 1)
	candidate := l.candidates.At(held)
	candidate.CopyFrom(record)
	size := candidate.HeapSize(maxSurplus)
	if size < maxSurplus {
		candidate.UnpinStrings()
	}
	if held >= l.n {
		l.surplus += size
	}
	if (held+1)/2 >= l.n || l.surplus >= maxSurplus && held-l.n >= l.n/8 {
		l.candidates, l.surplus = l.sorted(), 0
		l.last = l.candidates.At(l.n - 1)
	}
	return true
}

func (l *leaders) sorted() codec.Values {
	order := plan.Span(0, l.candidates.Len())
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(int(l.end)*l.compare(l.candidates.At(i), l.candidates.At(j)), i-j) })
	best := l.candidates.Type().Make(min(l.n, len(order)))
	for i := range best.Len() {
		best.At(i).CopyFrom(l.candidates.At(order[i]))
	}
	return best
}
