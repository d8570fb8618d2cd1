package hdfs

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/hibana-go/hibana/internal/hadoop/pb"
)

const (
	chunkSize  = 512
	packetSize = 126 * chunkSize // 64 KiB with its checksums and header
	// window is how many packets may be unacknowledged. They are kept, to be sent again.
	window = 32

	heartbeatSeqno = -1
)

// pipeline writes one block through a chain of DataNodes, and carries on without those that fail.
type pipeline struct {
	ctx   context.Context
	fs    *FS
	block locatedBlock // its NumBytes have been acknowledged
	conn  *transfer
	// durable asks the DataNodes to sync the block before they acknowledge its end.
	durable bool

	sent      int64
	nextSeqno int64
	unacked   []packet
	spare     []byte
}

type packet struct {
	packetHeader
	wire []byte
}

// nodeError is the failure of the DataNode at an index of the chain.
type nodeError struct {
	index int
	error
}

func (e nodeError) Unwrap() error { return e.error }

// connect sets the chain up, to write the block under a generation stamp.
func (p *pipeline) connect(stage int32, stamp int64) error {
	b := p.block
	if len(b.Locs) == 0 || len(b.StorageTypes) != len(b.Locs) || len(b.StorageIDs) != len(b.Locs) {
		return errors.New("the NameNode named no storage for the block")
	}
	reserved := b.B
	reserved.NumBytes = p.fs.blockSize
	conn, reply, err := p.fs.startTransfer(p.ctx, b.Locs[0].ID, b.BlockToken, writeBlockOp, opWriteBlock{
		Header: p.fs.operationHeader(reserved, b.BlockToken), Stage: stage, PipelineSize: int32(len(b.Locs)),
		MinBytesRcvd: b.B.NumBytes, MaxBytesRcvd: p.sent, LatestGenerationStamp: stamp,
		RequestedChecksum: checksum{checksumCRC32C, chunkSize},
		StorageType:       b.StorageTypes[0], StorageID: b.StorageIDs[0],
		Targets: b.Locs[1:], TargetStorageTypes: b.StorageTypes[1:], TargetStorageIDs: b.StorageIDs[1:],
	})
	if err != nil {
		bad := slices.IndexFunc(b.Locs, func(n datanodeInfo) bool {
			return fmt.Sprintf("%s:%d", n.ID.IPAddr, n.ID.XferPort) == reply.FirstBadLink
		})
		return nodeError{max(bad, 0), err}
	}
	p.conn = conn
	return nil
}

// send writes data at an offset that starts a chunk.
func (p *pipeline) send(offset int64, data []byte, last bool) error {
	if err := p.await(window - 1); err != nil {
		return err
	}
	header := packetHeader{offset, p.nextSeqno, last, int32(len(data)), last && p.durable}
	wire := appendPacket(p.spare[:0], header, data)
	p.unacked, p.spare = append(p.unacked, packet{header, wire}), nil
	p.nextSeqno, p.sent = p.nextSeqno+1, offset+int64(len(data))
	if err := p.conn.write(wire); err != nil {
		return p.recover(p.diagnose(err))
	}
	return nil
}

func appendPacket(b []byte, header packetHeader, data []byte) []byte {
	encoded := pb.Marshal(header)
	payloadSize := (len(data)+chunkSize-1)/chunkSize*checksumSize + len(data)
	b = slices.Grow(b, packetPrefixSize+len(encoded)+payloadSize)
	b = binary.BigEndian.AppendUint32(b, uint32(4+payloadSize))
	b = binary.BigEndian.AppendUint16(b, uint16(len(encoded)))
	b = append(b, encoded...)
	table := castagnoli()
	for chunk := range slices.Chunk(data, chunkSize) {
		b = binary.BigEndian.AppendUint32(b, crc32.Checksum(chunk, table))
	}
	return append(b, data...)
}

// await returns once at most n packets are unacknowledged.
func (p *pipeline) await(n int) error {
	for len(p.unacked) > n {
		if _, err := p.readAck(); err != nil {
			if err := p.recover(err); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pipeline) readAck() (seqno int64, err error) {
	var ack pipelineAck
	p.conn.extend()
	if err := pb.ReadDelimited(p.conn.in, &ack); err != nil {
		return 0, nodeError{0, err}
	}
	// A DataNode that sees the next one fail says so for that one, and reports itself as well.
	if bad := slices.IndexFunc(ack.Reply, func(status int32) bool { return status != statusSuccess }); bad >= 0 {
		return 0, nodeError{min(bad, len(p.block.Locs)-1), fmt.Errorf("a packet failed with status %d", ack.Reply[bad])}
	}
	if ack.Seqno == heartbeatSeqno {
		return ack.Seqno, nil
	}
	if len(p.unacked) == 0 || ack.Seqno != p.unacked[0].Seqno {
		return 0, nodeError{0, fmt.Errorf("packet %d was acknowledged out of turn", ack.Seqno)}
	}
	done := p.unacked[0]
	p.block.B.NumBytes, p.spare = done.OffsetInBlock+int64(done.DataLen), done.wire
	p.unacked = slices.Delete(p.unacked, 0, 1)
	return ack.Seqno, nil
}

// diagnose finds whom to blame for a failed write. The first DataNode may have hung up because of another.
func (p *pipeline) diagnose(err error) error {
	for len(p.unacked) > 0 {
		if _, err := p.readAck(); err != nil {
			return err
		}
	}
	return nodeError{0, err}
}

// heartbeat keeps the DataNodes from giving up on a writer that has nothing to say.
func (p *pipeline) heartbeat() error {
	if err := p.conn.write(appendPacket(nil, packetHeader{Seqno: heartbeatSeqno}, nil)); err != nil {
		return p.recover(p.diagnose(err))
	}
	for {
		switch seqno, err := p.readAck(); {
		case err != nil:
			return p.recover(err)
		case seqno == heartbeatSeqno:
			return nil
		}
	}
}

// finish ends the block, and returns once every DataNode has all of it.
func (p *pipeline) finish() error {
	defer p.close()
	if err := p.await(0); err != nil {
		return err
	}
	if err := p.send(p.sent, nil, true); err != nil {
		return err
	}
	return p.await(0)
}

// recover drops DataNodes until the rest take the unacknowledged packets. The NameNode makes
// up the missing replicas once the block is finished.
func (p *pipeline) recover(cause error) error {
	for cause != nil {
		p.close()
		if p.ctx.Err() != nil {
			return context.Cause(p.ctx)
		}
		failed, ok := errors.AsType[nodeError](cause)
		if !ok {
			return cause
		}
		b, i := &p.block, failed.index
		p.fs.suspects.add(b.Locs[i])
		if len(b.Locs) == 1 {
			return fmt.Errorf("every DataNode that held the block has failed, the last being %s: %w", b.Locs[0].ID.HostName, cause)
		}
		b.Locs, b.StorageTypes, b.StorageIDs = slices.Delete(b.Locs, i, i+1), slices.Delete(b.StorageTypes, i, i+1), slices.Delete(b.StorageIDs, i, i+1)
		cause = p.resume()
	}
	return nil
}

// resume goes on under a new generation stamp, which marks the dropped replica as stale.
func (p *pipeline) resume() error {
	var fresh updateBlockForPipelineResponse
	if err := p.fs.nameNode.Call(p.ctx, "updateBlockForPipeline", updateBlockForPipelineRequest{p.block.B, p.fs.clientName}, &fresh); err != nil {
		return err
	}
	p.block.BlockToken = fresh.Block.BlockToken
	stage := int32(stageStreamingRecovery)
	closing := len(p.unacked) == 1 && p.unacked[0].LastPacketInBlock
	if closing {
		stage = stageCloseRecovery
	}
	if err := p.connect(stage, fresh.Block.B.GenerationStamp); err != nil {
		return err
	}
	update := updatePipelineRequest{ClientName: p.fs.clientName, OldBlock: p.block.B, NewBlock: p.block.B, StorageIDs: p.block.StorageIDs}
	update.NewBlock.GenerationStamp = fresh.Block.B.GenerationStamp
	for _, node := range p.block.Locs {
		update.NewNodes = append(update.NewNodes, node.ID)
	}
	if err := p.fs.nameNode.Call(p.ctx, "updatePipeline", update, &pb.Empty{}); err != nil {
		return err
	}
	p.block.B = update.NewBlock
	if closing { // connecting has finished the block
		p.unacked = nil
	}
	for _, packet := range p.unacked {
		if err := p.conn.write(packet.wire); err != nil {
			return p.diagnose(err)
		}
	}
	return nil
}

func (p *pipeline) close() {
	if p.conn != nil {
		p.conn.close()
	}
}
