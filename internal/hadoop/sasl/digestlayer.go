package sasl

import (
	"bytes"
	"crypto/cipher"
	"crypto/des"
	"crypto/hmac"
	"crypto/md5"
	"crypto/rc4"
	"encoding/binary"
	"slices"
)

// The strongest ciphers that DIGEST-MD5 has in Java. Both are weak by today's standards, which is why
// DataNodes can switch to AES after the handshake.
const (
	tripleDES = "3des"
	rc4Cipher = "rc4"
)

// A wrapped message is the message, padding for a block cipher, a signature and a trailer. For
// privacy, all but the trailer is encrypted.
const (
	signatureSize = 10
	trailerSize   = 2 + 4 // a version, and the message's number
)

// digestLayer protects messages as sections 2.3 and 2.4 of RFC 2831 say.
type digestLayer struct{ out, in *direction }

// direction is the state of the messages that travel one way.
type direction struct {
	signingKey []byte
	number     uint32
	// These work in place, and carry their state from one message to the next.
	encrypt, decrypt func([]byte)
	// blockSize is 1 if there is no padding.
	blockSize int
}

func newDirection(sessionKey []byte, way, cipherName string) *direction {
	derive := func(phrase string) []byte { return sum(string(sessionKey) + phrase + " key magic constant") }
	d := &direction{signingKey: derive("Digest session key to " + way + " signing"), blockSize: 1}
	key := derive("Digest H(A1) to " + way + " sealing")
	switch cipherName {
	case tripleDES:
		first, second := desKey(key[:7]), desKey(key[7:14])
		block, _ := des.NewTripleDESCipher(slices.Concat(first, second, first)) // the size is right
		encrypter, decrypter := cipher.NewCBCEncrypter(block, key[8:]), cipher.NewCBCDecrypter(block, key[8:])
		d.encrypt = func(b []byte) { encrypter.CryptBlocks(b, b) }
		d.decrypt = func(b []byte) { decrypter.CryptBlocks(b, b) }
		d.blockSize = des.BlockSize
	case rc4Cipher:
		stream, _ := rc4.NewCipher(key) // the size is right
		d.encrypt = func(b []byte) { stream.XORKeyStream(b, b) }
		d.decrypt = d.encrypt
	default:
		d.encrypt, d.decrypt = func([]byte) {}, func([]byte) {}
	}
	return d
}

// desKey spreads 56 bits over 8 bytes. The lowest bit of each is for parity, which DES ignores.
func desKey(seven []byte) []byte {
	bits := binary.BigEndian.Uint64(append([]byte{0}, seven...))
	key := make([]byte, 8)
	for i := range key {
		key[i] = byte(bits>>(49-7*i)) << 1
	}
	return key
}

// sign returns the signature and the trailer of the next message.
func (d *direction) sign(message []byte) (signature, trailer []byte) {
	trailer = binary.BigEndian.AppendUint32([]byte{0, 1}, d.number)
	d.number++
	mac := hmac.New(md5.New, d.signingKey)
	mac.Write(trailer[2:])
	mac.Write(message)
	return mac.Sum(nil)[:signatureSize], trailer
}

func (l digestLayer) Wrap(message []byte) ([]byte, error) {
	var padding []byte
	if size := l.out.blockSize; size > 1 {
		n := size - (len(message)+signatureSize)%size
		padding = bytes.Repeat([]byte{byte(n)}, n)
	}
	signature, trailer := l.out.sign(message)
	wrapped := slices.Concat(message, padding, signature, trailer)
	l.out.encrypt(wrapped[:len(wrapped)-trailerSize])
	return wrapped, nil
}

func (l digestLayer) Unwrap(wrapped []byte) ([]byte, error) {
	end := len(wrapped) - trailerSize
	if end <= signatureSize || end%l.in.blockSize != 0 {
		return nil, ErrTampered
	}
	l.in.decrypt(wrapped[:end])
	message := wrapped[:end-signatureSize]
	if l.in.blockSize > 1 {
		message = message[:max(0, len(message)-int(message[len(message)-1]))]
	}
	if !hmac.Equal(slices.Concat(l.in.sign(message)), wrapped[end-signatureSize:]) {
		return nil, ErrTampered
	}
	return message, nil
}
