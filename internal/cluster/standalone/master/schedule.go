package master

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
)

// schedule starts drivers and then executors, each first come, first served.
func (m *Master) schedule() {
	for _, s := range m.submissions {
		if s.Status.State == wire.State_STATE_WAITING && s.backoff.Ready() {
			m.scheduleDriver(s)
		}
	}
	for _, a := range m.applications {
		if !a.status.State.Ended() && a.backoff.Ready() {
			m.scheduleExecutors(a)
		}
	}
}

// offer is a worker, and what is free on it.
type offer struct {
	worker *worker
	free   size
}

// offers returns the workers that could start a process now: those at hosts with the most waiting tasks
// first, and then those with the most free cores.
func (m *Master) offers(platform string, need size, hosts map[string]int32) []offer {
	var offers []offer
	for _, w := range m.workers {
		if free := w.free(); w.usable() && w.Platform == platform && free.holds(need) {
			offers = append(offers, offer{w, free})
		}
	}
	slices.SortStableFunc(offers, func(a, b offer) int {
		return cmp.Or(cmp.Compare(hosts[b.worker.Host], hosts[a.worker.Host]), cmp.Compare(b.free.cores, a.free.cores))
	})
	return offers
}

func (m *Master) scheduleDriver(s *submission) {
	spec := s.Submission
	for _, o := range m.offers(spec.Program.Platform, sizeOf(spec.Driver), nil) {
		if m.leavesRoom(s, o.worker) {
			m.startAttempt(s, o.worker)
			return
		}
	}
	s.Status.Reason = m.whyWaiting(m.checkDriverFits(spec), sizeOf(spec.Driver))
}

// leavesRoom reports whether, with s on target, each driver's application still fits an executor somewhere.
// Without this, drivers could fill the cluster and wait for executors for ever.
func (m *Master) leavesRoom(s *submission, target *worker) bool {
	for _, other := range m.submissions {
		if other != s && other.attempt() == nil {
			continue
		}
		before, after := false, false
		for _, w := range m.workers {
			if !w.usable() || w.Platform != other.Submission.Program.Platform {
				continue
			}
			room, need := w.besideDrivers(), sizeOf(other.Submission.Executor)
			before = before || room.holds(need)
			if w == target {
				room = room.minus(sizeOf(s.Submission.Driver))
			}
			after = after || room.holds(need)
		}
		if !after && (before || other == s) {
			return false
		}
	}
	return true
}

func (m *Master) scheduleExecutors(a *application) {
	missing, cores := a.wanted, a.spec.MaxCores
	if missing == cluster.Unlimited {
		missing = math.MaxInt32
	}
	if cores <= 0 {
		cores = math.MaxInt32
		if limit := m.config.DefaultCores; limit > 0 {
			cores = max(int32(min(limit, math.MaxInt32)), a.least().cores)
		}
	}
	occupied := map[string]bool{}
	for _, e := range a.executors {
		if e.Worker == "" {
			return // what the application holds is not known yet
		}
		occupied[e.Worker] = true
		cores -= e.Cores
		if !e.released {
			missing--
		}
	}

	offers := m.offers(a.spec.Program.Platform, a.least(), a.hosts)
	var grants []grant
	if a.spec.Executor.GetCores() > 0 {
		grants = spreadExecutors(offers, a.least(), min(missing, cores/a.least().cores))
	} else {
		offers = slices.DeleteFunc(offers, func(o offer) bool { return occupied[o.worker.Id] })
		grants = spreadCores(offers[:max(0, min(len(offers), int(missing), int(cores)))], cores)
	}
	for _, g := range grants {
		m.startExecutor(a, g.worker, g.cores)
	}

	state, reason := wire.State_STATE_RUNNING, ""
	if len(a.executors) == 0 && missing > 0 {
		state, reason = wire.State_STATE_WAITING, m.whyWaiting(m.checkExecutorFits(a.spec.Program.Platform, a.least()), a.least())
		if reason != a.status.Reason {
			a.link.send(&wire.ApplicationEvent{Event: &wire.ApplicationEvent_Waiting{Waiting: reason}})
		}
	}
	a.status.State, a.status.Reason = state, reason
}

// grant is an executor to start.
type grant struct {
	worker *worker
	cores  int32
}

// spreadExecutors deals up to n executors of one size to the workers in turn.
func spreadExecutors(offers []offer, each size, n int32) (grants []grant) {
	for ; len(offers) > 0 && len(grants) < int(n); offers = offers[1:] {
		o := offers[0]
		grants = append(grants, grant{o.worker, each.cores})
		if o.free = o.free.minus(each); o.free.holds(each) {
			offers = append(offers, o)
		}
	}
	return grants
}

// spreadCores gives each worker one executor, and deals out the cores as evenly as they fit.
// There are at least as many cores as offers.
func spreadCores(offers []offer, cores int32) (grants []grant) {
	slices.SortStableFunc(offers, func(a, b offer) int { return cmp.Compare(a.free.cores, b.free.cores) })
	for i, o := range offers {
		share := min(o.free.cores, cores/int32(len(offers)-i))
		grants = append(grants, grant{o.worker, share})
		cores -= share
	}
	return grants
}

func (m *Master) whyWaiting(misfit error, need size) string {
	switch {
	case !slices.ContainsFunc(m.workers, (*worker).usable):
		return "the cluster has no workers; start one with `hibana worker " + m.URL() + "`"
	case misfit != nil:
		return misfit.Error()
	}
	return fmt.Sprintf("no worker has %s to spare; other applications hold them (--total-executor-cores limits what one takes)", need)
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
