package logline

import (
	"cmp"
	"strings"
	"time"
)

// A field is the meaning of a value, in the formats that name their values: JSON, W3C and templates.
// Where two tell the same thing, the first one listed is preferred.
type field uint8

const (
	ignored field = iota
	clientField
	peerField // the other end of the connection, which may be a proxy
	forwardedField
	timeField
	logTimeField // when the line was written
	dateField
	timeOfDayField
	requestField // method, target and protocol
	methodField
	targetField // path and query
	pathField
	queryField
	statusField
	firstStatusField // before an internal redirect
	sizeField
	totalSizeField // with the headers
	referrerField
	agentField
	hostField
	serverNameField
	nanosecondsField
	microsecondsField
	millisecondsField
	secondsField
	durationField // in a unit that its name does not tell
	fieldCount
)

// values holds what one line says.
type values [fieldCount]string

// set keeps the first value that is not missing.
func (v *values) set(f field, value string) {
	if v[f] == "" || v[f] == "-" && value != "" {
		v[f] = value
	}
}

func (v *values) either(preferred, other field) string {
	return cmp.Or(present(v[preferred]), present(v[other]))
}

// fill checks the values and stores them in e.
func (v *values) fill(e *Entry) Fault {
	var ok bool
	if e.Status, ok = parseStatus(v.either(statusField, firstStatusField)); !ok {
		return BadStatus
	}
	size := cmp.Or(v[sizeField], v[totalSizeField])
	if e.Size, ok = parseSize(size); !ok && size != "" {
		return BadSize
	}
	e.Sizeless = size == ""
	if list := present(v[forwardedField]); list != "" {
		e.Forwarded = firstForwarded(list)
	}
	e.Client = cmp.Or(withoutPort(firstEntry(v.either(clientField, peerField))), e.Forwarded, "-")
	e.Timestamp = v.either(timeField, logTimeField)
	if v[dateField] != "" && v[timeOfDayField] != "" {
		e.Timestamp = v[dateField] + "T" + v[timeOfDayField] + "Z"
	}
	e.Method, e.Endpoint = v.request()
	e.splitURL()
	e.Host = cmp.Or(hostName(v[hostField]), e.Host, hostName(v[serverNameField]))
	e.Referrer, e.UserAgent = present(v[referrerField]), present(v[agentField])
	e.Duration, e.Timed = v.duration()
	return NoFault
}

func (v *values) request() (method, endpoint string) {
	if method, endpoint = splitRequest(v[requestField]); endpoint != "" {
		return method, endpoint
	}
	method, endpoint = present(v[methodField]), v.either(targetField, pathField)
	if endpoint == "" && strings.HasPrefix(v[requestField], "/") {
		endpoint = v[requestField]
	}
	if query := strings.TrimPrefix(present(v[queryField]), "?"); query != "" && endpoint != "" && !strings.Contains(endpoint, "?") {
		endpoint += "?" + query
	}
	return method, endpoint
}

func (v *values) duration() (time.Duration, bool) {
	for i, unit := range [...]time.Duration{time.Nanosecond, time.Microsecond, time.Millisecond, time.Second} {
		if value := v[nanosecondsField+field(i)]; value != "" {
			return parseDuration(value, unit)
		}
	}
	// Servers log a fraction only for seconds. The unit of a whole number cannot be known.
	value := v[durationField]
	if strings.HasSuffix(value, "s") {
		d, err := time.ParseDuration(value)
		return max(d, 0), err == nil && d >= 0
	}
	if strings.Contains(value, ".") {
		return parseDuration(value, time.Second)
	}
	return 0, false
}

// nginxField returns the meaning of an nginx variable.
func nginxField(name string) field {
	switch name {
	case "remote_addr", "the_real_ip":
		return clientField
	case "realip_remote_addr", "proxy_protocol_addr":
		return peerField
	case "http_x_forwarded_for", "proxy_add_x_forwarded_for", "http_x_real_ip", "http_cf_connecting_ip":
		return forwardedField
	case "time_local", "time_iso8601":
		return timeField
	case "msec":
		return logTimeField
	case "request":
		return requestField
	case "request_method":
		return methodField
	case "request_uri":
		return targetField
	case "uri", "document_uri":
		return pathField
	case "args", "query_string":
		return queryField
	case "status":
		return statusField
	case "body_bytes_sent":
		return sizeField
	case "bytes_sent":
		return totalSizeField
	case "http_referer":
		return referrerField
	case "http_user_agent":
		return agentField
	case "host", "http_host":
		return hostField
	case "server_name":
		return serverNameField
	case "request_time":
		return secondsField
	}
	return ignored
}

// headerField returns the meaning of a request header.
func headerField(name string) field {
	switch {
	case strings.EqualFold(name, "User-Agent"):
		return agentField
	case strings.EqualFold(name, "Referer"):
		return referrerField
	case strings.EqualFold(name, "X-Forwarded-For"):
		return forwardedField
	case strings.EqualFold(name, "Host"):
		return hostField
	}
	return ignored
}
