package ipc

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/hibana-go/hibana/internal/hadoop/pb"
	"github.com/hibana-go/hibana/internal/hadoop/sasl"
)

// Server is a daemon that asks a caller to authenticate.
type Server struct {
	// Address is as it is configured, and IP is where that led.
	Address, IP string
	// Service and Host make up the Kerberos principal that the daemon claims to be.
	Service, Host string
}

// Credential is what a caller authenticates with: a token, or else a mechanism that holds a Kerberos ticket.
type Credential struct {
	Token    *Token
	Kerberos sasl.Mechanism
}

// Digest returns the mechanism that proves to a service that this end holds the token.
func (t Token) Digest(uri string, policy sasl.Policy) *sasl.Digest {
	encode := base64.StdEncoding.EncodeToString
	return &sasl.Digest{User: encode(t.Identifier), Password: encode(t.Password), URI: uri, Policy: policy}
}

// errInsecure reports a daemon without Kerberos, to a client that has it.
var errInsecure = errors.New("the daemon does not use Kerberos, though hadoop.security.authentication says so; " +
	"to call it all the same, set ipc.client.fallback-to-simple-auth-allowed")

// greet opens the conversation. It authenticates with token if there is one, and else as d says.
func (c *conn) greet(ctx context.Context, d Daemon, token *Token) error {
	useSASL := token != nil || d.Credential != nil
	auth := byte(simpleAuth)
	if useSASL {
		auth = saslAuthID
	}
	if _, err := c.Write([]byte{'h', 'r', 'p', 'c', rpcVersion, 0, auth}); err != nil {
		return err
	}
	user := &userInformation{d.User, d.RealUser}
	if useSASL {
		credential, err := c.authenticate(ctx, d, token)
		if err != nil {
			return err
		}
		// The daemon now knows the caller, and takes any other name for an attempt to act as someone else.
		user.RealUser = ""
		if credential.Token != nil || d.RealUser == "" {
			user = nil
		}
	}
	return c.send(contextCall, -1, ipcConnectionContext{user, d.Protocol})
}

// authenticate picks one of the methods that the daemon offers, and returns the credential that it used.
func (c *conn) authenticate(ctx context.Context, d Daemon, token *Token) (Credential, error) {
	credential := Credential{Token: token}
	var offer rpcSasl
	if err := c.exchange(saslCall, -1, &offer, rpcSasl{State: saslNegotiate}); err != nil {
		return credential, err
	}
	find := func(method, mechanism string) int {
		return slices.IndexFunc(offer.Auths, func(a saslAuth) bool { return a.Method == method && a.Mechanism == mechanism })
	}
	if token == nil {
		i := find("KERBEROS", "GSSAPI")
		if i < 0 {
			return credential, &AuthError{Err: errInsecure}
		}
		auth := offer.Auths[i]
		var err error
		if credential, err = d.Credential(ctx, Server{c.address, c.remoteIP(), auth.Protocol, auth.ServerID}); err != nil {
			return credential, err
		}
		if credential.Token == nil {
			err := c.converse(auth, credential.Kerberos)
			if IsRemote(err, "SaslException") { // the reason is only in the daemon's log
				err = &AuthError{Err: fmt.Errorf("the %s at %s refused its Kerberos ticket (%w); look for clock skew between the two machines, "+
					"or for an outdated key of %s/%s in its keytab", d.Name, c.address, err, auth.Protocol, auth.ServerID)}
			}
			return credential, err
		}
	}
	i := find("TOKEN", "DIGEST-MD5")
	if i < 0 {
		return credential, &AuthError{Err: errors.New("the daemon does not accept tokens by DIGEST-MD5 (hadoop.security.sasl.mechanism)")}
	}
	auth := offer.Auths[i]
	err := c.converse(auth, credential.Token.Digest(auth.Protocol+"/"+auth.ServerID, d.Protection))
	if token == nil && IsRemote(err, "InvalidToken") { // it may be about to be renewed or replaced
		err = &AuthError{MayPass: true, Err: fmt.Errorf("the delegation token for the %s has expired or was cancelled; "+
			"a job needs --principal and --keytab to outlast the longest life of a token: %w", d.Name, err)}
	}
	return credential, err
}

// converse answers the daemon's challenges, and then protects the connection as the two ends have agreed.
func (c *conn) converse(auth saslAuth, mechanism sasl.Mechanism) error {
	reply := rpcSasl{State: saslChallenge, Token: auth.Challenge}
	auth.Challenge = nil
	for request := (rpcSasl{State: saslInitiate, Auths: []saslAuth{auth}}); reply.State == saslChallenge; request = (rpcSasl{State: saslResponse}) {
		var err error
		if request.Token, err = mechanism.Step(reply.Token); err != nil {
			return &AuthError{Err: err}
		}
		if err := c.exchange(saslCall, -1, &reply, request); err != nil {
			return err
		}
	}
	layer, err := mechanism.Finish(reply.Token)
	if err != nil {
		return &AuthError{Err: err}
	}
	if layer != nil {
		c.frames = &sasl.Stream{Layer: layer, Send: c.sendWrapped, Receive: c.receiveWrapped}
	}
	return nil
}

func (c *conn) sendWrapped(wrapped []byte) error {
	_, err := c.Write(c.frame(saslCall, -1, rpcSasl{State: saslWrap, Token: wrapped}))
	return err
}

func (c *conn) receiveWrapped() ([]byte, error) {
	header, body, err := c.receive(c.Conn)
	if err != nil {
		return nil, err
	}
	var message rpcSasl
	if _, err := pb.CutDelimited(body, &message); err != nil || header.CallID != saslCall || message.State != saslWrap {
		return nil, sasl.ErrTampered
	}
	return message.Token, nil
}
