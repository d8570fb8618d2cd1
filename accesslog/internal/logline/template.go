package logline

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A template reads the lines of a format string of nginx or Apache.
type template struct {
	// prefix is the text before the first slot.
	prefix string
	slots  []slot
	// timeLayout is set if the format spells out how times are written.
	timeLayout  string
	jsonEscapes bool
}

// A slot is a variable of a format string, and the text between it and the next.
type slot struct {
	// name is the variable as it was written.
	name  string
	field field
	// sample, if set, is a value with as many spaces and separators as every real one.
	sample string
	until  string
}

func (t *template) addText(text string) {
	if len(t.slots) == 0 {
		t.prefix += text
	} else {
		t.slots[len(t.slots)-1].until += text
	}
}

// addSlot fails if no text parts the slot from the last, unless the two can be read all the same.
func (t *template) addSlot(s slot) error {
	if len(t.slots) == 0 || t.slots[len(t.slots)-1].until != "" {
		t.slots = append(t.slots, s)
		return nil
	}
	last := &t.slots[len(t.slots)-1]
	switch {
	case (last.field == pathField || last.field == targetField) && (s.field == queryField || s.name == "$is_args"):
		last.field = targetField
	case last.field == ignored && (s.field == ignored || s.field == queryField):
	case s.field == pathField || s.field == targetField: // as in $host$request_uri, where the slash parts them
		t.slots = append(t.slots, s)
	default:
		return fmt.Errorf("nothing separates %s from %s, so they cannot be told apart", last.name, s.name)
	}
	return nil
}

func (t *template) has(fields ...field) bool {
	return slices.ContainsFunc(t.slots, func(s slot) bool { return slices.Contains(fields, s.field) })
}

func (t *template) check() error {
	if !t.has(statusField, firstStatusField) {
		return errors.New("the format has no status ($status or %>s); in a shell, put it in single quotes")
	}
	if !t.has(requestField, targetField, pathField) {
		return errors.New("the format has no request ($request, $request_uri, $uri, %r or %U)")
	}
	return nil
}

// read ignores what follows the format's end, as fields are often added to a format over time.
func (t *template) read(line string, e *Entry) Fault {
	rest, ok := strings.CutPrefix(line, t.prefix)
	if !ok {
		return OtherFormat
	}
	var v values
	for i := range t.slots {
		s := &t.slots[i]
		end := s.end(rest, i == len(t.slots)-1)
		if end < 0 {
			return OtherFormat
		}
		value := rest[:end]
		if t.jsonEscapes && s.field != ignored {
			value = unescape(value)
		}
		v.set(s.field, strings.Trim(value, " "))
		rest = rest[end+len(s.until):]
	}
	e.Format, e.TimeLayout = Custom, t.timeLayout
	if f := v.fill(e); f != NoFault {
		return f
	}
	// A line in another format may have the right separators by chance.
	if strings.Contains(e.Client, " ") || t.timeLayout == "" && e.Timestamp != "" && !isDigit(e.Timestamp[0]) {
		return OtherFormat
	}
	return NoFault
}

// end returns the length of the slot's value at the start of text, or -1.
func (s *slot) end(text string, isLast bool) int {
	until := s.until
	switch {
	case until == "" && !isLast:
		return strings.IndexByte(text, '/')
	case until == "" && (s.field == agentField || s.field == requestField):
		return len(text)
	case until == "":
		text, until = text+" ", " "
	}
	inner := strings.Count(s.sample, until)
	if s.field == requestField && until == " " && !strings.HasPrefix(text, "- ") {
		inner = 2
	}
	for end := 0; ; end++ {
		next := strings.Index(text[end:], until)
		if next < 0 {
			return -1
		}
		end += next
		switch before := text[:end]; {
		case inner > 0:
			inner--
		case until[0] == '"' && endsInEscape(before):
		case until == " " && end+1 < len(text) && continuesList(before, text[end:]):
		case until[0] == ':' && (s.field == clientField || s.field == peerField) && continuesAddress(text, end):
		default:
			return end
		}
	}
}

// continuesList reports whether a space lies inside a list such as "a, b : c", which nginx logs
// for forwarded addresses and for upstreams that it tried in turn.
func continuesList(before, after string) bool {
	return strings.HasSuffix(before, ",") || strings.HasSuffix(before, " :") || strings.HasPrefix(after, " : ")
}

// continuesAddress reports whether the colon at text[at] lies inside an IPv6 address, and not before its port.
func continuesAddress(text string, at int) bool {
	const longest = len("ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255")
	return at < longest && strings.HasPrefix(strings.TrimLeft(text[at+1:], "0123456789abcdef."), ":") && !strings.Contains(text[:at], ".")
}
