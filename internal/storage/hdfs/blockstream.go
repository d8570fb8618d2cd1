package hdfs

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/hibana-go/hibana/internal/hadoop/ipc"
	"github.com/hibana-go/hibana/internal/hadoop/pb"
)

const maxPacketSize = 16 << 20 // Hadoop's limit

var errChecksum = errors.New("the data does not match its checksum")

// replica is a copy of a block, or of one part of an erasure-coded block.
type replica struct {
	node  datanodeInfo
	block extendedBlock
	token ipc.Token
}

// blockStream reads a range of one replica, and hands out only bytes whose checksum is right.
type blockStream struct {
	*transfer
	replica
	checksum checksum
	pos, end int64
	packet   []byte
	ready    []byte // the checked bytes at pos
}

func (f *FS) openStream(ctx context.Context, r replica, pos, end int64) (*blockStream, error) {
	t, reply, err := f.startTransfer(ctx, r.node.ID, r.token, readBlockOp, opReadBlock{f.operationHeader(r.block, r.token), pos, end - pos})
	if err != nil {
		return nil, err
	}
	return &blockStream{transfer: t, replica: r, checksum: reply.ReadOpChecksumInfo.Checksum, pos: pos, end: end}, nil
}

func (s *blockStream) read(p []byte) (int, error) {
	for len(s.ready) == 0 {
		header, data, err := s.nextPacket()
		if err != nil {
			return 0, err
		}
		// The DataNode sends whole chunks, so a packet may start before pos and stop after end.
		skip := s.pos - header.OffsetInBlock
		if skip < 0 || len(data) == 0 {
			return 0, io.ErrUnexpectedEOF
		}
		s.ready = data[min(skip, int64(len(data))):min(s.end-header.OffsetInBlock, int64(len(data)))]
	}
	n := copy(p, s.ready)
	s.ready, s.pos = s.ready[n:], s.pos+int64(n)
	if s.pos == s.end {
		// A DataNode logs a warning about a client that leaves without this.
		if _, _, err := s.nextPacket(); err == nil {
			_ = s.write(pb.AppendDelimited(nil, clientReadStatus{statusChecksumOK}))
		}
	}
	return n, nil
}

func (s *blockStream) nextPacket() (header packetHeader, data []byte, err error) {
	s.extend()
	var prefix [packetPrefixSize]byte
	if _, err := io.ReadFull(s.in, prefix[:]); err != nil {
		return header, nil, err
	}
	payloadSize, headerSize := int(binary.BigEndian.Uint32(prefix[:]))-4, int(binary.BigEndian.Uint16(prefix[4:]))
	if payloadSize < 0 || payloadSize > maxPacketSize {
		return header, nil, fmt.Errorf("a packet claims to have %d bytes", payloadSize)
	}
	s.packet = slices.Grow(s.packet[:0], headerSize+payloadSize)[:headerSize+payloadSize]
	if _, err := io.ReadFull(s.in, s.packet); err != nil {
		return header, nil, err
	}
	if err := pb.Unmarshal(s.packet[:headerSize], &header); err != nil {
		return header, nil, err
	}
	if header.DataLen < 0 || int(header.DataLen) > payloadSize {
		return header, nil, fmt.Errorf("a packet of %d bytes claims to hold %d", payloadSize, header.DataLen)
	}
	dataStart := len(s.packet) - int(header.DataLen)
	return header, s.packet[dataStart:], s.checksum.verify(s.packet[headerSize:dataStart], s.packet[dataStart:])
}

func (c checksum) verify(sums, data []byte) error {
	table := crc32.IEEETable
	switch {
	case c.Type == checksumCRC32C && c.BytesPerChecksum > 0:
		table = castagnoli()
	case c.Type != checksumCRC32 || c.BytesPerChecksum <= 0:
		return nil // the file was written without checksums
	}
	for chunk := range slices.Chunk(data, int(c.BytesPerChecksum)) {
		if len(sums) < checksumSize || binary.BigEndian.Uint32(sums) != crc32.Checksum(chunk, table) {
			return errChecksum
		}
		sums = sums[checksumSize:]
	}
	return nil
}
