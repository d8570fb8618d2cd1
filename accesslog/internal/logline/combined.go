package logline

import (
	"strings"
	"time"
)

// readCombined reads all that follows the opening quote of the request in the common format and
// in those that extend it.
func (e *Entry) readCombined(s string) Fault {
	rest, f := e.readExchange(s)
	if f == BadStatus && e.readTraefikWithoutStatus(s) {
		return NoFault
	}
	if f != NoFault || rest == "" {
		return f
	}
	w := words(rest)
	e.readExtras(&w)
	referrer, ok := w.quoted()
	if !ok {
		return NoFault
	}
	e.Format = Combined
	if agent, ok := w.quoted(); ok {
		e.Referrer, e.UserAgent = present(referrer), present(agent)
	}
	if w == "" || e.readIngressTail(w) || e.readTraefikTail(w) {
		return NoFault
	}
	e.readExtras(&w)
	// nginx's packages log X-Forwarded-For here. With a port, it is more likely an upstream's address.
	if third, _ := w.quoted(); strings.Contains(third, ",") || isAddress(third) {
		e.Forwarded = firstForwarded(third)
	}
	for more := true; more; _, more = w.quoted() {
		e.readExtras(&w)
	}
	return NoFault
}

// readExtras consumes the fields before the next quoted one, and looks among them for nginx's
// $request_time. That always has three decimals. A whole number could be anything, in any unit.
func (e *Entry) readExtras(w *words) {
	for {
		*w = words(trimLeftSpaces(string(*w)))
		if *w == "" || (*w)[0] == '"' {
			return
		}
		word := strings.TrimLeft(w.next(), "\t")
		if name, value, named := strings.Cut(word, "="); named && (name == "rt" || name == "request_time") {
			e.Duration, e.Timed = parseDuration(strings.Trim(value, `"`), time.Second)
		} else if whole := countDigits(word); !e.Timed && whole < 6 && len(word) == whole+4 && word[whole] == '.' {
			e.Duration, e.Timed = parseDuration(word, time.Second)
		}
	}
}

// readIngressTail reads the request's length, its time and [upstream], which ingress-nginx adds.
func (e *Entry) readIngressTail(w words) bool {
	length, seconds := w.next(), w.next()
	if _, ok := w.enclosed('[', ']'); !ok || !isNumber(length) {
		return false
	}
	e.Format, e.Client = IngressNginx, strings.Trim(e.Client, "[]")
	e.Duration, e.Timed = parseDuration(seconds, time.Second)
	return true
}

// readTraefikTail reads a count, "router", "server" and a time such as 12ms, which Traefik adds.
func (e *Entry) readTraefikTail(w words) bool {
	if !strings.HasSuffix(string(w), "ms") || !isNumber(w.next()) {
		return false
	}
	e.Format = Traefik
	last := string(w[strings.LastIndexByte(string(w), ' ')+1:])
	e.Duration, e.Timed = parseDuration(strings.TrimSuffix(last, "ms"), time.Millisecond)
	return true
}

// readTraefikWithoutStatus reads a request that reached no backend, for which Traefik logs dashes
// as the status and size.
func (e *Entry) readTraefikWithoutStatus(s string) bool {
	request, rest, _ := strings.Cut(s, `" - - `)
	w := words(rest)
	referrer, _ := w.quoted()
	agent, hasAgent := w.quoted()
	if !hasAgent || strings.Contains(request, `] "`) || !e.readTraefikTail(w) {
		return false
	}
	e.Method, e.Endpoint = splitRequest(request)
	e.Referrer, e.UserAgent = present(referrer), present(agent)
	return true
}
