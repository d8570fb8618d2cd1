package main

import (
	"encoding/binary"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/hibana-go/hibana/rdd"
)

// A workload is some records of one size, and a folder for files.
type workload struct {
	sc    *rdd.Context
	dir   string
	size  int
	count int64
}

// idLength is the length of the start of a record that no other shares.
const idLength = 10

// record returns record i: its id, and then random letters, which compress little.
func record(i int64, size int) string {
	var text strings.Builder
	text.Grow(size + 8)
	const scatter, firstID = 2654435761, 1 << 36 // every id then has ten hexadecimal digits
	text.WriteString(strconv.FormatInt(firstID+i*scatter%firstID, 16))
	random := *rand.NewPCG(uint64(i), 0)
	var block [512]byte
	for text.Len() < size {
		n := min(size-text.Len(), len(block))
		for at := 0; at < n; at += 8 {
			binary.LittleEndian.PutUint64(block[at:], random.Uint64()&0x0f0f0f0f0f0f0f0f+0x6161616161616161)
		}
		text.Write(block[:n])
	}
	return text.String()
}

func id(record string) string { return record[:idLength] }

func (w workload) numbers() rdd.RDD[int64] { return w.sc.Range(0, w.count) }

func (w workload) records() rdd.RDD[string] {
	size := w.size
	return w.numbers().Map(func(i int64) string { return record(i, size) })
}

// pairs returns each record under its id.
func (w workload) pairs() rdd.PairRDD[string, string] { return w.records().KeyBy(id) }

// smallThenLarge returns a million short records in each partition, and then the workload's.
func (w workload) smallThenLarge(partitions int64) rdd.PairRDD[string, string] {
	const small = 1 << 20
	size, count := w.size, w.count
	each := small + (count+partitions-1)/partitions
	return w.sc.Range(0, each*partitions, rdd.Partitions(int(partitions))).MapToPair(func(i int64) (string, string) {
		large := (i%each-small)*partitions + i/each
		if i%each < small || large >= count {
			return "", "small"
		}
		r := record(large, size)
		return id(r), r
	})
}
