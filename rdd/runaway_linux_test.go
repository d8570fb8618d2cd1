package rdd_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/rdd"
)

// driverLog is what a Context has logged.
type driverLog struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *driverLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *driverLog) find(pattern string) [][]string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return regexp.MustCompile(pattern).FindAllStringSubmatch(l.text.String(), -1)
}

func openLogged(t *testing.T, master string, settings map[string]string) (*rdd.Context, *driverLog) {
	log := new(driverLog)
	sc := must(rdd.New(t.Context(), rdd.Config{Master: master, Settings: settings, Logger: slog.New(slog.NewTextHandler(log, nil))}))
	t.Cleanup(func() { succeeds(t, sc.Close()) })
	return sc, log
}

func onBothBackends(t *testing.T, test func(t *testing.T, master string)) {
	for _, master := range []string{"local[1]", "local-cluster[1,1,128]"} {
		t.Run(master, func(t *testing.T) {
			t.Parallel()
			test(t, master)
		})
	}
}

func TestTaskWarningsReachTheDriverAtALimitedRate(t *testing.T) {
	t.Parallel()
	onBothBackends(t, func(t *testing.T, master string) {
		const records = 3000
		sc, log := openLogged(t, master, nil)
		must(sc.Range(0, records, rdd.Partitions(3)).Process(func(task *rdd.Task, i int64, _ func(int64)) error {
			task.Logger().Debug("quiet")
			task.Logger().WithGroup("row").Warn("odd", "id", i)
			if i == records-1 {
				task.Logger().Error("rare\x1b")
			}
			return nil
		}).Count(t.Context()))
		succeeds(t, sc.Close())

		same(t, len(log.find(`level=WARN msg=odd partition=0 attempt=0 row.id=0 executor=\w+\n`)), 1)
		same(t, len(log.find(`level=ERROR msg="?rare\\+x1b"? partition=2`)), 1)
		same(t, len(log.find("quiet")), 0)
		shown, dropped := len(log.find("msg=odd")), 0
		for _, match := range log.find(`dropped=(\d+)`) {
			dropped += must(strconv.Atoi(match[1]))
		}
		if shown > 100 || shown+dropped != records {
			t.Errorf("of %d warnings, %d were shown and %d counted", records, shown, dropped)
		}
	})
}

func sleepsThroughCancel(mark string) {
	_ = os.WriteFile(mark, nil, 0o600)
	for fileExists(mark) { // until the test removes its folder
		time.Sleep(20 * time.Millisecond)
	}
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestACancelledTaskThatRunsOnIsLoggedAndItsExecutorReplaced(t *testing.T) {
	t.Parallel()
	onBothBackends(t, func(t *testing.T, master string) {
		sc, log := openLogged(t, master, map[string]string{
			"spark.task.reaper.pollingInterval": "200ms", "spark.task.reaper.killTimeout": "10ms", "spark.task.maxFailures": "1",
		})
		one, mark := sc.Range(0, 1, rdd.Partitions(1)), filepath.Join(t.TempDir(), "running")
		before := must(one.Map(ownPID).First(t.Context()))
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan error)
		go func() { done <- one.Foreach(ctx, func(int64) { sleepsThroughCancel(mark) }) }()
		clustertest.Eventually(t, "the task runs", func() bool { return fileExists(mark) })
		cancel()
		failsWith(t, <-done, "canceled")
		clustertest.Eventually(t, "its stack is logged", func() bool {
			return log.find(`a cancelled task is still running.* stack=.*sleepsThroughCancel \(\S+runaway_linux_test.go:\d+\)`) != nil
		})
		if master == "local[1]" {
			return
		}
		same(t, len(log.find("replacing")), 0) // since no task waits
		same(t, must(one.Map(ownPID).First(t.Context())) != before, true)
		clustertest.Eventually(t, "the replacement is logged", func() bool { return log.find("replacing an executor.*killTimeout") != nil })
		clustertest.Eventually(t, "the executor ends", func() bool { return !clustertest.Running(before) })
	})
}

func recurse(depth int64) int64 { return recurse(depth+1) + 1 } //nolint:staticcheck // It is meant to be endless.

func writeMapTwiceAtOnce(int64) int64 {
	shared := map[int]int{}
	write := func() {
		for i := 0; ; i++ {
			shared[i%1000] = i
		}
	}
	go write()
	write()
	return 0
}

// allocateTooMuch sets a limit first, since a kernel may promise any amount.
func allocateTooMuch(zero int64) int64 {
	_ = syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: 1 << 45, Max: 1 << 45}) // it may be lower already
	return int64(len(make([]byte, 1<<46+zero)))
}

func TestAFatalErrorInAnExecutorNamesItsCauseAndPlace(t *testing.T) {
	t.Parallel()
	sc := open(t, "spark.master=local-cluster[1,2,64]", "spark.task.maxFailures=1", "spark.executorEnv.GORACE=log_path="+filepath.Join(t.TempDir(), "race"))
	one := sc.Range(0, 1, rdd.Partitions(1))
	same(t, must(one.Map(func(int64) int { return debug.SetMaxStack(32 << 20) }).First(t.Context())), 32<<20)
	for want, f := range map[string]func(int64) int64{
		`fatal error: stack overflow, in \S+\.recurse`:                       recurse,
		`fatal error: concurrent map writes, in \S+\.writeMapTwiceAtOnce`:    writeMapTwiceAtOnce,
		`fatal error: .*(out of memory|-race mode), in \S+\.allocateTooMuch`: allocateTooMuch,
	} {
		err := errorOf(one.Map(f).Count(t.Context()))
		if err == nil || !regexp.MustCompile(`was lost: exit status 2: `+want+`\S* \(\S+runaway_linux_test.go:\d+\)`).MatchString(err.Error()) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
