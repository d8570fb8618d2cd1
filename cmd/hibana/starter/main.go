// This job prints the most frequent words in a file, folder or glob.
//
//	go run . main.go
//	hibana submit --master 'local-cluster[2,1,512]' . main.go
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/hibana-go/hibana/rdd"
)

func main() {
	rdd.Main(func(ctx context.Context, sc *rdd.Context) error {
		if len(os.Args) != 2 {
			return errors.New("give one path to read")
		}
		top, err := countWords(sc.TextFile(os.Args[1])).TopByValue(ctx, 10)
		for _, word := range top {
			fmt.Printf("%8d %q\n", word.Value, word.Key)
		}
		return err
	})
}

func countWords(lines rdd.RDD[string]) rdd.PairRDD[string, int] {
	return lines.
		FlatMap(strings.FieldsSeq).
		MapToPair(func(word string) (string, int) { return word, 1 }).
		ReduceByKey(rdd.Sum)
}
