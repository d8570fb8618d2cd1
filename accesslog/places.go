package accesslog

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	malformedKept = 5
	excerptBytes  = 200
)

// places numbers malformed lines. A task that starts in the middle of a file cannot know how many
// lines precede it, so each counts its own, and the driver adds them up.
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

func (p *places) visit(partition int, path string, offset int64) {
	n := len(p.spans)
	if n > 0 && p.spans[n-1].continuesAt(path, offset) {
		p.spans[n-1].last = offset
		p.spans[n-1].lines++
		return
	}
	p.spans = append(p.spans, span{spanID{partition, n}, path, offset, offset, 1})
}

// noteMalformed marks the line visited last.
func (p *places) noteMalformed(text string, f fault) {
	if len(p.malformed) < malformedKept {
		s := p.spans[len(p.spans)-1]
		p.malformed = append(p.malformed, misfit{s.id, MalformedLine{
			Path: s.path, Number: s.lines, Offset: s.last, Reason: f.String(),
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

func (p *places) firstMalformed() []MalformedLine {
	spans := slices.SortedFunc(slices.Values(p.spans), func(a, b span) int { return a.id.compare(b.id) })
	var found []MalformedLine
	var before int64
	for i, s := range spans {
		if i > 0 && !spans[i-1].continuesAt(s.path, s.first) {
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

// excerpt shortens s between characters.
func excerpt(s string) string {
	if len(s) <= excerptBytes {
		return s
	}
	end := excerptBytes
	for end > excerptBytes-utf8.UTFMax && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + "…"
}
