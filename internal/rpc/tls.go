package rpc

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math/big"
)

// ErrWrongKey reports a peer that holds another key.
var ErrWrongKey = errors.New("it holds a different secret")

// identityLabel is part of the protocol: processes that differ in it cannot talk.
const identityLabel = "hibana tls identity v1"

// tlsConfig serves both ends. Every holder of the key derives the same Ed25519 pair from it, and
// accepts only a peer that signs the handshake with that pair. The certificate is a mere wrapper
// that TLS demands: its names and dates mean nothing, so neither do host names and clocks.
func tlsConfig(key Key) (*tls.Config, error) {
	if len(key) < minKeyLength {
		return nil, fmt.Errorf("a key needs at least %d bytes, not %d", minKeyLength, len(key))
	}
	seed, err := hkdf.Key(sha256.New, key, nil, identityLabel, ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	private := ed25519.NewKeyFromSeed(seed)
	public := private.Public().(ed25519.PublicKey)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(nil, template, template, public, private)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
		ClientAuth:             tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		InsecureSkipVerify:     true, // VerifyConnection takes the place of a chain of trust
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || !public.Equal(state.PeerCertificates[0].PublicKey) {
				return ErrWrongKey
			}
			return nil
		},
	}, nil
}
