package shuffle

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"
)

// Each use of the table meets runs of close ids, among which come far ones and keys of other lengths.
func TestTableNumbersCloseIntegersAsItMeetsThem(t *testing.T) {
	table, wasDirect, leftDirect := newUnpooledTable(), 0, 0
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		start := []uint64{0, 1 << 31, 1<<32 - 900, 1 << 63, math.MaxUint64 - 900}[random.IntN(5)]
		width, spread, drift := 4+4*random.IntN(2), uint64(1)<<random.IntN(12), int64(random.IntN(9)-4)
		strayEvery := []int{300, 3000, math.MaxInt}[random.IntN(3)]
		records := make([]record, random.IntN(4000))
		for i := range records {
			n, length := start+uint64(drift*int64(i))+random.Uint64N(spread), width
			if random.IntN(strayEvery) == 0 {
				n, length = n+random.Uint64()>>random.IntN(64), []int{0, 3, 4, 8}[random.IntN(4)]
			}
			records[i].key = string(binary.BigEndian.AppendUint64(nil, n)[8-length:])
		}

		table.reset()
		ids := map[string]int32{}
		for _, b := range batchesOf(records) {
			direct := table.direct.width != 0
			checkFind(t, table, ids, b.Keys, random.IntN(4) > 0)
			if direct {
				wasDirect++
			}
			if direct && table.direct.width == 0 {
				leftDirect++
			}
		}
	}
	if wasDirect < 1000 || leftDirect < 20 {
		t.Errorf("%d batches met a directly addressed table, and %d ended that", wasDirect, leftDirect)
	}
}
