package kerberos

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/crypto/etype"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/hibana-go/hibana/internal/hadoop/sasl"
)

// Flags in the header of a wrapped message.
const (
	fromAcceptor   = 1
	sealed         = 2
	acceptorSubkey = 4
)

const headerSize = 16

// layer wraps messages as section 4.2 of RFC 4121 says: a header, and then the message with a checksum
// or, if it is sealed, encrypted together with a copy of the header.
type layer struct {
	key    types.EncryptionKey
	cipher etype.EType
	flags  byte
	// These number the next message in each direction.
	sent, received uint64
}

func header(flags byte, extra uint16, number uint64) []byte {
	b := binary.BigEndian.AppendUint16([]byte{0x05, 0x04, flags, 0xFF}, extra)
	return binary.BigEndian.AppendUint64(append(b, 0, 0), number)
}

func (l *layer) Wrap(message []byte) ([]byte, error) {
	number := l.sent
	l.sent++
	covered := slices.Concat(message, header(l.flags, 0, number))
	if l.flags&sealed != 0 {
		_, encrypted, err := l.cipher.EncryptMessage(l.key.KeyValue, covered, keyusage.GSSAPI_INITIATOR_SEAL)
		return slices.Concat(header(l.flags, 0, number), encrypted), err
	}
	checksum, err := l.cipher.GetChecksumHash(l.key.KeyValue, covered, keyusage.GSSAPI_INITIATOR_SEAL)
	return slices.Concat(header(l.flags, uint16(len(checksum)), number), message, checksum), err
}

// Unwrap checks the message against the header that it should have, which covers its flags and its number.
func (l *layer) Unwrap(wrapped []byte) ([]byte, error) {
	if len(wrapped) <= headerSize {
		return nil, sasl.ErrTampered
	}
	flags, number := l.flags|fromAcceptor, l.received
	l.received++
	// extra is the size of the checksum, or of the padding in a sealed message.
	extra, body := binary.BigEndian.Uint16(wrapped[4:]), wrapped[headerSize:]
	if rotation := int(binary.BigEndian.Uint16(wrapped[6:])) % len(body); rotation > 0 {
		body = slices.Concat(body[rotation:], body[:rotation])
	}
	if flags&sealed != 0 {
		plain, err := decrypt(l.key, body, keyusage.GSSAPI_ACCEPTOR_SEAL)
		padded, ok := bytes.CutSuffix(plain, header(flags, extra, number))
		if err != nil || !ok || int(extra) > len(padded) {
			return nil, sasl.ErrTampered
		}
		return padded[:len(padded)-int(extra)], nil
	}
	end := len(body) - int(extra)
	if end < 0 || !l.cipher.VerifyChecksum(l.key.KeyValue, slices.Concat(body[:end], header(flags, 0, number)), body[end:], keyusage.GSSAPI_ACCEPTOR_SEAL) {
		return nil, sasl.ErrTampered
	}
	return body[:end], nil
}

// decrypt refuses a message that is too short to hold its checksum, on which gokrb5 would panic.
func decrypt(key types.EncryptionKey, encrypted []byte, usage uint32) ([]byte, error) {
	cipher, err := crypto.GetEtype(key.KeyType)
	if err != nil {
		return nil, err
	}
	if len(encrypted) <= cipher.GetConfounderByteSize()+cipher.GetHMACBitLength()/8 {
		return nil, sasl.ErrTampered
	}
	return cipher.DecryptMessage(key.KeyValue, encrypted, usage)
}
