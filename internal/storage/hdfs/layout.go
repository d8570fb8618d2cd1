package hdfs

import (
	"fmt"

	"github.com/hibana-go/hibana/internal/task"
)

// builtInParts counts the data parts of the erasure-coding policies that travel as an id alone:
// RS-6-3, RS-3-2, RS-LEGACY-6-3, XOR-2-1 and RS-10-4.
var builtInParts = map[int32]int64{1: 6, 2: 3, 3: 6, 4: 2, 5: 10}

const builtInCellSize = 1 << 20

// complete fills in what the NameNode leaves out of a built-in policy.
func (p *erasureCodingPolicy) complete() error {
	if parts, ok := builtInParts[p.ID]; ok {
		p.Schema.DataUnits, p.CellSize = parts, builtInCellSize
	}
	if p.Schema.DataUnits <= 0 || p.CellSize <= 0 {
		return task.Permanent(fmt.Errorf("the file is erasure-coded by a policy that Hibana does not know (id %d)", p.ID))
	}
	return nil
}

// layout says how a block's bytes lie on DataNodes. An erasure-coded block is dealt, a cell at a
// time, to several parts. A replicated one has one part, and its cell is the whole block.
type layout struct {
	locatedBlock
	striped         bool
	parts, cellSize int64
}

func newLayout(block locatedBlock, policy *erasureCodingPolicy) layout {
	if policy == nil {
		return layout{block, false, 1, block.B.NumBytes}
	}
	return layout{block, true, policy.Schema.DataUnits, policy.CellSize}
}

func (l layout) holds(fileOffset int64) bool {
	return fileOffset >= l.Offset && fileOffset < l.Offset+l.B.NumBytes
}

// partAt returns the part that holds a byte of the block, and how much of that byte's cell is left.
func (l layout) partAt(offset int64) (part, left int64) {
	return offset / l.cellSize % l.parts, l.cellSize - offset%l.cellSize
}

// within returns how many of the block's first n bytes are in a part.
func (l layout) within(part, n int64) int64 {
	stripe := l.cellSize * l.parts
	return n/stripe*l.cellSize + min(max(n%stripe-part*l.cellSize, 0), l.cellSize)
}

// replicas returns the copies of a part, nearest first.
func (l layout) replicas(part int64) []replica {
	var replicas []replica
	for i, node := range l.Locs {
		r := replica{node, l.B, l.BlockToken}
		if l.striped {
			if i >= len(l.BlockIndices) || int64(l.BlockIndices[i]) != part {
				continue
			}
			r.block.BlockID += part
			r.block.NumBytes = l.within(part, l.B.NumBytes)
			if i < len(l.BlockTokens) {
				r.token = l.BlockTokens[i]
			}
		}
		replicas = append(replicas, r)
	}
	return replicas
}
