package rdd_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/rdd"
)

// gate is a folder through which tasks in other processes show themselves and are held up.
type gate string

func newGate(t *testing.T) gate { return gate(t.TempDir()) }

func (g gate) visit() {
	must(0, os.WriteFile(filepath.Join(string(g), strconv.Itoa(os.Getpid())), nil, 0o600))
}

func (g gate) wait() {
	for g.visit(); errorOf(os.Stat(filepath.Join(string(g), "open"))) != nil; {
		time.Sleep(time.Millisecond)
	}
}

func (g gate) open(t *testing.T) {
	succeeds(t, os.WriteFile(filepath.Join(string(g), "open"), nil, 0o600))
}

func (g gate) visitors() (pids []int) {
	for _, entry := range must(os.ReadDir(string(g))) {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func (g gate) awaitVisitor(t *testing.T) int {
	clustertest.Eventually(t, "a task runs", func() bool { return len(g.visitors()) > 0 })
	return g.visitors()[0]
}

func gone(pid int) bool { return !clustertest.Running(pid) }

func killExecutor(t *testing.T, pid int) {
	succeeds(t, syscall.Kill(pid, syscall.SIGKILL))
	clustertest.Eventually(t, "the executor is gone", func() bool { return gone(pid) })
}

// onlyRecomputed checks that the stamps from pid, and no others, have been replaced.
func onlyRecomputed(t *testing.T, before, after []stamp, pid int) {
	t.Helper()
	same(t, len(after), len(before))
	for _, s := range before {
		if slices.Contains(after, s) == (s.PID == pid) {
			t.Errorf("after the loss of process %d, %v became %v", pid, before, after)
		}
	}
}

func TestOnlyWhatWasLostIsComputedAgain(t *testing.T) {
	t.Parallel()
	sc := openCluster(t, 2, "spark.shuffle.io.retryWait=10ms")
	for _, kept := range []rdd.RDD[stamp]{stamps(sc, 6).Repartition(1), stamps(sc, 6).Cache()} {
		before := must(kept.Collect(t.Context()))
		killExecutor(t, before[0].PID)
		onlyRecomputed(t, before, must(kept.Collect(t.Context())), before[0].PID)
		clustertest.Eventually(t, "the executor is replaced", func() bool {
			return len(distinct(must(stamps(sc, 2).Map(pidOf).Collect(t.Context())))) == 2
		})
	}
}

func TestReplicasOutliveAnExecutor(t *testing.T) {
	t.Parallel()
	kept := stamps(openCluster(t, 3), 6).Persist(rdd.MemoryOnly, rdd.Replicas(2))
	before := must(kept.Collect(t.Context()))
	// An action ends only when lost copies are made good, so every first executor can go in turn.
	for _, pid := range distinct(must(kept.Map(pidOf).Collect(t.Context()))) {
		killExecutor(t, pid)
		clustertest.Eventually(t, "the executor is replaced", func() bool {
			return len(distinct(must(stamps(kept.Context(), 3).Map(pidOf).Collect(t.Context())))) == 3
		})
		same(t, must(kept.Collect(t.Context())), before)
	}
}

func TestDamagedShuffleFilesAreWrittenAgain(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	sc := openCluster(t, 2, "hibana.shuffle.spillThreshold=4k", "spark.local.dir="+dir)
	counter := sc.Counter("")
	// With more reducers than cores, one could read what an earlier job had fetched ahead, and never meet the damage.
	shuffled := counting(sc.Range(0, 10_000, rdd.Partitions(4)), counter).Repartition(2)
	want := must(shuffled.Collect(t.Context()))
	flip := func(path string) error {
		content := must(os.ReadFile(path))
		content[len(content)/2] ^= 1
		return os.WriteFile(path, content, 0o600)
	}
	pattern := filepath.Join(dir, "*", "executor-*", "*", "shuffle-*.data")
	for _, damage := range []func(string) error{flip, os.Remove, func(path string) error { return os.Truncate(path, 30) }} {
		damaged := must(filepath.Glob(pattern))
		for _, file := range damaged {
			succeeds(t, damage(file))
		}
		same(t, must(shuffled.Collect(t.Context())), want)
		same(t, len(slices.DeleteFunc(must(filepath.Glob(pattern)), func(file string) bool { return slices.Contains(damaged, file) })) >= 4, true)
	}
	same(t, counter.Value(), 10_000)
}

func TestATaskThatEndsItsExecutorFailsOnlyItsJob(t *testing.T) {
	t.Parallel()
	sc := openCluster(t, 2, "spark.task.maxFailures=2")
	failsWith(t, sc.Range(0, 1).Foreach(t.Context(), func(int64) { os.Exit(9) }), "attempt 1", "was lost", "exit status 9")
	same(t, must(sc.Range(0, 5).Count(t.Context())), 5)
}

func TestAFailingExecutorIsExcluded(t *testing.T) {
	t.Parallel()
	sc := openCluster(t, 2, "spark.excludeOnFailure.enabled=true", "spark.task.maxFailures=2")
	broken, failures := must(stamps(sc, 1).First(t.Context())).PID, t.TempDir()
	succeeds(t, stamps(sc, 8).ForeachPartition(t.Context(), func(task *rdd.Task, _ iter.Seq[stamp]) error {
		if os.Getpid() == broken {
			return errors.Join(errSentinel, os.Mkdir(filepath.Join(failures, strconv.Itoa(task.Partition())), 0o700))
		}
		for len(must(os.ReadDir(failures))) < 2 {
			time.Sleep(time.Millisecond)
		}
		return nil
	}))
	same(t, slices.Contains(must(stamps(sc, 8).Map(pidOf).Collect(t.Context())), broken), false)
}

func TestAStragglerIsOutrun(t *testing.T) {
	t.Parallel()
	sc := openCluster(t, 2, "spark.speculation=true", "spark.speculation.quantile=0.5")
	counter, out := sc.Counter(""), filepath.Join(t.TempDir(), "out")
	succeeds(t, sc.Range(0, 4, rdd.Partitions(2)).Process(func(task *rdd.Task, i int64, emit func(int64)) error {
		counter.Add(task, 1)
		if emit(i); i == 2 && task.Attempt() == 0 {
			<-task.Context().Done()
		}
		return nil
	}).SaveAsTextFile(t.Context(), out))
	same(t, contentsOf(t, out), map[string]string{"_SUCCESS": "", "part-00000": "0\n1\n", "part-00001": "2\n3\n"})
	same(t, namesIn(t, filepath.Dir(out)), []string{"out/_SUCCESS", "out/part-00000", "out/part-00001"})
	same(t, counter.Value(), 4)
}

func TestASilentExecutorIsReplaced(t *testing.T) {
	t.Parallel()
	kept := stamps(openCluster(t, 1, "spark.network.timeout=1s", "spark.task.maxFailures=100"), 2).Repartition(1)
	silent := must(kept.First(t.Context())).PID
	_ = syscall.Kill(silent, syscall.SIGSTOP) // on a busy machine it may have fallen silent by itself
	clustertest.Eventually(t, "it has stopped", func() bool { return clustertest.Stopped(silent) })
	pids := must(kept.Map(pidOf).Collect(t.Context()))
	same(t, len(pids), 2)
	same(t, slices.Contains(pids, silent), false)
	clustertest.Eventually(t, "it is killed", func() bool { return gone(silent) })
}

func TestNoExecutorOutlivesItsDriver(t *testing.T) {
	t.Parallel()
	const gateVariable = "HIBANA_TEST_GATE"
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		cmd, _ := asProgram(t, t.TempDir(), func(ctx context.Context, _ *rdd.Context) error {
			sc := openCluster(t, 2, "spark.network.timeout=1s", "spark.task.maxFailures=100")
			return sc.Range(0, 2).Foreach(ctx, func(int64) { gate(os.Getenv(gateVariable)).wait() })
		})
		g := newGate(t)
		cmd.Env = append(cmd.Env, fmt.Sprint(gateVariable, "=", g))
		succeeds(t, cmd.Start())
		clustertest.Eventually(t, "both executors are stuck in tasks", func() bool { return len(g.visitors()) >= 2 })
		succeeds(t, cmd.Process.Signal(signal))
		clustertest.Eventually(t, "the executors exit", func() bool { return !slices.ContainsFunc(g.visitors(), clustertest.Running) })
		_ = cmd.Process.Kill()
		failsWith(t, cmd.Wait(), "killed")
	}
}

// exitVariable makes an executor fail before it serves.
const exitVariable = "HIBANA_TEST_EXIT"

func init() {
	if os.Getenv(exitVariable) != "" {
		os.Exit(3)
	}
}

func TestExecutorsThatCannotStartAreExplained(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	sc, err := rdd.New(t.Context(), rdd.Config{Master: "local-cluster[2,1,512]", Settings: map[string]string{
		"spark.executorEnv." + exitVariable: "1", "spark.deploy.maxExecutorRetries": "3", "spark.local.dir": dir,
	}})
	if err == nil {
		err = errors.Join(errors.New("it started"), sc.Close())
	}
	failsWith(t, err, "3 executors in a row", "exit status 3", "spark.deploy.maxExecutorRetries")
	same(t, len(must(os.ReadDir(dir))), 0)
}
