package accesslog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hibana-go/hibana/accesslog/internal/bots"
)

// A list is one of a report's rankings.
type list int

const (
	clientsByHits list = iota
	clientsByBytes
	endpointsByHits
	endpointsByBytes
	endpointsByMeanTime
	endpointsByTotalTime
	serverErrors
	clientErrors
	referrersByHits
	agentsByHits
	botsByHits
	hostsByHits
	busiestClient
	busiestMinute
	busiestHour
	listCount
)

// leaders keeps the best of the keys that it is offered, each key once, for every list.
type leaders struct{ lists [listCount]shortlist }

func newLeaders(top int) *leaders {
	l := new(leaders)
	for i := range l.lists {
		l.lists[i].size = top
	}
	for _, single := range []list{busiestClient, busiestMinute, busiestHour} {
		l.lists[single].size = 1
	}
	return l
}

func (l *leaders) add(key string, m measure) *leaders {
	k, name := splitKey(key)
	offer := func(to list, score int64) { l.lists[to].add(candidate{name, score, m}) }
	switch k {
	case clientKind:
		offer(clientsByHits, m.count)
		offer(busiestClient, m.count)
		offer(clientsByBytes, m.sum)
	case endpointKind:
		offer(endpointsByHits, m.count)
		offer(endpointsByBytes, m.sum)
	case durationKind:
		offer(endpointsByMeanTime, m.sum/m.count)
		offer(endpointsByTotalTime, m.sum)
	case failureKind:
		if name[0] == '5' {
			offer(serverErrors, m.count)
		} else {
			offer(clientErrors, m.count)
		}
	case referrerKind:
		offer(referrersByHits, m.count)
	case agentKind:
		offer(agentsByHits, m.count)
		if bots.Match(name) {
			offer(botsByHits, m.count)
		}
	case hostKind:
		offer(hostsByHits, m.count)
	case minuteKind:
		offer(busiestMinute, m.count)
	case hourKind:
		offer(busiestHour, m.count)
	}
	return l
}

func (l *leaders) merge(o *leaders) *leaders {
	for i := range l.lists {
		l.lists[i].merge(&o.lists[i])
	}
	return l
}

// A candidate is a name that competes for a place in a list.
type candidate struct {
	name    string
	score   int64
	measure measure
}

// A shortlist gathers up to twice its size, then drops the worse half and raises the bar.
// A score of 0 never gets a place.
type shortlist struct {
	size int
	// distinct and hits are of all the names that were added, listed or not.
	distinct, hits int64
	entries        []candidate
	bar            candidate // the best entry dropped so far
}

func (s *shortlist) add(c candidate) {
	s.distinct++
	s.hits += c.measure.count
	if c.score >= s.bar.score {
		s.offer(c)
	}
}

func (s *shortlist) merge(o *shortlist) {
	s.distinct += o.distinct
	s.hits += o.hits
	for _, c := range o.entries {
		s.offer(c)
	}
}

func (s *shortlist) offer(c candidate) {
	if compareCandidates(c, s.bar) >= 0 {
		return
	}
	if s.entries = append(s.entries, c); len(s.entries)/2 > s.size {
		s.trim()
	}
}

func (s *shortlist) trim() {
	slices.SortFunc(s.entries, compareCandidates)
	if len(s.entries) > s.size {
		s.bar, s.entries = s.entries[s.size], s.entries[:s.size]
	}
}

// winners returns the list's entries, best first and each converted by f, or nil if there are none.
func winners[T any](s *shortlist, f func(candidate) T) []T {
	if s.trim(); len(s.entries) == 0 {
		return nil
	}
	return convert(s.entries, f)
}

func compareCandidates(a, b candidate) int {
	return compareRanks(Count{a.name, a.score}, Count{b.name, b.score})
}

func sortByRank(counts []Count) { slices.SortFunc(counts, compareRanks) }

func compareRanks(a, b Count) int {
	if a.Hits != b.Hits {
		return cmp.Compare(b.Hits, a.Hits)
	}
	return strings.Compare(a.Name, b.Name)
}
