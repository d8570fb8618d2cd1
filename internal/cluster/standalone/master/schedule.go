package master

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
)

// placeKept is how long, after a restart, later applications wait for an earlier one to return. Drivers
// try every two seconds. It is short because the application may have ended while the master was away.
const placeKept = 5 * time.Second

// schedule starts drivers and then executors, each first come, first served.
func (m *Master) schedule() {
	for _, s := range m.submissions {
		if s.Status.State == wire.State_STATE_WAITING && s.retries.backoff.Ready() {
			m.scheduleDriver(s)
		}
	}
	for _, a := range m.applications {
		if a.expected && time.Since(m.started) < placeKept {
			return
		}
		if !a.expected && !a.status.State.Ended() && a.retries.backoff.Ready() {
			m.scheduleExecutors(a)
		}
	}
}

// retries decides when and where an application's executors, or a submission's driver, start again.
type retries struct {
	backoff  cluster.Backoff
	failures map[string]int // by worker
}

// fail notes the failure of a process, and returns how long the next must wait.
func (r *retries) fail(worker string, started time.Time, step time.Duration) time.Duration {
	if r.failures == nil {
		r.failures = map[string]int{}
	}
	r.failures[worker]++
	return r.backoff.Fail(started, step)
}

// offer is a worker, and what is free on it.
type offer struct {
	worker *worker
	free   size
}

// offers returns the workers that could start a process now. First come those that have the fewest
// failures, so that a broken one is not tried for ever; then those at hosts with the most waiting tasks;
// and then those with the most free cores.
func (m *Master) offers(platform string, need size, r *retries, hosts map[string]int32) []offer {
	var offers []offer
	for _, w := range m.workers {
		if free := w.free(); w.usable() && w.Platform == platform && free.holds(need) {
			offers = append(offers, offer{w, free})
		}
	}
	slices.SortStableFunc(offers, func(a, b offer) int {
		return cmp.Or(
			cmp.Compare(r.failures[a.worker.Id], r.failures[b.worker.Id]),
			cmp.Compare(hosts[b.worker.Host], hosts[a.worker.Host]),
			cmp.Compare(b.free.cores, a.free.cores))
	})
	return offers
}

func (m *Master) scheduleDriver(s *submission) {
	spec := s.Submission
	var crowdedOut *submission
	for _, o := range m.offers(spec.Program.Platform, sizeOf(spec.Driver), &s.retries, nil) {
		if crowdedOut = m.crowdsOut(s, o.worker); crowdedOut == nil {
			m.startAttempt(s, o.worker)
			return
		}
	}
	if misfit := m.checkDriverFits(spec); misfit != nil || crowdedOut == nil {
		s.Status.Reason = m.whyWaiting(misfit, sizeOf(spec.Driver))
	} else {
		s.Status.Reason = whyLeavingRoom(s, crowdedOut)
	}
}

// crowdsOut returns a submission whose executors would fit nowhere with the driver of s on target, or nil.
// Without this check, drivers could fill the cluster and wait for executors for ever.
func (m *Master) crowdsOut(s *submission, target *worker) *submission {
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
			return other
		}
	}
	return nil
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
		if e.leaving {
			continue
		}
		occupied[e.Worker] = true
		cores -= e.Cores
		if !e.released {
			missing--
		}
	}

	offers := m.offers(a.spec.Program.Platform, a.least(), &a.retries, a.hosts)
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
