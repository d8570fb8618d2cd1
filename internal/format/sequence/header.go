package sequence

import (
	"errors"
	"fmt"
)

// header is the start of a file.
type header struct {
	keyClass, valueClass string
	codec                string // empty if nothing is compressed
	byBlock              bool
	sync                 [syncSize]byte
}

func (h *header) mark() []byte { return append([]byte(syncEscape), h.sync[:]...) }

func (h *header) encode() []byte {
	appendText := func(dst []byte, s string) []byte { return append(appendLength(dst, len(s)), s...) }
	dst := appendText(appendText([]byte(signature), h.keyClass), h.valueClass)
	dst = appendBool(appendBool(dst, h.codec != ""), h.byBlock)
	if h.codec != "" {
		dst = appendText(dst, h.codec)
	}
	dst = be.AppendUint32(dst, 0) // entries of metadata
	return append(dst, h.sync[:]...)
}

// readHeader leaves any error in c.
func readHeader(c *cursor) (h header) {
	if start := string(c.take(int64(len(signature)))); c.err != nil || start[:3] != signature[:3] {
		c.err = errors.New("it does not start with SEQ")
	} else if start != signature {
		c.err = fmt.Errorf("it has version %d, and only version 6 can be read", start[3])
	}
	h.keyClass = string(c.take(c.varint()))
	h.valueClass = string(c.take(c.varint()))
	compressed := c.flag()
	h.byBlock = c.flag()
	if compressed {
		h.codec = string(c.take(c.varint()))
	}
	for texts := 2 * c.word(); texts > 0 && c.err == nil; texts-- { // the names and values of the metadata
		c.take(c.varint())
	}
	copy(h.sync[:], c.take(syncSize))
	if c.err == nil && h.byBlock && h.codec == "" {
		c.err = errors.New("it has compressed blocks and no codec")
	}
	return h
}
