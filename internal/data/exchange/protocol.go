package exchange

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/task"
)

// A request asks one executor for a page: the next few MiB of its frames in a range of positions. So many small blocks
// share a request, a large one takes several, and a request that breaks off can go on from the last frame received.
//
// A response is a series of entries. Each is a kind, then a position and a size as varints, then that many bytes.
// The holder sends them as it reads them, and so needs no memory for a page.
const (
	shufflePath = "/shuffle"
	// maxRequest has room for the attempts of the largest map stage.
	maxRequest = 1<<24*8 + 1<<10
)

type pageRequest struct {
	Shuffle task.ShuffleID
	// Fingerprint and Attempts are those of a [shuffle.Holder]. The attempts are sent only if the holder asks for them.
	Fingerprint uint64
	Attempts    []task.ID
	Range       shuffle.Range
	// Limit is the size at which the page ends.
	Limit int64
	// Codec compresses the frames that the holder has in memory.
	Codec frame.Codec
}

// entryKind says what an entry is. Every kind but frameEntry ends the response.
type entryKind byte

const (
	frameEntry entryKind = iota + 1
	// endEntry has the position of the next page, or [shuffle.End].
	endEntry
	// These hold the text of an error.
	lostEntry
	shortageEntry
)

type entryHeader struct {
	kind entryKind
	at   shuffle.Position
	size int
}

func (h entryHeader) append(dst []byte) []byte {
	dst = append(dst, byte(h.kind))
	for _, n := range [...]int{int(h.at.Reducer), int(h.at.Map), int(h.at.Serial), h.size} {
		dst = binary.AppendUvarint(dst, uint64(n))
	}
	return dst
}

var errMalformed = errors.New("the response does not fit the request")

func readEntryHeader(r io.ByteReader) (entryHeader, error) {
	kind, err := r.ReadByte()
	var fields [4]uint64
	for i := 0; i < len(fields) && err == nil; i++ {
		fields[i], err = binary.ReadUvarint(r)
	}
	if err == nil && (kind < byte(frameEntry) || kind > byte(shortageEntry) || max(fields[0], fields[1], fields[2], fields[3]>>4) > math.MaxInt32) {
		err = errMalformed
	}
	at := shuffle.Position{Reducer: int32(fields[0]), Map: int32(fields[1]), Serial: int32(fields[2])}
	return entryHeader{entryKind(kind), at, int(fields[3])}, err
}

func writeEntry(w *bufio.Writer, kind entryKind, at shuffle.Position, content []byte) error {
	_, _ = w.Write(entryHeader{kind, at, len(content)}.append(w.AvailableBuffer())) // the next write fails too
	_, err := w.Write(content)
	return err
}
