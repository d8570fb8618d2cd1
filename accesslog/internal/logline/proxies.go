package logline

import (
	"cmp"
	"strings"
	"time"
)

// Each reader in this file reports whether the line is in its format, and changes e only if it is.

// readHAProxy reads the format of "option httplog":
//
//	client:port [time] frontend backend/server TR/Tw/Tc/Tr/Ta status size … {captures} "request"
func (e *Entry) readHAProxy(line string) bool {
	w := words(line)
	client, hasPort := cutPort(w.next())
	timestamp, hasTime := w.enclosed('[', ']')
	if !hasPort || !hasTime {
		return false
	}
	w.skip(2)
	timers := w.next()
	status, hasStatus := statusOr("-1", w.next())
	// "option logasap" puts a plus before the figures that are not final.
	size, hasSize := parseSize(strings.TrimPrefix(w.next(), "+"))
	w.skip(5)
	w.enclosed('{', '}')
	w.enclosed('{', '}')
	request, hasRequest := w.quoted()
	if strings.Count(timers, "/") != 4 || !hasStatus || !hasSize || !hasRequest {
		return false
	}
	*e = Entry{Format: HAProxy, Client: client, Timestamp: timestamp, Status: status, Size: size}
	e.Method, e.Endpoint = splitRequest(request)
	e.splitURL()
	e.Duration, e.Timed = parseDuration(strings.TrimPrefix(timers[strings.LastIndexByte(timers, '/')+1:], "+"), time.Millisecond)
	return true
}

// statusOr is parseStatus for a format that logs none when it sent no response.
func statusOr(none, s string) (status int, ok bool) {
	if s == none {
		return 0, true
	}
	return parseStatus(s)
}

// readALB reads the log of an AWS Application Load Balancer. That of a classic one has no type.
//
//	type time balancer client:port target seconds seconds seconds status status received size "request" "agent" …
func (e *Entry) readALB(line string) bool {
	w := words(line)
	timestamp := w.next()
	if !isISOTime(timestamp) {
		if timestamp = w.next(); !isISOTime(timestamp) {
			return false
		}
	}
	w.skip(1)
	client, hasPort := cutPort(w.next())
	w.skip(1)
	phases := [...]string{w.next(), w.next(), w.next()}
	status, hasStatus := statusOr("-", w.next())
	w.skip(2)
	size, hasSize := parseSize(w.next())
	request, hasRequest := w.quoted()
	if !hasPort || !hasStatus || !hasSize || !hasRequest {
		return false
	}
	agent, _ := w.quoted()
	*e = Entry{Format: ALB, Client: client, Timestamp: timestamp, Status: status, Size: size, UserAgent: present(agent)}
	e.Method, e.Endpoint = splitRequest(request)
	if e.splitURL(); e.Method == "-" {
		e.Method, e.Endpoint = "", ""
	}
	var total time.Duration
	for _, phase := range phases {
		d, measured := parseDuration(phase, time.Second)
		if total += d; !measured || total < 0 {
			return true
		}
	}
	e.Duration, e.Timed = total, true
	return true
}

// readS3 reads a server access log of Amazon S3:
//
//	owner bucket [time] client requester id operation key "request" status error size object ms ms "referrer" "agent" …
func (e *Entry) readS3(line string) bool {
	w := words(line)
	_, bucket := w.next(), w.next()
	timestamp, hasTime := w.enclosed('[', ']')
	if !hasTime {
		return false
	}
	client := w.next()
	w.skip(2)
	operation := w.next()
	w.skip(1)
	request, hasRequest := quotedOrDash(&w)
	status, hasStatus := statusOr("-", w.next())
	w.skip(1)
	size, hasSize := parseSize(w.next())
	if !strings.Contains(operation, ".") || !hasRequest || !hasStatus || !hasSize {
		return false
	}
	*e = Entry{Format: S3, Client: client, Timestamp: timestamp, Status: status, Size: size}
	e.Method, e.Endpoint = splitRequest(request)
	w.skip(1)
	e.Duration, e.Timed = parseDuration(w.next(), time.Millisecond)
	w.skip(1)
	referrer, _ := quotedOrDash(&w)
	agent, _ := quotedOrDash(&w)
	w.skip(5)
	e.Referrer, e.UserAgent, e.Host = present(referrer), present(agent), cmp.Or(hostName(w.next()), present(bucket))
	return true
}

// quotedOrDash allows for the operations that S3 does by itself, whose missing fields have no quotes.
func quotedOrDash(w *words) (text string, ok bool) {
	if text, ok = w.quoted(); ok {
		return text, true
	}
	return "", w.next() == "-"
}

// fromEnvoyTime returns line from its [time] on, or "" if it cannot be Envoy's. Behind a prefix of
// three words, such a line would pass for the common format, with the first word as its client.
func fromEnvoyTime(line string) string {
	before, _, _ := strings.Cut(line, `] "`)
	prefix, timestamp, _ := cutTime(before)
	if !isISOTime(timestamp) || strings.Contains(prefix, " - ") {
		return ""
	}
	return line[len(prefix):]
}

// readEnvoy reads Envoy's default format. Istio's adds fields after the flags, and addresses at the end.
//
//	[time] "request" status flags received size ms ms "forwarded" "agent" "id" "host" "upstream"
func (e *Entry) readEnvoy(line string) bool {
	w := words(line)
	timestamp, _ := w.enclosed('[', ']')
	request, hasRequest := w.quoted()
	status, hasStatus := parseStatus(w.next())
	if !isISOTime(timestamp) || !hasRequest || !hasStatus {
		return false
	}
	w.skip(1)
	added := skipToNumber(&w)
	received := w.next()
	size, hasSize := parseSize(w.next())
	duration := w.next()
	w.skip(1)
	forwarded, hasForwarded := w.quoted()
	if !isNumber(received) || !hasSize || !hasForwarded {
		return false
	}
	*e = Entry{Format: Envoy, Timestamp: timestamp, Status: status, Size: size, Forwarded: firstForwarded(forwarded)}
	e.Method, e.Endpoint = splitRequest(request)
	e.Duration, e.Timed = parseDuration(duration, time.Millisecond)
	agent, _ := w.quoted()
	w.quoted()
	host, _ := w.quoted()
	w.quoted()
	e.UserAgent, e.Host = present(agent), hostName(host)
	var peer string
	if added {
		e.Format = Istio
		w.skip(3)
		peer, _ = cutPort(w.next())
	}
	e.Client = cmp.Or(peer, e.Forwarded, "-")
	return true
}

// skipToNumber skips the fields that Istio adds, which differ between its versions, and reports
// whether there were any.
func skipToNumber(w *words) (skipped bool) {
	for ; *w != ""; skipped = true {
		if _, ok := w.quoted(); ok {
			continue
		}
		after := *w
		if isNumber(after.next()) {
			break
		}
		*w = after
	}
	return skipped
}
