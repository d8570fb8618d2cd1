package kerberos

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/asn1"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana/chksumtype"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/hibana-go/hibana/internal/hadoop/sasl"
)

// The first token in each direction starts with Kerberos's object identifier, and its kind (RFC 4121, 4.1).
const (
	mechanismID   = "\x06\x09\x2a\x86\x48\x86\xf7\x12\x01\x02\x02"
	requestPrefix = mechanismID + "\x01\x00"
	replyPrefix   = mechanismID + "\x02\x00"
)

// contextFlags ask for mutual authentication, detection of replay and reordering, privacy and integrity.
const contextFlags = 2 | 4 | 8 | 16 | 32

var errImpostor = errors.New("the daemon could not prove that it is the Kerberos principal that it claims to be")

// gssapi is the SASL mechanism of RFC 4752. The client sends its ticket, checks the server's reply, and
// then picks one of the levels of protection that the server offers.
type gssapi struct {
	user   principal
	ticket ticket
	policy sasl.Policy

	sent  *types.Authenticator
	layer *layer
	level sasl.Protection
}

// Mechanism gets a ticket for the principal service/host, and returns one attempt to authenticate with it.
// realm is for a host that krb5.conf does not place in one, and may be empty.
func (l *Login) Mechanism(ctx context.Context, service, host, realm string, policy sasl.Policy) (sasl.Mechanism, error) {
	g := &gssapi{policy: policy}
	err := interruptibly(ctx, func() (err error) {
		g.user, g.ticket, err = l.serviceTicket(service, host, realm)
		return err
	})
	if err != nil {
		return nil, err
	}
	return g, nil
}

func (g *gssapi) Step(challenge []byte) ([]byte, error) {
	switch {
	case g.sent == nil:
		return g.present()
	case g.layer == nil:
		return []byte{}, g.checkReply(challenge)
	}
	return g.chooseLevel(challenge)
}

func (g *gssapi) present() ([]byte, error) {
	auth, err := types.NewAuthenticator(g.user.realm, types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, g.user.name))
	if err != nil {
		return nil, err
	}
	// The checksum field carries an empty channel binding of 16 bytes, and the flags.
	options := append(binary.LittleEndian.AppendUint32(nil, 16), make([]byte, 16)...)
	auth.Cksum = types.Checksum{CksumType: chksumtype.GSSAPI, Checksum: binary.LittleEndian.AppendUint32(options, contextFlags)}
	auth.SubKey = types.EncryptionKey{KeyType: g.ticket.key.KeyType, KeyValue: make([]byte, len(g.ticket.key.KeyValue))}
	rand.Read(auth.SubKey.KeyValue)
	request, err := messages.NewAPReq(g.ticket.Ticket, g.ticket.key, auth)
	if err != nil {
		return nil, err
	}
	types.SetFlag(&request.APOptions, flags.APOptionMutualRequired)
	encoded, err := request.Marshal()
	if err != nil {
		return nil, err
	}
	g.sent = &auth
	return asn1.Marshal(asn1.RawValue{Class: asn1.ClassApplication, IsCompound: true, Bytes: slices.Concat([]byte(requestPrefix), encoded)})
}

// checkReply accepts a server that could read the ticket, which it proves by returning the time of the request.
func (g *gssapi) checkReply(token []byte) error {
	var outer asn1.RawValue
	if _, err := asn1.Unmarshal(token, &outer); err != nil {
		return errImpostor
	}
	var reply messages.APRep
	if encoded, ok := bytes.CutPrefix(outer.Bytes, []byte(replyPrefix)); !ok || reply.Unmarshal(encoded) != nil {
		return errImpostor
	}
	var part messages.EncAPRepPart
	plain, err := decrypt(g.ticket.key, reply.EncPart.Cipher, keyusage.AP_REP_ENCPART)
	if err != nil || part.Unmarshal(plain) != nil || part.CTime.Unix() != g.sent.CTime.Unix() || part.Cusec != g.sent.Cusec {
		return errImpostor
	}
	l := &layer{key: g.sent.SubKey, sent: uint64(g.sent.SeqNumber), received: uint64(part.SequenceNumber)}
	if len(part.Subkey.KeyValue) > 0 {
		l.key, l.flags = part.Subkey, acceptorSubkey
	}
	if l.cipher, err = crypto.GetEtype(l.key.KeyType); err != nil || !slices.Contains(aesTypes, l.key.KeyType) {
		return errors.New("the session key of the daemon's Kerberos ticket is not for AES, and older types are not supported")
	}
	g.layer = l
	return nil
}

func (g *gssapi) chooseLevel(token []byte) ([]byte, error) {
	offer, err := g.layer.Unwrap(token)
	if err != nil || len(offer) != 4 {
		return nil, errImpostor
	}
	if g.level, err = g.policy.Choose(sasl.Protection(offer[0])); err != nil {
		return nil, err
	}
	choice := []byte{byte(g.level), 0, 0, 0} // and the size of the largest message that this end takes
	if g.level != sasl.Authentication {
		choice[1] = 1 // 64 KiB
	}
	return g.layer.Wrap(choice)
}

func (g *gssapi) Finish([]byte) (sasl.Layer, error) {
	switch g.level {
	case sasl.Authentication:
		return nil, nil
	case sasl.Integrity:
		return g.layer, nil
	case sasl.Privacy:
		g.layer.flags |= sealed
		return g.layer, nil
	}
	return nil, errImpostor
}
