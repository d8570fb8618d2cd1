package logline

import (
	"math"
	"strings"
)

// readExchange reads the request, status and size from s, which follows the request's opening
// quote, and returns the rest of the line.
func (e *Entry) readExchange(s string) (rest string, f Fault) {
	request, rest, f := e.readResponse(s)
	if f == NoFault {
		e.Method, e.Endpoint = splitRequest(request)
	}
	return rest, f
}

// readResponse finds the quote that closes the request at the start of s, reads the status and
// size after it, and returns the request and what follows the size.
//
// Requests may hold quotes, and some servers escape neither those nor backslashes, so a quote
// followed by two numbers need not be the end. It is if it is not escaped and either a protocol
// precedes it or the numbers end the line or precede a referrer. Failing that, the first
// plausible one is taken.
func (e *Entry) readResponse(s string) (request, tail string, f Fault) {
	f = UnclosedRequest
	for from := 0; ; {
		quote := strings.IndexByte(s[from:], '"')
		if quote < 0 {
			return request, tail, f
		}
		quote += from
		before, after := s[:quote], s[quote+1:]
		if opensRequest(s[from:quote]) {
			if f != NoFault {
				f = TwoRecords
			}
			return request, tail, f
		}
		from = quote + 1

		escaped := endsInEscape(before)
		status, size, rest, numbers := cutNumbers(after)
		if numbers != NoFault {
			if !escaped && f == UnclosedRequest {
				f = numbers
			}
			if !escaped && len(after) > 1 && after[0] == ' ' && isDigit(after[1]) && endsInProtocol(before) {
				return request, tail, f // numbers further on belong to other fields
			}
			continue
		}
		endsFields := rest == "" || strings.HasPrefix(rest, ` "`)
		if !escaped && (endsFields || endsInProtocol(before)) {
			e.Status, e.Size = status, size
			return before, rest, NoFault
		}
		if f != NoFault && (!escaped || endsFields) {
			e.Status, e.Size, request, tail, f = status, size, before, rest, NoFault
		}
	}
}

// opensRequest reports whether s, the text before a quote, ends in a bracketed date.
func opensRequest(s string) bool {
	if !strings.HasSuffix(s, "] ") {
		return false
	}
	open := strings.LastIndex(s, " [")
	return open >= 0 && holdsDate(s[open:])
}

func endsInEscape(s string) bool {
	n := 0
	for n < len(s) && s[len(s)-1-n] == '\\' {
		n++
	}
	return n%2 == 1
}

// cutNumbers reads " status size" from the start of s.
func cutNumbers(s string) (status int, size int64, rest string, f Fault) {
	if strings.HasPrefix(s, "  ") { // as a format that spans lines in nginx.conf often has
		s = s[1:]
	}
	if len(s) < 4 || s[0] != ' ' || !isDigit(s[1]) || !isDigit(s[2]) || !isDigit(s[3]) || len(s) > 4 && s[4] != ' ' {
		return 0, 0, "", BadStatus
	}
	status = int(s[1]-'0')*100 + int(s[2]-'0')*10 + int(s[3]-'0')
	const start = len(" 200 ")
	end := start
	if end < len(s) && s[end] == '-' {
		end++
	} else {
		for ; end < len(s) && isDigit(s[end]); end++ {
			digit := int64(s[end] - '0')
			if size >= math.MaxInt64/10 && size > (math.MaxInt64-digit)/10 {
				return 0, 0, "", BadSize
			}
			size = size*10 + digit
		}
	}
	if end == start || end < len(s) && s[end] != ' ' && s[end] != '\t' {
		return 0, 0, "", BadSize
	}
	return status, size, s[end:], NoFault
}

// splitRequest reads "method target [protocol]". Garbage gives two empty strings.
func splitRequest(request string) (method, target string) {
	request = trimLeftSpaces(request)
	end := 0
	for end < len(request) && isMethodByte(request[end]) {
		end++
	}
	if end == len(request) || request[end] != ' ' {
		return "", ""
	}
	method = request[:end]
	target, hasProtocol := cutProtocol(trimRightSpaces(request[end:]))
	target = trimRightSpaces(trimLeftSpaces(target))
	if target == "" || !hasProtocol && target[0] != '/' {
		return "", ""
	}
	return method, target
}

func isMethodByte(c byte) bool { return (c|0x20)-'a' < 26 || c == '-' || c == '_' || isDigit(c) }

// cutProtocol removes a last word such as HTTP/1.1, HTTP/V1.0 or RTSP/1.0.
func cutProtocol(s string) (before string, found bool) {
	if n := len(s) - len(" HTTP/1.1"); n >= 0 && s[n:n+6] == " HTTP/" && s[n+7] == '.' {
		return s[:n], true
	}
	// Bounding the search keeps a line of nothing but quotes from taking quadratic time.
	tail := s[max(0, len(s)-maxProtocolLength):]
	space := strings.LastIndexByte(tail, ' ')
	name, _, versioned := strings.Cut(tail[space+1:], "/")
	if space >= 0 && versioned && (strings.EqualFold(name, "HTTP") || name == "RTSP" || name == "SIP") {
		return s[:len(s)-len(tail)+space], true
	}
	return s, false
}

const maxProtocolLength = 64

func endsInProtocol(s string) bool {
	_, found := cutProtocol(s)
	return found
}
