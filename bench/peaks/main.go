// Peaks runs one of the programs whose memory the benchmark measures. It takes the program's name, the size of a
// record and the size of the input, makes the records as it goes, and fails if the answer is wrong.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/docker/go-units"

	"github.com/hibana-go/hibana/rdd"
)

func main() {
	if len(os.Args) != 4 || programs[os.Args[1]] == nil {
		log.Fatal("usage: peaks PROGRAM RECORD-SIZE INPUT-SIZE")
	}
	record, input := parseSize(os.Args[2]), parseSize(os.Args[3])
	rdd.Main(func(ctx context.Context, sc *rdd.Context) error {
		dir, err := os.MkdirTemp("", "peaks-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		w := workload{sc: sc, dir: dir, size: int(max(record, idLength)), count: max(input/record, 1)}
		got, err := programs[os.Args[1]](ctx, w)
		if err == nil && got != w.count {
			err = fmt.Errorf("got %d records, want %d", got, w.count)
		}
		return err
	})
}

func parseSize(text string) int64 {
	size, err := units.RAMInBytes(text)
	if err != nil || size < 1 {
		log.Fatalf("%q is not a size such as 100 or 5m", text)
	}
	return size
}
