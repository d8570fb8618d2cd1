package sasl

import (
	"cmp"
	"crypto/md5"
	"crypto/rand"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Digest is the mechanism DIGEST-MD5 (RFC 2831), by which both ends prove that they know a password.
type Digest struct {
	User, Password string
	// URI names the service, as PROTOCOL/SERVER.
	URI    string
	Policy Policy
	// Cipher is the one to prefer for privacy: "3des", which is the default, or "rc4".
	Cipher string

	realm, nonce, clientNonce string
	level                     Protection
}

// qualities are the names of the levels in this mechanism.
var qualities = map[Protection]string{Authentication: "auth", Integrity: "auth-int", Privacy: "auth-conf"}

// Step implements [Mechanism].
func (d *Digest) Step(challenge []byte) (_ []byte, err error) {
	offer := directives(challenge)
	var offered Protection
	for level, name := range qualities {
		if slices.Contains(strings.Split(cmp.Or(offer["qop"], "auth"), ","), name) {
			offered |= level
		}
	}
	if d.level, err = d.Policy.Choose(offered); err != nil {
		return nil, err
	}
	d.realm, d.nonce, d.clientNonce = offer["realm"], offer["nonce"], cmp.Or(d.clientNonce, rand.Text())
	response := fmt.Appendf(nil, `charset=utf-8,username=%q,realm=%q,nonce=%q,nc=00000001,cnonce=%q,digest-uri=%q,response=%s,qop=%s`,
		d.User, d.realm, d.nonce, d.clientNonce, d.URI, d.proof("AUTHENTICATE"), qualities[d.level])
	if d.level != Privacy {
		return response, nil
	}
	for _, name := range []string{d.Cipher, tripleDES, rc4Cipher} {
		if (name == tripleDES || name == rc4Cipher) && slices.Contains(strings.Split(offer["cipher"], ","), name) {
			d.Cipher = name
			return fmt.Appendf(response, ",cipher=%q", name), nil
		}
	}
	return nil, fmt.Errorf("the daemon offers neither 3des nor rc4 for privacy, only %q", offer["cipher"])
}

// Finish implements [Mechanism].
func (d *Digest) Finish(data []byte) (Layer, error) {
	if d.level == 0 || subtle.ConstantTimeCompare([]byte(directives(data)["rspauth"]), []byte(d.proof(""))) != 1 {
		return nil, errors.New("the daemon could not prove that it knows the token")
	}
	if d.level == Authentication {
		return nil, nil
	}
	cipher := ""
	if d.level == Privacy {
		cipher = d.Cipher
	}
	return digestLayer{
		out: newDirection(d.sessionKey(), "client-to-server", cipher),
		in:  newDirection(d.sessionKey(), "server-to-client", cipher),
	}, nil
}

// Level returns the protection that Step chose.
func (d *Digest) Level() Protection { return d.level }

func sum(parts ...string) []byte {
	s := md5.Sum([]byte(strings.Join(parts, ":")))
	return s[:]
}

func (d *Digest) sessionKey() []byte {
	return sum(string(sum(d.User, d.realm, d.Password)), d.nonce, d.clientNonce)
}

// proof returns the client's proof for the method "AUTHENTICATE", and the server's for "".
func (d *Digest) proof(method string) string {
	request := []string{method, d.URI}
	if d.level != Authentication {
		request = append(request, strings.Repeat("0", 32))
	}
	return hex.EncodeToString(sum(hex.EncodeToString(d.sessionKey()), d.nonce, "00000001", d.clientNonce,
		qualities[d.level], hex.EncodeToString(sum(request...))))
}

var directive = regexp.MustCompile(`([\w-]+)=(?:"([^"]*)"|([^,]*))`)

func directives(text []byte) map[string]string {
	found := map[string]string{}
	for _, m := range directive.FindAllStringSubmatch(string(text), -1) {
		found[m[1]] = m[2] + m[3]
	}
	return found
}
