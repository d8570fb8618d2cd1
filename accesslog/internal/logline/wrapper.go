package logline

import "strings"

// unwrap returns the line inside a wrapper, or else line itself.
func unwrap(line string) (Wrapper, string) {
	rest, isDocker := strings.CutPrefix(line, `{"log":`)
	if !isDocker {
		return cutPrefix(line)
	}
	scanner := jsonScanner{text: rest}
	if scanner.peek() == '"' {
		if inner, ok := scanner.scalar(); ok {
			return Docker, strings.TrimRight(inner, "\r\n")
		}
	}
	return Unwrapped, line
}

// cutPrefix removes what containerd, syslog or a viewer puts before a line.
func cutPrefix(line string) (Wrapper, string) {
	w := words(line)
	if priority, ok := w.enclosed('<', '>'); ok && isNumber(priority) && strings.HasPrefix(string(w), "1 ") {
		return Syslog, afterStructuredHeader(w)
	}
	first := w.next()
	switch {
	case strings.HasPrefix(first, "[pod/") && strings.HasSuffix(first, "]"): // kubectl logs --prefix
		return Viewer, string(w)
	case strings.HasPrefix(trimLeftSpaces(string(w)), "| ") && !isAddress(first): // docker compose logs
		w.next()
		return Viewer, string(w)
	case isISOTime(first):
		after := w
		if stream, tag := after.next(), after.next(); (stream == "stdout" || stream == "stderr") && (tag == "F" || tag == "P") {
			return Containerd, trimLeftSpaces(string(after))
		}
		// --timestamps gives nanoseconds. Syslog and AWS, which also start with a time, give fewer digits.
		if _, fraction, _ := strings.Cut(first, "."); countDigits(fraction) == 9 {
			return Viewer, string(w)
		}
	case len(first) == 3 && first[0]-'A' < 26: // a month, as in "Mar  4 10:00:00"
		if day, clock := w.next(), w.next(); !isNumber(day) || len(clock) < 8 || clock[2] != ':' {
			return Unwrapped, line
		}
	default:
		return Unwrapped, line
	}
	for range 2 { // The tag, such as "nginx[31]:", may follow a host name.
		if tag := w.next(); tag != "" && strings.IndexByte(tag, ':') == len(tag)-1 {
			return Syslog, trimLeftSpaces(string(w))
		}
	}
	return Unwrapped, line
}

// afterStructuredHeader skips the header of RFC 5424: six fields, then a dash or data in brackets.
func afterStructuredHeader(w words) string {
	w.skip(6)
	s := trimLeftSpaces(string(w))
	if !strings.HasPrefix(s, "[") {
		return strings.TrimPrefix(s, "-")
	}
	for i := 1; i < len(s); i++ {
		if s[i] == '\\' {
			i++
		} else if s[i] == ']' && !strings.HasPrefix(s[i+1:], "[") {
			return s[i+1:]
		}
	}
	return s
}

// isISOTime reports whether s starts like 2026-03-04T10:00:00.
func isISOTime(s string) bool {
	return len(s) >= 19 && s[4] == '-' && s[10] == 'T' && s[13] == ':' && countDigits(s) == 4
}
