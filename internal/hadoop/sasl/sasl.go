// Package sasl is the client's side of SASL (RFC 4422), by which Hadoop's daemons authenticate their
// callers and then sign or encrypt what follows. It has the mechanism for tokens, DIGEST-MD5.
package sasl

import (
	"fmt"
	"slices"
	"strings"
)

// Mechanism is one attempt to authenticate.
type Mechanism interface {
	// Step returns the response to the server's next challenge.
	Step(challenge []byte) ([]byte, error)
	// Finish takes the data that came with the server's report of success, and checks that the server
	// has proved its own identity. The layer is nil if what follows is not protected.
	Finish(data []byte) (Layer, error)
}

// Layer signs or encrypts the messages of one connection. Each direction numbers its messages, so
// they must be wrapped and unwrapped in the order in which they travel.
type Layer interface {
	Wrap(message []byte) ([]byte, error)
	Unwrap(wrapped []byte) ([]byte, error)
}

// Protection is a level of protection, or several joined by "or". The bits are those of RFC 4752.
type Protection byte

// The levels, from the weakest.
const (
	Authentication Protection = 1 << iota
	Integrity
	Privacy
)

var (
	levels     = []Protection{Authentication, Integrity, Privacy}
	levelNames = []string{"authentication", "integrity", "privacy"}
)

func (p Protection) String() string {
	var names []string
	for i, level := range levels {
		if p&level != 0 {
			names = append(names, levelNames[i])
		}
	}
	return strings.Join(names, " or ")
}

// Policy is the protection that a client asks for. The zero value accepts any.
type Policy struct {
	// Property is where Levels are configured.
	Property string
	// Levels are in order of preference.
	Levels []Protection
}

// ParsePolicy reads the items of a property such as hadoop.rpc.protection.
func ParsePolicy(property string, names []string) (Policy, error) {
	p := Policy{Property: property}
	for _, name := range names {
		i := slices.Index(levelNames, strings.ToLower(name))
		if i < 0 {
			return p, fmt.Errorf("%s has %q; want authentication, integrity or privacy", property, name)
		}
		p.Levels = append(p.Levels, levels[i])
	}
	return p, nil
}

// Choose picks one of the levels that a server offers. If the policy lists none of them, it takes a
// stronger level, but never a weaker one.
func (p Policy) Choose(offered Protection) (Protection, error) {
	weakest := Authentication
	if len(p.Levels) > 0 {
		weakest = slices.Min(p.Levels)
	}
	for _, level := range slices.Concat(p.Levels, levels) {
		if offered&level != 0 && level >= weakest {
			return level, nil
		}
	}
	return 0, fmt.Errorf("%s asks for %s, but the daemon offers only %s", p.Property, weakest, offered)
}
