package logline

import (
	"net/url"
	"slices"
	"strings"
)

// Header is the #Fields line that is in force in a file of the W3C extended format, which IIS and
// CloudFront write. A file may have several, each for the lines below it.
type Header struct {
	// Fields is the line's list of names, or "" if there has been no such line.
	Fields string
	// Replaced says that a #Fields line has been read since the header was made.
	Replaced bool
	// Borrowed says that, before then, some line's reading depended on the fields that it was made with.
	Borrowed bool

	columns            []field
	cloudFront, usable bool
}

// NewHeader returns a header with the fields that are thought to be in force.
func NewHeader(fields string) *Header {
	h := new(Header)
	h.compile(fields)
	return h
}

// FieldsDirective returns the list of names if line is a #Fields line.
func FieldsDirective(line string) (fields string, ok bool) {
	fields, ok = strings.CutPrefix(trimPadding(line), "#Fields:")
	return strings.TrimSpace(fields), ok
}

func isDirective(line string) bool {
	name, _, found := strings.Cut(line, ":")
	return found && slices.Contains([]string{"#Fields", "#Version", "#Software", "#Date", "#Start-Date", "#End-Date", "#Remark"}, name)
}

func (h *Header) replace(fields string) {
	h.Replaced = true
	if fields != h.Fields {
		h.compile(strings.Clone(fields))
	}
}

func (h *Header) compile(fields string) {
	h.Fields, h.columns, h.cloudFront = fields, nil, strings.Contains(fields, "x-edge-location")
	for name := range strings.FieldsSeq(strings.ToLower(fields)) {
		h.columns = append(h.columns, w3cField(name))
	}
	h.usable = slices.Contains(h.columns, statusField) && (slices.Contains(h.columns, pathField) || slices.Contains(h.columns, targetField))
}

func w3cField(name string) field {
	switch name {
	case "date":
		return dateField
	case "time":
		return timeOfDayField
	case "c-ip":
		return clientField
	case "cs-method":
		return methodField
	case "cs-uri":
		return targetField
	case "cs-uri-stem":
		return pathField
	case "cs-uri-query":
		return queryField
	case "sc-status":
		return statusField
	case "sc-bytes", "bytes":
		return sizeField
	case "time-taken":
		return durationField
	case "cs-host", "x-host-header":
		return hostField
	case "cs(host)": // CloudFront logs its own name here.
		return serverNameField
	}
	return headerField(strings.TrimSuffix(strings.TrimPrefix(name, "cs("), ")"))
}

func (h *Header) read(line string, e *Entry) Fault {
	var v values
	if !h.usable || !h.split(line, &v) || v[dateField] != "" && !strings.ContainsAny(v[dateField], "-/") {
		return WrongColumns
	}
	if h.cloudFront {
		e.Format = CloudFront
		v[secondsField] = v[durationField]
		v[agentField] = percentDecoded(v[agentField])
	} else {
		e.Format = W3C
		// The standard asks for seconds with a fraction. IIS logs whole milliseconds, and a plus for a space.
		if isNumber(v[durationField]) {
			v[millisecondsField] = v[durationField]
		}
		if !strings.Contains(v[agentField], " ") {
			v[agentField] = strings.ReplaceAll(v[agentField], "+", " ")
		}
	}
	return v.fill(e)
}

// percentDecoded undoes CloudFront's escapes. It leaves text with a broken one as logged.
func percentDecoded(s string) string {
	if decoded, err := url.PathUnescape(s); err == nil {
		return decoded
	}
	return s
}

// split reports whether the line has one value for each column.
func (h *Header) split(line string, v *values) bool {
	if tabs := strings.Count(line, "\t"); tabs >= len(h.columns)-1 {
		for _, f := range h.columns {
			var value string
			value, line, _ = strings.Cut(line, "\t")
			v.set(f, strings.Trim(value, `" `))
		}
		return strings.TrimSpace(line) == ""
	}
	w := words(strings.TrimRight(line, " \t"))
	// IIS quotes nothing, so a quote is part of a value if the count is right without it.
	mayQuote := strings.Count(string(w), " ") != len(h.columns)-1
	for _, f := range h.columns {
		if w == "" {
			return false
		}
		value, isQuoted := "", false
		if mayQuote {
			value, isQuoted = w.quoted()
		}
		if !isQuoted {
			value = strings.Trim(w.next(), `"`)
		}
		v.set(f, value)
	}
	return w == ""
}
