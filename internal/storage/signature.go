package storage

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/klauspost/compress/zlib"
)

// These say how much of a file's start it takes to tell its format.
const (
	signatureSize = 16
	zlibTrialSize = 512
)

// unreadableSuffixes are those of files that would read as nonsense.
var unreadableSuffixes = []string{
	".7z", ".br", ".lzma", ".lzo", ".lzo_deflate", ".parquet", ".rar",
	".tar", ".tbz", ".tbz2", ".tgz", ".txz", ".xls", ".xlsx", ".zip",
}

// unreadableSignatures are the first bytes of such files, for those that come through a pipe or under another name.
var unreadableSignatures = []struct{ format, start string }{
	{"7z", "7z\xbc\xaf\x27\x1c"},
	{"compress (.Z)", "\x1f\x9d"},
	{"Hadoop sequence", "SEQ\x06"},
	{"lzip", "LZIP\x01"},
	{"LZMA", "\x5d\x00\x00\x80\x00"},
	{"lzop", "\x89LZO\x00"},
	{"Parquet", "PAR1\x15"},
	{"RAR", "Rar!\x1a\x07"},
	{"snappy-java", "\x82SNAPPY\x00"},
	{"zip", "PK\x03\x04"},
}

func hasPrefix(head []byte, prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }

func startsGzip(head []byte) bool { return hasPrefix(head, "\x1f\x8b") }

// startsZstd also knows the skippable frame with which pzstd begins.
func startsZstd(head []byte) bool {
	return hasPrefix(head, "\x28\xb5\x2f\xfd") || hasPrefix(head, "\x50\x2a\x4d\x18")
}

// startsBzip2 goes on to the mark of the first block or of the stream's end, since a text may start with "BZh".
func startsBzip2(head []byte) bool {
	return len(head) >= 10 && hasPrefix(head, "BZh") && '1' <= head[3] && head[3] <= '9' &&
		(hasPrefix(head[4:], "1AY&SY") || hasPrefix(head[4:], "\x17\x72\x45\x38\x50\x90"))
}

func hasZlibHeader(head []byte) bool {
	return len(head) >= 2 && head[0] == 0x78 && slices.Contains([]byte{0x01, 0x5e, 0x9c, 0xda}, head[1])
}

// startsZlib tries to decompress head, since a text may start with a valid header, such as "x^".
func startsZlib(head []byte) bool {
	if !hasZlibHeader(head) {
		return false
	}
	d, err := zlib.NewReader(bytes.NewReader(head))
	if err == nil {
		_, err = io.Copy(io.Discard, d)
	}
	// A stream that goes on past head has shown no checksum. It must then be long enough for chance to be unlikely,
	// and not be text, whose last character may be cut.
	const enough = 64
	return err == nil || errors.Is(err, io.ErrUnexpectedEOF) && len(head) >= enough &&
		len(head)-len(bytes.ToValidUTF8(head, nil)) >= utf8.UTFMax
}
