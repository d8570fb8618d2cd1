package rdd_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hibana-go/hibana/rdd"
)

// noise returns a shuffle of about so many MiB that do not compress.
func noise(sc *rdd.Context, mib int64) rdd.RDD[[]byte] {
	return sc.Range(0, mib*64, rdd.Partitions(4)).Map(func(i int64) []byte {
		record := make([]byte, 16<<10)
		_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(record)
		return record
	}).Repartition(2)
}

// The scratch disk is a small file system that only the test's own process can see.
func TestAFullScratchDiskDropsIdleShufflesFirst(t *testing.T) {
	t.Parallel()
	const cannotMount = 77
	cmd, stderr := asProgram(t, t.TempDir(), func(ctx context.Context, _ *rdd.Context) error {
		disk := t.TempDir()
		if err := syscall.Mount("scratch", disk, "tmpfs", 0, "size=8m"); err != nil {
			fmt.Println(err)
			os.Exit(cannotMount)
		}
		t.Cleanup(func() { succeeds(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
		for _, master := range []string{"local[2]", "local-cluster[2,1,512]"} {
			sc := open(t, "spark.master="+master, "spark.local.dir="+disk, "hibana.shuffle.spillThreshold=64k")
			first, second := noise(sc, 5), noise(sc, 5)
			for _, shuffled := range []rdd.RDD[[]byte]{first, second, first} {
				same(t, must(shuffled.Count(ctx)), 5*64)
				same(t, bytesBelow(disk) > 5<<20, true)
			}
			failsWith(t, errorOf(noise(sc, 12).Count(ctx)), "disk full", "spark.local.dir")
			same(t, must(second.Count(ctx)), 5*64)
			succeeds(t, sc.Close())
		}
		return nil
	})
	cmd.Stdout = stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Unshareflags: syscall.CLONE_NEWNS, Cloneflags: syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if err := cmd.Start(); err != nil {
		t.Skip("cannot make a namespace:", err)
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() == cannotMount {
		t.Skip("cannot mount a small disk:", stderr)
	} else if err != nil {
		t.Errorf("%v\n%s", err, stderr)
	}
}

func TestExecutorsThatRunOutOfFilesForAWhileKeepTheirOutput(t *testing.T) {
	t.Parallel()
	sc := openCluster(t, 2, "hibana.shuffle.spillThreshold=1k", "spark.task.maxFailures=1")
	shuffled := stamps(sc, 4).FlatMap(func(s stamp) iter.Seq[stamp] {
		return func(yield func(stamp) bool) {
			for i := 0; i < 2000 && yield(s); i++ {
			}
		}
	}).SortBy(func(s stamp) string { return s.Token }) // its reducers spill, and so need files of their own
	before := must(shuffled.Collect(t.Context()))

	restored := make(chan error)
	pids := distinct(must(shuffled.Map(pidOf).Collect(t.Context())))
	for _, pid := range pids {
		var usual unix.Rlimit
		succeeds(t, unix.Prlimit(pid, unix.RLIMIT_NOFILE, nil, &usual))
		succeeds(t, unix.Prlimit(pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Max: usual.Max}, nil))
		time.AfterFunc(300*time.Millisecond, func() { restored <- unix.Prlimit(pid, unix.RLIMIT_NOFILE, &usual, nil) })
	}
	after, err := shuffled.Collect(t.Context())
	for range pids {
		err = errors.Join(err, <-restored)
	}
	succeeds(t, err)
	same(t, after, before) // a stamp that was computed again would differ
}
