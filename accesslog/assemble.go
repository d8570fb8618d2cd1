package accesslog

import (
	"fmt"
	"math"
	"net/netip"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
)

// newReport puts together what the tasks found.
func newReport(t *tally, l *leaders, rules *rules) *Report {
	cal := rules.calendar
	r := &Report{
		Lines: t.parsed + t.malformed + t.blank, Parsed: t.parsed, Malformed: t.malformed, Blank: t.blank,
		Excluded: t.excluded, Undated: t.undated,
		Formats:          t.places.formats(),
		FirstMalformed:   t.places.firstMalformed(),
		Sizes:            t.sizesReport(),
		Status:           map[int]int64{},
		Timeline:         t.timeline.report(cal),
		Activity:         t.timeline.activity(cal),
		BusiestHour:      l.peak(busiestHour, cal),
		BusiestMinute:    l.peak(busiestMinute, cal),
		Clients:          l.ranking(clientsByHits),
		Endpoints:        l.ranking(endpointsByHits),
		Referrers:        l.ranking(referrersByHits),
		Hosts:            l.ranking(hostsByHits),
		UserAgents:       l.ranking(agentsByHits),
		Bots:             Bots{Hits: l.lists[botsByHits].hits, OutOf: l.lists[agentsByHits].hits, Agents: l.ranking(botsByHits)},
		ClientsByBytes:   l.volumes(clientsByBytes),
		EndpointsByBytes: l.volumes(endpointsByBytes),
		ServerErrors:     l.failures(serverErrors, cal),
		ClientErrors:     l.failures(clientErrors, cal),
		Durations:        durations(t, l),
	}
	for status, n := range t.status {
		if n > 0 {
			r.Status[status] = n
		}
	}
	r.Notes = notes(r, t, l, rules)
	return r
}

func (l *leaders) ranking(of list) Ranking {
	return Ranking{l.lists[of].distinct, winners(&l.lists[of], func(c candidate) Count { return Count{c.name, c.score} })}
}

func (l *leaders) volumes(of list) []Volume {
	return winners(&l.lists[of], func(c candidate) Volume { return Volume{c.name, c.measure.count, c.measure.sum} })
}

func (l *leaders) peak(of list, cal calendar) Peak {
	for _, c := range l.ranking(of).Top {
		return Peak{cal.time(periodStart(c.Name)), c.Hits}
	}
	return Peak{}
}

func (l *leaders) failures(of list, cal calendar) Failures {
	return Failures{l.lists[of].hits, l.lists[of].distinct, winners(&l.lists[of], func(c candidate) Failure {
		f := Failure{Endpoint: c.name[3:], Hits: c.measure.count}
		f.Status, _ = strconv.Atoi(c.name[:3])
		if c.measure.least <= c.measure.most {
			f.First, f.Last = cal.time(c.measure.least), cal.time(c.measure.most)
		}
		return f
	})}
}

func durations(t *tally, l *leaders) Durations {
	if t.microseconds.Count() == 0 {
		return Durations{}
	}
	quantile := func(q float64) time.Duration { return microseconds(int64(math.Round(t.microseconds.Quantile(q)))) }
	timing := func(c candidate) Timing {
		m := c.measure
		return Timing{Endpoint: c.name, Hits: m.count, Mean: microseconds(m.sum / m.count), Max: microseconds(m.most), Total: microseconds(m.sum)}
	}
	return Durations{
		Hits: t.microseconds.Count(), P50: quantile(0.5), P95: quantile(0.95), P99: quantile(0.99), Max: quantile(1),
		Slowest: winners(&l.lists[endpointsByMeanTime], timing), MostTime: winners(&l.lists[endpointsByTotalTime], timing),
	}
}

// microseconds stops at the longest Duration.
func microseconds(n int64) time.Duration {
	return time.Duration(min(n, math.MaxInt64/int64(time.Microsecond))) * time.Microsecond
}

// notes explains the figures that would otherwise mislead.
func notes(r *Report, t *tally, l *leaders, rules *rules) []string {
	var notes []string
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	for _, client := range l.ranking(busiestClient).Top {
		if !rules.forwarded && 10*client.Hits >= 9*r.Requests() && 2*t.forwarded >= client.Hits && isPrivate(client.Name) {
			note("%s of the requests come from %s, which looks like a proxy. --client forwarded takes the client from X-Forwarded-For.",
				percent(client.Hits, r.Requests()), printable(client.Name))
		}
		if client.Name == "-" && 2*client.Hits > r.Requests() {
			note("No client was found in %s. If the lines have one, --log-format can say where.", counted(client.Hits, "request"))
		}
	}
	if rules.forwarded && t.forwarded == 0 && r.Requests() > 0 {
		note("--client forwarded changed nothing, as no line has another address in X-Forwarded-For. --log-format can say where that field is.")
	}
	if r.Undated > 0 {
		note("The counts over time leave out %s with no readable time.", counted(r.Undated, "request"))
	}
	if r.Activity.Strays > 0 {
		note("The counts over time leave out %s dated far from all the others.", counted(r.Activity.Strays, "request"))
	}
	if t.sizeless > 0 {
		note("The format of %s has no size, so each counts as 0 bytes.", counted(t.sizeless, "request"))
	}
	if r.Parsed > 0 && r.Malformed > r.Parsed {
		note("Most lines were not understood. If they are requests, describe them with --log-format.")
	}
	return notes
}

func isPrivate(client string) bool {
	address, err := netip.ParseAddr(client)
	sharedByCarriers := netip.MustParsePrefix("100.64.0.0/10") // Cloud networks use it too.
	return err == nil && (address.IsPrivate() || address.IsLoopback() || address.IsLinkLocalUnicast() || sharedByCarriers.Contains(address))
}

func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}
