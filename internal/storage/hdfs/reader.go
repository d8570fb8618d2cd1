package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/hibana-go/hibana/internal/hadoop/ipc"
	"github.com/hibana-go/hibana/internal/hadoop/pb"
	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/task"
)

const (
	// locateAhead is how much of a file is looked up at once.
	locateAhead = 1 << 30
	// readRounds is how often a block's replicas are tried. Between rounds the NameNode is asked again,
	// for fresh tokens and for copies that were made meanwhile.
	readRounds = 3
	roundPause = 500 * time.Millisecond
)

var errChanged = errors.New("the file was replaced or truncated while it was being read")

// reader is an open file, of the size that it had when it was opened.
type reader struct {
	ctx  context.Context
	fs   *FS
	name string
	size int64
	last extendedBlock // tells this file from one that replaces it

	blocks  []layout
	streams map[int64]*blockStream // by part
	pos     int64
}

// Open implements [storage.FS].
func (f *FS) Open(ctx context.Context, name string) (storage.Reader, error) {
	r := &reader{ctx: ctx, fs: f, name: name, streams: map[int64]*blockStream{}}
	located, err := f.locate(ctx, name, 0, locateAhead)
	if err == nil {
		err = r.measure(located)
	}
	if err != nil {
		return nil, f.pathError("open", name, err)
	}
	r.learn(located)
	return r, nil
}

func (r *reader) measure(located locatedBlocks) error {
	if located.FileEncryptionInfo != nil {
		return task.Permanent(errEncryptionZone)
	}
	r.size = located.FileLength
	if located.LastBlock == nil {
		return nil
	}
	r.last = located.LastBlock.B
	if located.IsLastBlockComplete || located.ECPolicy != nil {
		return nil
	}
	visible, err := r.fs.visibleLength(r.ctx, *located.LastBlock)
	r.size, r.last.NumBytes = located.LastBlock.Offset+visible, visible
	return err
}

func (r *reader) learn(located locatedBlocks) {
	r.blocks = r.blocks[:0]
	if last := located.LastBlock; last != nil && !located.IsLastBlockComplete {
		located.Blocks = append(located.Blocks, *last)
	}
	for _, block := range located.Blocks {
		if block.B.BlockID == r.last.BlockID {
			block.B.NumBytes = r.last.NumBytes
		}
		r.blocks = append(r.blocks, newLayout(block, located.ECPolicy))
	}
}

// blockAt returns the block that holds a byte of the file.
func (r *reader) blockAt(offset int64) (layout, error) {
	holds := func(l layout) bool { return l.holds(offset) }
	if !slices.ContainsFunc(r.blocks, holds) {
		if err := r.relocate(offset); err != nil {
			return layout{}, err
		}
	}
	if i := slices.IndexFunc(r.blocks, holds); i >= 0 {
		return r.blocks[i], nil
	}
	return layout{}, errChanged
}

func (r *reader) relocate(offset int64) error {
	located, err := r.fs.locate(r.ctx, r.name, offset, locateAhead)
	if err != nil {
		return err
	}
	if located.LastBlock == nil || located.LastBlock.B.BlockID != r.last.BlockID {
		// Unless the file has only grown, its old last block is gone.
		end, err := r.fs.locate(r.ctx, r.name, r.size-r.last.NumBytes, 1)
		if err != nil {
			return err
		}
		if len(end.Blocks) == 0 || end.Blocks[0].B.BlockID != r.last.BlockID {
			return errChanged
		}
	}
	r.learn(located)
	return nil
}

func (r *reader) Read(p []byte) (int, error) {
	n, err := r.read(p, r.pos, r.size)
	r.pos += int64(n)
	return n, err
}

func (r *reader) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, r.fs.pathError("read", r.name, fs.ErrInvalid)
	}
	end := min(offset+int64(len(p)), r.size)
	for done := 0; done < len(p); {
		n, err := r.read(p[done:], offset+int64(done), end)
		if done += n; err != nil {
			return done, err
		}
	}
	return len(p), nil
}

func (r *reader) Seek(offset int64, whence int) (int64, error) {
	switch whence {
	case io.SeekCurrent:
		offset += r.pos
	case io.SeekEnd:
		offset += r.size
	}
	if offset < 0 {
		return 0, r.fs.pathError("seek", r.name, fs.ErrInvalid)
	}
	r.pos = offset
	return offset, nil
}

// read reads some bytes at offset. The caller may go on up to end.
func (r *reader) read(p []byte, offset, end int64) (int, error) {
	if offset >= end {
		return 0, io.EOF
	}
	if len(p) == 0 {
		return 0, nil
	}
	for round := 1; ; round++ {
		block, err := r.blockAt(offset)
		if err != nil {
			return 0, r.fs.pathError("read", r.name, err)
		}
		n, err := r.readBlock(p, block, offset-block.Offset, min(end-block.Offset, block.B.NumBytes))
		if err == nil {
			return n, nil
		}
		if round < readRounds || r.ctx.Err() != nil {
			err = ipc.Sleep(r.ctx, time.Duration(round-1)*roundPause)
		}
		if err != nil {
			return 0, r.fs.pathError("read", r.name, err)
		}
		r.blocks = r.blocks[:0]
	}
}

// readBlock reads from the stream that is already there, or else from any replica that works.
func (r *reader) readBlock(p []byte, block layout, offset, end int64) (int, error) {
	part, left := block.partAt(offset)
	p = p[:min(int64(len(p)), left, end-offset)]
	from, to := block.within(part, offset), block.within(part, end)
	if s := r.streams[part]; s != nil {
		if s.block.BlockID == block.B.BlockID+part && s.pos == from && s.pos < s.end {
			if n, err := s.read(p); err == nil {
				return n, nil
			} // the DataNode may only have tired of a slow reader, so it gets another chance below
		}
		s.close()
		delete(r.streams, part)
	}
	var failures []string
	for _, replica := range r.soundFirst(block.replicas(part)) {
		s, err := r.fs.openStream(r.ctx, replica, from, to)
		if err == nil {
			var n int
			if n, err = s.read(p); err == nil {
				r.streams[part] = s
				return n, nil
			}
			s.close()
		}
		if r.ctx.Err() != nil {
			return 0, err
		}
		r.blame(replica, err)
		failures = append(failures, fmt.Sprintf("%s: %v", replica.node.ID.HostName, err))
	}
	return 0, unreadable(block, failures)
}

func (r *reader) soundFirst(replicas []replica) []replica {
	suspects := r.fs.suspects.list()
	rank := func(r replica) int { return slices.Index(suspects, r.node) }
	slices.SortStableFunc(replicas, func(a, b replica) int { return rank(a) - rank(b) })
	return replicas
}

func (r *reader) blame(bad replica, err error) {
	switch {
	case errors.Is(err, errChecksum):
		// The NameNode then replaces the copy. Reading goes on whether or not it hears.
		report := locatedBlock{B: bad.block, Locs: []datanodeInfo{bad.node}}
		_ = r.fs.nameNode.Call(r.ctx, "reportBadBlocks", reportBadBlocksRequest{[]locatedBlock{report}}, &pb.Empty{})
	case !errors.Is(err, errBlockToken):
		r.fs.suspects.add(bad.node)
	}
}

func unreadable(block layout, failures []string) error {
	why := "no live DataNode holds it"
	if failures != nil {
		why = strings.Join(failures, "; ")
	}
	if block.striped {
		return fmt.Errorf("part of the erasure-coded block at offset %d is unavailable (%s); Hibana does not rebuild data from parity, so try again once HDFS has", block.Offset, why)
	}
	return fmt.Errorf("no replica of the block at offset %d can be read: %s", block.Offset, why)
}

func (r *reader) Close() error {
	for _, s := range r.streams {
		s.close()
	}
	clear(r.streams)
	return nil
}
