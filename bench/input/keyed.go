package input

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// Scores writes "player,score" lines, about a hundred for each player.
func Scores(dir string, rows int64) error {
	return keyedNumbers(dir, rows, func(b []byte, _ int64, r *rand.Rand) []byte {
		return appendPlayer(b, r.Int64N(max(1, rows/100)))
	})
}

// HotKey is like [Scores], but one player has half of the lines.
func HotKey(dir string, rows int64) error {
	return keyedNumbers(dir, rows, func(b []byte, _ int64, r *rand.Rand) []byte {
		return appendPlayer(b, r.Int64N(2)*r.Int64N(max(1, rows/100)))
	})
}

// DistinctKeys is like [Scores], but each player has one line.
func DistinctKeys(dir string, rows int64) error {
	return keyedNumbers(dir, rows, func(b []byte, i int64, _ *rand.Rand) []byte { return appendPlayer(b, i) })
}

// LongKeys writes "path,number" lines, about ten for each path. Paths have some 200 bytes, and
// the first 130 are always the same.
func LongKeys(dir string, rows int64) error {
	prefix := "s3://warehouse" + strings.Repeat("/region=eu-west/tier=standard", 4)
	return keyedNumbers(dir, rows, func(b []byte, _ int64, r *rand.Rand) []byte {
		id := scramble(r.Int64N(max(1, rows/10)))
		return fmt.Appendf(b, "%s/shard=%d/part-%0*x.snappy.parquet", prefix, id%64, 20+int(id%32), id)
	})
}

// Sales writes "country,day,product,amount" lines, about ten for each value of the first three.
func Sales(dir string, rows int64) error {
	countries := []string{"Brazil", "Germany", "India", "Japan", "Kenya", "New Zealand", "Peru", "United States"}
	return keyedNumbers(dir, rows, func(b []byte, _ int64, r *rand.Rand) []byte {
		return fmt.Appendf(b, "%s,%d,%d", pick(r, countries), 1+r.IntN(30), r.Int64N(max(1, rows/2400)))
	})
}

// Posts writes "player,title,tags,quoted" lines, about twenty for each player. Tags are separated
// by spaces, and quoted is another title or empty.
func Posts(dir string, rows int64) error {
	words := vocabulary(10_000)
	return writeLines(dir, "posts.csv", rows, func(b []byte, _ int64, r *rand.Rand) []byte {
		b = appendPlayer(b, r.Int64N(max(1, rows/20)))
		b = fmt.Appendf(b, ",%s %s,%s", pick(r, words), pick(r, words), pick(r, words))
		for range r.IntN(4) {
			b = append(append(b, ' '), pick(r, words)...)
		}
		b = append(b, ',')
		if r.IntN(2) == 0 {
			b = append(b, pick(r, words)...)
		}
		return b
	})
}

func keyedNumbers(dir string, rows int64, key func([]byte, int64, *rand.Rand) []byte) error {
	return writeLines(dir, "rows.csv", rows, func(b []byte, i int64, r *rand.Rand) []byte {
		return strconv.AppendInt(append(key(b, i, r), ','), r.Int64N(1_000_000), 10)
	})
}

func appendPlayer(b []byte, id int64) []byte {
	return strconv.AppendUint(append(b, "player-"...), uint64(scramble(id)), 36)
}
