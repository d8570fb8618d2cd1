package input

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// Text writes lines of twelve words, drawn by Zipf's law from 500,000.
func Text(dir string, lines int64) error {
	return writeLines(dir, "text.txt", lines, sentences(500_000))
}

// SmallFiles writes files of twenty lines like those of [Text], on 50,000 words.
func SmallFiles(dir string, files int64) error { return textFiles(dir, files, 20) }

// OneLineFiles is like [SmallFiles], with one line in each.
func OneLineFiles(dir string, files int64) error { return textFiles(dir, files, 1) }

func textFiles(dir string, files, lines int64) error {
	sentence := sentences(50_000)
	for i := range files {
		if err := writeLines(dir, fmt.Sprintf("text-%06d.txt", i), lines, sentence); err != nil {
			return err
		}
	}
	return nil
}

func sentences(distinct int) func([]byte, int64, *rand.Rand) []byte {
	words, rank := vocabulary(distinct), zipf(int64(distinct))
	return func(b []byte, _ int64, r *rand.Rand) []byte {
		for range 12 {
			b = append(append(b, words[rank(r)]...), ' ')
		}
		return b[:len(b)-1]
	}
}

// vocabulary returns n distinct words. As in a language, the later and rarer ones are longer.
func vocabulary(n int) []string {
	r := seeded("vocabulary")
	words, taken := make([]string, 0, n), make(map[string]bool, n)
	for len(words) < n {
		length := 1 + int(math.Log10(float64(len(words)+1))) + r.IntN(5)
		if word := string(appendRandom(nil, r, letters, length)); !taken[word] {
			words, taken[word] = append(words, word), true
		}
	}
	return words
}

// SortLines writes lines of 100 bytes: a random key of ten, a tab and a payload.
func SortLines(dir string, lines int64) error {
	return writeLines(dir, "lines.tsv", lines, func(b []byte, _ int64, r *rand.Rand) []byte {
		b = append(appendRandom(b, r, alphanumeric, 10), '\t')
		for range 11 { // runs of one letter compress, as the payload of the Sort Benchmark does
			c := letters[r.IntN(len(letters))]
			b = append(b, c, c, c, c, c, c, c, c)
		}
		return b
	})
}
