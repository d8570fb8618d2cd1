package build

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"os"
	"strings"
)

// The parts of an object file that are read here, as Go's cmd/internal/goobj lays them out.
const (
	objectStart = "\n!\n"
	objectMagic = "\x00go120ld"
	// referenceBounds is where the header has the start and the end of the symbols that are used but not defined.
	referenceBounds = len(objectMagic) + 8 + 4 + 7*4
	// A symbol starts with the length and the offset of its name.
	objectSymbolSize = 21
)

// references returns the names under which the host may have what an archive uses. It leaves out
// whatever it cannot read, which the linker then reports as missing.
func references(path string) (names []string) {
	archive, _ := os.ReadFile(path)
	for {
		at := bytes.Index(archive, []byte(objectStart+objectMagic))
		if at < 0 {
			return names
		}
		archive = archive[at+len(objectStart):]
		if len(archive) < referenceBounds+8 {
			return names
		}
		table := within(archive, number(archive[referenceBounds:]), number(archive[referenceBounds+4:]))
		for ; len(table) >= objectSymbolSize; table = table[objectSymbolSize:] {
			size, offset := number(table), number(table[4:])
			name := string(within(archive, offset, offset+size))
			if names = append(names, name); strings.HasPrefix(name, "type:") {
				names = append(names, shortTypeName(name))
			}
		}
	}
}

func number(b []byte) uint64 { return uint64(binary.LittleEndian.Uint32(b)) }

func within(b []byte, start, end uint64) []byte {
	if start > end || end > uint64(len(b)) {
		return nil
	}
	return b[start:end]
}

// shortTypeName is what the linker exports a type's symbol as, unless its name is short already.
func shortTypeName(name string) string {
	prefix, rest := "type:", strings.TrimPrefix(name, "type:")
	if strings.HasPrefix(rest, ".") {
		prefix += "."
	}
	sum := sha256.Sum256([]byte(rest))
	sum[0] ^= 0xff
	return prefix + base64.StdEncoding.EncodeToString(sum[:6])
}
