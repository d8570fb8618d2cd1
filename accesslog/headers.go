package accesslog

import "github.com/hibana-go/hibana/accesslog/internal/logline"

// A line of a W3C log can be read only with the #Fields line above it, which a task that starts in
// the middle of the file has not seen. Nearly always, all files have the same one. So such tasks
// assume the first in the input, and the driver then checks that against what the tasks came across.

// headerLines is how many lines hold a W3C log's first #Fields line, with some to spare.
const headerLines = 8

// headers tells a task the fields that are in force where it starts to read a file.
type headers struct {
	// guess serves for every start that is not known.
	guess string
	known map[spanStart]string
}

type spanStart struct {
	path   string
	offset int64
}

func guessHeaders(firstLines []string) headers {
	for _, line := range firstLines {
		if fields, ok := logline.FieldsDirective(line); ok {
			return headers{guess: fields}
		}
	}
	return headers{}
}

func (h headers) at(path string, offset int64) string {
	if fields, ok := h.known[spanStart{path, offset}]; ok || offset == 0 {
		return fields
	}
	return h.guess
}

// A spanHeader is what a span assumed of the #Fields line, and what it found.
type spanHeader struct {
	assumed string
	// relied says that the assumption decided how some line was read.
	relied bool
	// last is the span's last #Fields line, if found is true.
	last  string
	found bool
}

func (s *spanHeader) end(h *logline.Header) {
	s.relied, s.last, s.found = h.Borrowed, h.Fields, h.Replaced
}

// actualHeaders returns the fields that were really in force at the start of each span, and
// reports whether any span relied on others.
func (p *places) actualHeaders() (actual headers, misread bool) {
	actual.known = map[spanStart]string{}
	var fields string
	for s, continues := range p.inOrder() {
		if !continues {
			fields = ""
		}
		if fields != "" {
			actual.known[spanStart{s.path, s.first}] = fields
		}
		misread = misread || s.header.relied && s.header.assumed != fields
		if s.header.found {
			fields = s.header.last
		}
	}
	return actual, misread
}
