package logline

import (
	"cmp"
	"strings"
)

// A jsonLine gathers the values of a line of JSON.
type jsonLine struct {
	jsonScanner
	values values
	format Format
}

// A jsonLevel is an object whose members may be of use.
type jsonLevel uint8

const (
	inLine jsonLevel = iota
	inRequest
	inHeaders
)

func (e *Entry) readJSON(text string) Fault {
	line := jsonLine{jsonScanner: jsonScanner{text: text}, format: JSON}
	if !line.readObject(inLine) || line.peek() != 0 {
		return BadJSON
	}
	v := &line.values
	switch line.format {
	case Caddy:
		// Caddy's error log repeats a failed request with its status, but with no size.
		if v[sizeField] == "" {
			return NoRequestInJSON
		}
		if isNumber(v[durationField]) {
			v.set(secondsField, v[durationField])
		}
	case EnvoyJSON:
		v.set(millisecondsField, v[durationField])
	case CloudFrontJSON:
		v[timeOfDayField], v[agentField] = v[logTimeField], percentDecoded(v[agentField])
	}
	v.set(logTimeField, v[dateField])
	// Envoy logs a TCP connection, and nginx a request that never came, with a client but no path.
	if cmp.Or(v[statusField], v[firstStatusField]) == "" || cmp.Or(v[requestField], v[targetField], v[pathField], v[clientField], v[peerField]) == "" {
		return NoRequestInJSON
	}
	e.Format = line.format
	return v.fill(e)
}

func (l *jsonLine) readObject(level jsonLevel) bool {
	if l.accept('{'); l.accept('}') {
		return true
	}
	for {
		key, ok := l.key()
		if !ok || !l.readMember(level, key) {
			return false
		}
		if !l.accept(',') {
			return l.accept('}')
		}
	}
}

func (l *jsonLine) readMember(level jsonLevel, key string) bool {
	var f field
	switch isObject := l.peek() == '{'; {
	case isObject && level == inLine && (key == "request" || key == "httpRequest"):
		return l.readObject(inRequest)
	case isObject && level == inRequest && key == "headers":
		l.format = Caddy
		return l.readObject(inHeaders)
	case level == inHeaders:
		f = headerField(key)
	default:
		f = l.fieldOf(key)
	}
	if f == ignored {
		return l.skip()
	}
	value, ok := l.scalar()
	l.values.set(f, value)
	return ok
}

// fieldOf returns the meaning of a key, and notes the format if the key gives it away. Users of nginx
// choose their own keys: most often the names of its variables, and otherwise one of a few others.
func (l *jsonLine) fieldOf(key string) field {
	switch key {
	case "DownstreamStatus":
		l.format = TraefikJSON
		return statusField
	case "response_flags":
		l.format = EnvoyJSON
		return ignored
	case "x-edge-location", "x-edge-request-id":
		l.format = CloudFrontJSON
		return ignored
	case "client_ip", "ClientHost", "client", "clientip", "ip":
		return clientField
	case "remote_ip", "ClientAddr", "downstream_remote_address", "remote_address", "remote", "remoteIp", "remoteAddr":
		return peerField
	case "x_forwarded_for", "forwarded_for", "xff":
		return forwardedField
	case "StartUTC", "start_time", "timestamp(ms)":
		return timeField
	case "ts", "time", "timestamp", "@timestamp", "StartLocal":
		return logTimeField
	case "date":
		return dateField
	case "method", "RequestMethod", "http_method", "requestMethod":
		return methodField
	case "RequestPath", "url", "request_url", "requestUrl", "requestUri", "x-envoy-origin-path":
		return targetField
	case "path", "request_path":
		return pathField
	case "query", "request_query":
		return queryField
	case "response_code", "status_code", "response_status", "http_status":
		return statusField
	case "response":
		return firstStatusField // It gives way to the others, as it may also be a body.
	case "size", "DownstreamContentSize", "bytes", "response_size", "body_bytes", "responseSize", "bodyBytesSent":
		return sizeField
	case "referer", "referrer", "http_referrer":
		return referrerField
	case "user_agent", "agent", "useragent", "ua", "userAgent":
		return agentField
	case "RequestHost", "authority", ":authority", "vhost":
		return hostField
	case "cs(Host)":
		return serverNameField
	case "Duration":
		return nanosecondsField
	case "duration_ms":
		return millisecondsField
	case "duration", "response_time", "responsetime", "requestTime", "latency":
		return durationField
	}
	if f := nginxField(key); f != ignored {
		return f
	}
	if header, isTraefik := strings.CutPrefix(key, "request_"); isTraefik {
		return headerField(header)
	}
	if strings.Contains(key, "-") || strings.HasPrefix(key, "cs(") { // a field of the W3C format, or a header
		return w3cField(key)
	}
	return ignored
}
