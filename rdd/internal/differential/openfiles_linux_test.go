package differential

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/hibana-go/hibana/rdd"
)

func TestASplitSaveOnManyThreadsKeepsToTheLimitOnOpenFiles(t *testing.T) {
	const threads, folders, rounds = 24, 16, 2
	var usual syscall.Rlimit
	succeed(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &usual))
	succeed(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: threads * folders / 2, Max: usual.Max}))
	defer func() { succeed(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &usual)) }()
	sc := must(rdd.New(t.Context(), rdd.Config{Master: fmt.Sprintf("local[%d]", threads)}))
	defer func() { succeed(sc.Close()) }()

	// Once a task has met every folder, it waits for the others to get that far.
	var arriving sync.WaitGroup
	arriving.Add(threads)
	arrived := make(chan struct{})
	go func() {
		arriving.Wait()
		close(arrived)
	}()
	lines := sc.Range(0, threads*folders*rounds, rdd.Partitions(threads)).Process(func(t *rdd.Task, i int64, emit func(string)) error {
		if i%(folders*rounds) == folders {
			arriving.Done()
			select {
			case <-arrived:
			case <-t.Context().Done():
			}
		}
		emit(fmt.Sprint(i))
		return nil
	})
	dir := filepath.Join(t.TempDir(), "output")
	if err := lines.SaveAsTextFile(t.Context(), dir, rdd.SplitBy(func(line string) string { return fmt.Sprint(parse(line) % folders) })); err != nil {
		t.Fatal(err)
	}
	for i := range threads * folders {
		partition, folder := i/folders, i%folders
		first := partition*folders*rounds + folder
		got, err := os.ReadFile(filepath.Join(dir, fmt.Sprint(folder), fmt.Sprintf("part-%05d", partition)))
		if want := fmt.Sprintf("%d\n%d\n", first, first+folders); err != nil || string(got) != want {
			t.Fatalf("partition %d of folder %d has %q, want %q: %v", partition, folder, got, want, err)
		}
	}
}
