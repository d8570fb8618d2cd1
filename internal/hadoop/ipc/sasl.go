package ipc

import (
	"cmp"
	"crypto/md5"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// authenticate proves that this end holds the token, and checks that the daemon knows it too.
func (c *conn) authenticate(token *Token) error {
	var offer, verdict rpcSasl
	if err := c.exchange(saslCall, -1, &offer, rpcSasl{State: saslNegotiate}); err != nil {
		return err
	}
	i := slices.IndexFunc(offer.Auths, func(a saslAuth) bool { return a.Method == "TOKEN" && a.Mechanism == "DIGEST-MD5" })
	if i < 0 {
		return refusal{errors.New("the daemon does not accept tokens by DIGEST-MD5 (hadoop.security.sasl.mechanism)")}
	}
	auth := offer.Auths[i]
	challenge := directives(auth.Challenge)
	if qop := cmp.Or(challenge["qop"], "auth"); !slices.Contains(strings.Split(qop, ","), "auth") {
		return refusal{errors.New("the daemon signs or encrypts its RPC (hadoop.rpc.protection), which Hibana does not support")}
	}
	d := digest{
		user:     base64.StdEncoding.EncodeToString(token.Identifier),
		password: base64.StdEncoding.EncodeToString(token.Password),
		realm:    challenge["realm"], nonce: challenge["nonce"], clientNonce: rand.Text(),
		uri: auth.Protocol + "/" + auth.ServerID,
	}
	auth.Challenge = nil
	if err := c.exchange(saslCall, -1, &verdict, rpcSasl{saslInitiate, d.response(), []saslAuth{auth}}); err != nil {
		return err
	}
	proof := directives(verdict.Token)["rspauth"]
	if verdict.State != saslSuccess || subtle.ConstantTimeCompare([]byte(proof), []byte(d.proof(""))) != 1 {
		return refusal{errors.New("the daemon could not prove that it knows the token")}
	}
	return nil
}

// digest is one DIGEST-MD5 exchange (RFC 2831), for authentication only.
type digest struct{ user, password, realm, nonce, clientNonce, uri string }

func (d digest) response() []byte {
	return fmt.Appendf(nil, `charset=utf-8,username=%q,realm=%q,nonce=%q,nc=00000001,cnonce=%q,digest-uri=%q,response=%s,qop=auth`,
		d.user, d.realm, d.nonce, d.clientNonce, d.uri, d.proof("AUTHENTICATE"))
}

// proof returns the client's proof for the method "AUTHENTICATE", and the server's for "".
func (d digest) proof(method string) string {
	sum := func(parts ...string) []byte {
		s := md5.Sum([]byte(strings.Join(parts, ":")))
		return s[:]
	}
	session := hex.EncodeToString(sum(string(sum(d.user, d.realm, d.password)), d.nonce, d.clientNonce))
	return hex.EncodeToString(sum(session, d.nonce, "00000001", d.clientNonce, "auth", hex.EncodeToString(sum(method, d.uri))))
}

var directive = regexp.MustCompile(`([\w-]+)=(?:"([^"]*)"|([^,]*))`)

func directives(text []byte) map[string]string {
	found := map[string]string{}
	for _, m := range directive.FindAllStringSubmatch(string(text), -1) {
		found[m[1]] = m[2] + m[3]
	}
	return found
}
