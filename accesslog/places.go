package accesslog

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

const malformedKept = 5

// places says which parts of which files were read. A task that starts in the middle of a file
// cannot know how many lines precede it, so each counts its own, and the driver adds them up to
// number the malformed ones.
type places struct {
	spans     []span // those of one partition are in input order
	malformed []misfit
}

// A span is a run of lines that one task read from one file.
type span struct {
	id          spanID
	path        string
	first, last int64 // offsets of lines
	lines       int64
	requests    formatCounts
	header      spanHeader
}

type spanID struct{ partition, index int }

func (a spanID) compare(b spanID) int {
	return cmp.Or(cmp.Compare(a.partition, b.partition), cmp.Compare(a.index, b.index))
}

// A misfit is a malformed line whose Number counts from the start of its span.
type misfit struct {
	span spanID
	line MalformedLine
}

// continuesAt is false for another file, and for the same file named a second time.
func (s *span) continuesAt(path string, offset int64) bool { return offset > s.last && path == s.path }

func (p *places) current() *span { return &p.spans[len(p.spans)-1] }

// extend adds a line to the current span. It reports false if the line must begin another.
func (p *places) extend(path string, offset int64) bool {
	if len(p.spans) == 0 || !p.current().continuesAt(path, offset) {
		return false
	}
	s := p.current()
	s.last = offset
	s.lines++
	return true
}

func (p *places) begin(partition int, path string, offset int64, fields string) {
	p.spans = append(p.spans, span{
		id: spanID{partition, len(p.spans)}, path: path, first: offset, last: offset, lines: 1, header: spanHeader{assumed: fields},
	})
}

// noteMalformed marks the line that was added last.
func (p *places) noteMalformed(text, reason string) {
	if len(p.malformed) < malformedKept {
		s := p.current()
		p.malformed = append(p.malformed, misfit{s.id, MalformedLine{
			Path: s.path, Number: s.lines, Offset: s.last, Reason: reason,
			Text: strings.Clone(excerpt(strings.TrimLeft(text, "\x00"))),
		}})
	}
}

func (p *places) merge(o *places) {
	p.spans = append(p.spans, o.spans...)
	p.malformed = append(p.malformed, o.malformed...)
	slices.SortStableFunc(p.malformed, func(a, b misfit) int { return a.span.compare(b.span) })
	p.malformed = p.malformed[:min(len(p.malformed), malformedKept)]
}

// inOrder yields the spans in input order, each with whether it continues the one before.
func (p *places) inOrder() iter.Seq2[*span, bool] {
	slices.SortFunc(p.spans, func(a, b span) int { return a.id.compare(b.id) })
	return func(yield func(*span, bool) bool) {
		for i := range p.spans {
			if s := &p.spans[i]; !yield(s, i > 0 && p.spans[i-1].continuesAt(s.path, s.first)) {
				return
			}
		}
	}
}

func (p *places) firstMalformed() []MalformedLine {
	var found []MalformedLine
	var before int64
	for s, continues := range p.inOrder() {
		if !continues {
			before = 0
		}
		for _, m := range p.malformed {
			if m.span == s.id {
				m.line.Number += before
				found = append(found, m.line)
			}
		}
		before += s.lines
	}
	return found
}
