package accesslog

import (
	"cmp"
	"slices"
	"strings"
)

// hits counts a name in both roles, so that clients and endpoints share one shuffle.
type hits struct{ asClient, asEndpoint int64 }

func (h hits) plus(o hits) hits { return hits{h.asClient + o.asClient, h.asEndpoint + o.asEndpoint} }

// leaders keeps the most frequent of the names that it is offered, each name once.
type leaders struct{ clients, endpoints shortlist }

func newLeaders(n int) *leaders { return &leaders{shortlist{size: n}, shortlist{size: n}} }

func (l *leaders) add(name string, h hits) *leaders {
	l.clients.add(Count{name, h.asClient})
	l.endpoints.add(Count{name, h.asEndpoint})
	return l
}

func (l *leaders) merge(o *leaders) *leaders {
	l.clients.merge(&o.clients)
	l.endpoints.merge(&o.endpoints)
	return l
}

// A shortlist gathers up to twice its size, then drops the worse half and raises the bar.
type shortlist struct {
	size     int
	distinct int64
	entries  []Count
	bar      Count // the best entry dropped so far
}

func (s *shortlist) add(c Count) {
	if c.Hits > 0 {
		s.distinct++
		s.offer(c)
	}
}

func (s *shortlist) merge(o *shortlist) {
	s.distinct += o.distinct
	for _, c := range o.entries {
		s.offer(c)
	}
}

func (s *shortlist) offer(c Count) {
	if compareRanks(c, s.bar) >= 0 {
		return
	}
	if s.entries = append(s.entries, c); len(s.entries)/2 > s.size {
		s.trim()
	}
}

func (s *shortlist) trim() {
	sortByRank(s.entries)
	if len(s.entries) > s.size {
		s.bar, s.entries = s.entries[s.size], s.entries[:s.size]
	}
}

func (s *shortlist) ranking() Ranking {
	s.trim()
	return Ranking{Distinct: s.distinct, Top: append([]Count(nil), s.entries...)}
}

func sortByRank(counts []Count) { slices.SortFunc(counts, compareRanks) }

func compareRanks(a, b Count) int {
	if a.Hits != b.Hits {
		return cmp.Compare(b.Hits, a.Hits)
	}
	return strings.Compare(a.Name, b.Name)
}
