package accesslog

import (
	"strings"

	"github.com/hibana-go/hibana/accesslog/internal/logline"
)

// rules are the options of an analysis, in the form that its tasks use.
type rules struct {
	reader           *logline.Reader
	headers          headers
	filter           filter
	forwarded, group bool
	calendar         calendar
}

// A scanner reads the lines of one partition. It fills a tally, and emits a measure for each key.
type scanner struct {
	*rules
	tally     *tally
	partition int
	emit      func(key string, m measure)

	entry  logline.Entry
	header *logline.Header // of the current span
	clock  logline.Clock
	keys   keyMaker

	referrers, agents, hosts repeats
	minutes                  minuteCounts
}

func newScanner(r *rules, partition int, emit func(string, measure)) *scanner {
	return &scanner{
		rules: r, tally: newTally(), partition: partition, emit: emit,
		referrers: repeats{kind: referrerKind}, agents: repeats{kind: agentKind}, hosts: repeats{kind: hostKind},
	}
}

func (s *scanner) scan(path string, offset int64, line string) {
	places := &s.tally.places
	if !places.extend(path, offset) {
		s.endSpan()
		fields := s.headers.at(path, offset)
		places.begin(s.partition, path, offset, fields)
		s.header = logline.NewHeader(fields)
	}
	switch fault := s.reader.Read(line, s.header, &s.entry); fault {
	case logline.NoFault:
		s.tally.parsed++
		places.current().requests.add(s.entry.Format, s.entry.Wrapper, 1)
		s.count(&s.entry)
	case logline.Blank:
		s.tally.blank++
	default:
		s.tally.malformed++
		places.noteMalformed(line, fault.String())
	}
}

func (s *scanner) endSpan() {
	if s.header != nil {
		s.tally.places.current().header.end(s.header)
	}
}

func (s *scanner) count(e *logline.Entry) {
	unix, dated := s.clock.Unix(e)
	endpoint := e.Endpoint
	if s.group {
		endpoint = grouped(endpoint)
	}
	if !s.filter.keepsTime(unix, dated) || !s.filter.keepsStatus(e.Status) ||
		!s.filter.keepsPath(e.Endpoint) && !s.filter.keepsPath(endpoint) {
		s.tally.excluded++
		return
	}
	s.tally.add(e)
	class := statusClass(e.Status)
	if dated {
		s.tally.timeline.add(unix, class, s.calendar)
		s.minutes.add(unix, s)
	} else {
		s.tally.undated++
	}

	client := e.Client
	if s.forwarded && e.Forwarded != "" {
		client = e.Forwarded
	}
	s.emit(s.keys.key(clientKind, client), measureOf(e.Size))
	if endpoint != "" {
		s.emit(s.keys.key(endpointKind, endpoint), measureOf(e.Size))
		if e.Timed {
			s.emit(s.keys.key(durationKind, endpoint), measureOf(e.Duration.Microseconds()))
		}
	}
	if class == 4 || class == 5 {
		s.emit(s.keys.failure(e.Status, endpoint), measureOfTime(unix, dated))
	}
	s.referrers.add(e.Referrer, s)
	s.agents.add(e.UserAgent, s)
	s.hosts.add(e.Host, s)
}

// finish emits what is still held, and returns the tally.
func (s *scanner) finish() *tally {
	s.endSpan()
	s.referrers.flush(s)
	s.agents.flush(s)
	s.hosts.flush(s)
	s.minutes.flush(s)
	return s.tally
}

// repeats counts names that are long and come again and again, so that they are not copied into a
// key for every line. It emits its counts whenever it is full.
type repeats struct {
	kind   kind
	index  map[string]int // into counts
	counts []Count
	bytes  int
	// guesses has where in counts the last name with each [fingerprint] was. Trying that first spares most lookups.
	guesses [256]uint16
}

func (r *repeats) add(name string, s *scanner) {
	if name != "" {
		r.count(name, s)
	}
}

func (r *repeats) count(name string, s *scanner) {
	const maxNames, maxBytes = 2048, 256 << 10
	guess := &r.guesses[fingerprint(name)]
	if int(*guess) < len(r.counts) && r.counts[*guess].Name == name {
		r.counts[*guess].Hits++
		return
	}
	if i, ok := r.index[name]; ok {
		r.counts[i].Hits++
		*guess = uint16(i)
		return
	}
	if r.index == nil {
		r.index = map[string]int{}
	}
	if len(r.counts) == maxNames || r.bytes > maxBytes {
		r.flush(s)
	}
	name = strings.Clone(name) // so that it does not keep the lines around it alive
	r.index[name] = len(r.counts)
	r.counts = append(r.counts, Count{name, 1})
	r.bytes += len(name)
}

// fingerprint is a hash of a few bytes of a name that is not empty.
func fingerprint(name string) uint8 {
	n := len(name)
	return uint8(n)*31 + name[n/2]*7 + name[n*3/4]*3 + name[n-1]
}

func (r *repeats) flush(s *scanner) {
	for _, c := range r.counts {
		s.emit(s.keys.key(r.kind, c.Name), measure{count: c.Hits})
	}
	clear(r.index)
	r.counts, r.bytes = r.counts[:0], 0
}

// minuteCounts counts a run of requests in one minute. Logs are nearly in order, so runs are long.
type minuteCounts struct{ start, hits int64 }

func (m *minuteCounts) add(unix int64, s *scanner) {
	if unix < m.start || unix >= m.start+minute {
		m.flush(s)
		m.start = unix - (unix-epoch)%minute
	}
	m.hits++
}

func (m *minuteCounts) flush(s *scanner) {
	if m.hits > 0 {
		s.emit(s.keys.period(minuteKind, m.start), measure{count: m.hits})
		s.emit(s.keys.period(hourKind, s.calendar.floor(m.start, hour)), measure{count: m.hits})
	}
	m.hits = 0
}
