package master

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
)

func (m *Master) whyWaiting(misfit error, need size) string {
	switch {
	case !slices.ContainsFunc(m.workers, (*worker).usable):
		return "the cluster has no workers; start one with `hibana worker " + m.URL() + "`"
	case misfit != nil:
		return misfit.Error()
	}
	return fmt.Sprintf("no worker has %s to spare; other applications hold them (--total-executor-cores limits what one takes)", need)
}

func whyLeavingRoom(s, crowdedOut *submission) string {
	whose := "its own executor"
	if crowdedOut != s {
		whose = "an executor of " + crowdedOut.Status.Id
	}
	return fmt.Sprintf("a worker has room for the driver, but none would be left for %s (%s); it starts when another driver ends or a worker joins",
		whose, sizeOf(crowdedOut.Submission.Executor))
}

// hasNoWorkers is no reason to refuse a request: they may be starting.
func (m *Master) hasNoWorkers() bool {
	return !slices.ContainsFunc(m.workers, func(w *worker) bool { return !w.lost() })
}

// checkFits says why no worker could start a process even if it were idle.
func (m *Master) checkFits(platform string, need size, what, flags string) error {
	var largest *worker
	for _, w := range m.workers {
		if w.lost() || w.Platform != platform {
			continue
		}
		if sizeOf(w.Capacity).holds(need) {
			return nil
		}
		if largest == nil || cmp.Or(cmp.Compare(w.Capacity.Memory, largest.Capacity.Memory), cmp.Compare(w.Capacity.Cores, largest.Capacity.Cores)) > 0 {
			largest = w
		}
	}
	if largest == nil {
		return fmt.Errorf("the program is built for %s and the workers run %s; submit its package with --deploy-mode cluster, which cross-compiles it", platform, m.platform())
	}
	return fmt.Errorf("no worker can run %s of %s: the largest has %s; lower %s", what, need, largest.Capacity.Describe(), flags)
}

func (m *Master) checkExecutorFits(platform string, need size) error {
	return m.checkFits(platform, need, "an executor", "--executor-cores or --executor-memory")
}

func (m *Master) checkDriverFits(spec *wire.Submission) error {
	platform, driver, executor := spec.Program.Platform, sizeOf(spec.Driver), sizeOf(spec.Executor)
	if err := cmp.Or(m.checkFits(platform, driver, "a driver", "--driver-cores or --driver-memory"), m.checkExecutorFits(platform, executor)); err != nil {
		return err
	}
	hosts := 0 // workers that could run either
	for _, w := range m.workers {
		capacity := sizeOf(w.Capacity)
		if w.lost() || w.Platform != platform || !capacity.holds(driver) && !capacity.holds(executor) {
			continue
		}
		if hosts++; hosts > 1 || capacity.minus(driver).holds(executor) {
			return nil
		}
	}
	return errors.New("the cluster has no room for both a driver of " + driver.String() + " and an executor of " + executor.String() +
		"; ask for less, add a worker, or use --deploy-mode client")
}

// platform returns that of most of the cores.
func (m *Master) platform() (most string) {
	cores := map[string]int64{}
	for _, w := range m.workers {
		if !w.lost() {
			if cores[w.Platform] += int64(w.Capacity.Cores); cores[w.Platform] > cores[most] {
				most = w.Platform
			}
		}
	}
	return most
}
