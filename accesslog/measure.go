package accesslog

import (
	"encoding/binary"
	"math"
	"strings"
)

// A kind is something by which requests are counted. All kinds share one shuffle, whose keys are
// names that start with their kind.
type kind byte

const (
	clientKind   kind = iota + 1 // measures sizes
	endpointKind                 // measures sizes
	failureKind                  // a status and an endpoint; measures times
	durationKind                 // an endpoint; measures microseconds
	referrerKind
	agentKind
	hostKind
	minuteKind
	hourKind
	kindLimit
)

// splitKey undoes [keyMaker.key].
func splitKey(key string) (kind, string) {
	switch first := key[0]; {
	case first < byte(kindLimit):
		return kind(first), key[1:]
	case first == '/':
		return endpointKind, key
	}
	return clientKind, key
}

// A keyMaker builds many keys in each allocation.
type keyMaker struct{ block strings.Builder }

// key returns the key of a name. The kind of nearly every client and endpoint shows in its first
// byte, so they are their own keys and need no copy.
func (m *keyMaker) key(k kind, name string) string {
	if name != "" && (k == endpointKind && name[0] == '/' || k == clientKind && name[0] > '/') {
		return name
	}
	return m.join(k, "", name)
}

func (m *keyMaker) join(k kind, prefix, name string) string {
	const blockSize = 4 << 10
	length := 1 + len(prefix) + len(name)
	if m.block.Cap()-m.block.Len() < length {
		m.block.Reset()
		m.block.Grow(max(length, blockSize))
	}
	m.block.WriteByte(byte(k))
	m.block.WriteString(prefix)
	m.block.WriteString(name)
	return m.block.String()[m.block.Len()-length:]
}

// failure returns a key whose name is the status's three digits and the endpoint.
func (m *keyMaker) failure(status int, endpoint string) string {
	digits := [...]byte{'0' + byte(status/100), '0' + byte(status/10%10), '0' + byte(status%10)}
	return m.join(failureKind, string(digits[:]), endpoint)
}

// period returns the key of a minute or an hour. Their names sort by time.
func (m *keyMaker) period(k kind, start int64) string {
	return m.join(k, "", string(binary.BigEndian.AppendUint64(nil, uint64(start-epoch))))
}

func periodStart(name string) int64 { return int64(binary.BigEndian.Uint64([]byte(name))) + epoch }

// A measure describes the requests that have one key, by one number for each. The key's kind says
// what the numbers are.
type measure struct {
	count int64
	// sum stops at the largest int64.
	sum         int64
	least, most int64
}

func measureOf(n int64) measure { return measure{1, n, n, n} }

// measureOfTime has no sum, and no range if the time is not known.
func measureOfTime(unix int64, known bool) measure {
	if !known {
		return measure{1, 0, math.MaxInt64, math.MinInt64}
	}
	return measure{1, 0, unix, unix}
}

func (m measure) plus(o measure) measure {
	sum := min(uint64(m.sum)+uint64(o.sum), math.MaxInt64)
	return measure{m.count + o.count, int64(sum), min(m.least, o.least), max(m.most, o.most)}
}
