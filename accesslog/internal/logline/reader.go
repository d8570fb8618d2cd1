package logline

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Reader reads lines. It never changes, so goroutines may share it. The zero value accepts every
// format that it can recognize.
type Reader struct {
	// only, unless it is empty, lists the formats that are accepted.
	only     []Format
	template *template
	// header serves where the file has no #Fields line.
	header *Header
}

var (
	commonFormats = []Format{Common, Combined, IngressNginx, Traefik}
	envoyFormats  = []Format{Envoy, Istio, EnvoyJSON}
	w3cFormats    = []Format{W3C, CloudFront}

	// formatsByName has every format's own name, and those of servers. A name also accepts the
	// formats that differ from it only in optional fields.
	formatsByName = map[string][]Format{
		"common": commonFormats, "combined": commonFormats, "apache": commonFormats,
		"nginx": append([]Format{JSON}, commonFormats...), "ingress-nginx": {IngressNginx, JSON},
		"traefik": {Traefik, TraefikJSON}, "traefik-json": {TraefikJSON}, "caddy": {Caddy},
		"json": {JSON, Caddy, TraefikJSON, EnvoyJSON, CloudFrontJSON},
		"alb":  {ALB}, "s3": {S3}, "haproxy": {HAProxy},
		"cloudfront": w3cFormats, "cloudfront-json": {CloudFrontJSON}, "w3c": w3cFormats, "iis": w3cFormats,
		"envoy": envoyFormats, "istio": envoyFormats, "envoy-json": {EnvoyJSON},
	}
)

// Names returns the names that [NewReader] takes, in order.
func Names() []string { return slices.Sorted(maps.Keys(formatsByName)) }

// NewReader returns a reader for a format's name, a W3C #Fields line, or a format string of nginx
// or Apache. With "" it recognizes the format of each line.
func NewReader(logFormat string) (*Reader, error) {
	logFormat = strings.TrimSpace(logFormat)
	if formats, known := formatsByName[strings.ToLower(logFormat)]; known || logFormat == "" {
		return &Reader{only: formats}, nil
	}
	if fields, ok := FieldsDirective(logFormat); ok {
		header := NewHeader(fields)
		if !header.usable {
			return nil, errors.New("the #Fields line needs sc-status, and cs-uri-stem or cs-uri")
		}
		return &Reader{only: w3cFormats, header: header}, nil
	}
	if !strings.ContainsAny(logFormat, "$%") {
		return nil, fmt.Errorf("%q is neither a format string nor one of %s", logFormat, strings.Join(Names(), ", "))
	}
	t, err := compileTemplate(logFormat)
	if err != nil {
		return nil, err
	}
	return &Reader{template: t}, nil
}

// NeedsHeader reports whether r can read nothing until it has met a #Fields line.
func (r *Reader) NeedsHeader() bool { return r.header == nil && slices.Equal(r.only, w3cFormats) }

// Read fills e from line. After a fault, e holds nothing of use. The header belongs to the line's
// file, and a #Fields line changes it. It may be nil, and such lines are then ignored.
func (r *Reader) Read(line string, header *Header, e *Entry) Fault {
	*e = Entry{}
	f := r.read(line, header, e, 0)
	if f == NoFault && len(r.only) > 0 && !slices.Contains(r.only, e.Format) {
		return OtherFormat
	}
	return f
}

// maxWrappers bounds the work on a line that is nothing but wrappers.
const maxWrappers = 3

func (r *Reader) read(line string, header *Header, e *Entry, depth int) Fault {
	if line = trimPadding(line); line == "" {
		return Blank
	}
	if r.template == nil {
		if rest, ok := e.readPlainOrigin(line); ok {
			return e.readCombined(rest)
		}
	}
	if depth < maxWrappers {
		if wrapper, inner := unwrap(line); wrapper != Unwrapped && !r.ownsPrefix(wrapper) {
			f := r.read(inner, header, e, depth+1)
			e.Wrapper = wrapper
			if f == NoFault || r.template == nil {
				return f
			}
			*e = Entry{} // The template may itself start with what looked like a wrapper.
		}
	}
	switch {
	case r.template != nil:
		return r.template.read(line, e)
	case line[0] == '{':
		return e.readJSON(line)
	case line[0] == '#' && isDirective(line):
		if fields, ok := FieldsDirective(line); ok && header != nil {
			header.replace(fields)
		}
		return Blank
	}
	return r.readText(line, header, e)
}

// ownsPrefix reports whether what looks like the label of docker compose is a field of the format.
func (r *Reader) ownsPrefix(wrapper Wrapper) bool {
	return wrapper == Viewer && r.template != nil && strings.Contains(r.template.slots[0].until, " | ")
}

// readText tries each of the text formats. If none fits, the fault is the common format's, or the
// W3C format's in a file that has a #Fields line.
func (r *Reader) readText(line string, header *Header, e *Entry) Fault {
	if e.readEnvoy(fromEnvoyTime(line)) {
		return NoFault
	}
	rest, f := e.readOrigin(line)
	if f == NoFault {
		if f = e.readCombined(rest); f == NoFault {
			return f
		}
		*e = Entry{}
	}
	if e.readHAProxy(line) || e.readALB(line) || e.readS3(line) {
		return NoFault
	}
	if header != nil {
		header.Borrowed = header.Borrowed || !header.Replaced
	}
	if header == nil || header.Fields == "" {
		header = r.header
	}
	if header != nil && f == NoTime {
		return header.read(line, e)
	}
	return f
}

// ReadCommon fills the client, time, request, status and size of e from a line in the common
// format. It ignores what follows the size, and does not allocate.
func ReadCommon(line string, e *Entry) Fault {
	if line = trimPadding(line); line == "" {
		return Blank
	}
	rest, ok := e.readPlainOrigin(line)
	if !ok {
		var f Fault
		if rest, f = e.readOrigin(line); f != NoFault {
			return f
		}
	}
	_, f := e.readExchange(rest)
	return f
}
