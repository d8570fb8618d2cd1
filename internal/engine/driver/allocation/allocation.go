// Package allocation decides how many executors an application asks for, and which it gives back.
// Like the scheduler, its [Policy] has no I/O and no clock. A [Demand] applies it to a cluster.
package allocation

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/engine/driver"
	"github.com/hibana-go/hibana/internal/task"
)

const forever = time.Duration(math.MaxInt64)

// Policy grows with the backlog and shrinks with idleness.
type Policy struct {
	taskCPUs                      int
	least, most                   int
	firstWait, laterWait          time.Duration
	idle, idleCached, idleShuffle time.Duration

	target     int
	step       int
	nextGrowth time.Time // zero while no task waits
	hasWorked  bool
	idleSince  map[task.ExecutorID]time.Time
	lingering  map[task.ExecutorID]bool
}

// New reads the settings of dynamic allocation.
func New(v conf.Values) (*Policy, error) {
	or := func(s conf.Setting[time.Duration], fallback time.Duration) time.Duration {
		if s.IsSet(v) {
			return s.Get(v)
		}
		return fallback
	}
	p := &Policy{
		taskCPUs:    conf.TaskCPUs.Get(v),
		least:       conf.MinExecutors.Get(v),
		most:        cmp.Or(conf.MaxExecutors.Get(v), math.MaxInt32),
		firstWait:   conf.BacklogTimeout.Get(v),
		laterWait:   or(conf.SustainedBacklogTimeout, conf.BacklogTimeout.Get(v)),
		idle:        conf.ExecutorIdleTimeout.Get(v),
		idleCached:  or(conf.CachedExecutorIdleTimeout, forever),
		idleShuffle: or(conf.ShuffleTrackingTimeout, forever),
		idleSince:   map[task.ExecutorID]time.Time{},
		lingering:   map[task.ExecutorID]bool{},
	}
	p.target = max(p.least, conf.InitialExecutors.Get(v), conf.ExecutorInstances.Get(v))
	if p.target > p.most {
		return nil, fmt.Errorf("%s is %d, but %s, %s or %s asks for %d", conf.MaxExecutors.Name, p.most,
			conf.MinExecutors.Name, conf.InitialExecutors.Name, conf.ExecutorInstances.Name, p.target)
	}
	return p, nil
}

// Target returns the number of executors to ask for.
func (p *Policy) Target() int { return p.target }

// Load is the state of an application.
type Load struct {
	driver.Load
	// Cores is the size of an executor.
	Cores int
}

// Review is what to do after asking for the new [Policy.Target].
type Review struct {
	Release []task.ExecutorID
	// Collect says that an executor is now kept only for its data, whose RDDs a garbage
	// collection may show to be unreachable.
	Collect bool
}

// Review updates the target. It is meant to be called several times a second.
func (p *Policy) Review(now time.Time, load Load) Review {
	p.retarget(now, load)

	var r Review
	if load.Leaving { // its data needs somewhere to go, however idle the application is
		p.target = max(p.target, 1)
		return r
	}
	maps.DeleteFunc(p.idleSince, func(id task.ExecutorID, _ time.Time) bool {
		_, alive := load.Executors[id]
		if !alive {
			delete(p.lingering, id)
		}
		return !alive
	})
	keep := p.least
	if load.Waiting > 0 {
		keep = max(keep, p.target) // or a release would only be followed by a new request
	}
	for _, id := range slices.Sorted(maps.Keys(load.Executors)) {
		u := load.Executors[id]
		if p.idleSince[id].IsZero() || u.Tasks > 0 || load.LastTask[id].After(p.idleSince[id]) {
			p.idleSince[id] = now
			delete(p.lingering, id)
		}
		idle := now.Sub(p.idleSince[id])
		switch {
		case u.Tasks > 0 || u.NeededOutputs > 0 || idle < p.idle || len(load.Executors)-len(r.Release) <= keep:
		case u.Blocks > 0 && idle < p.idleCached, u.IdleOutputs > 0 && idle < p.idleShuffle:
			r.Collect = r.Collect || !p.lingering[id]
			p.lingering[id] = true
		default:
			r.Release = append(r.Release, id)
		}
	}
	if len(r.Release) > 0 {
		p.target = max(p.least, min(p.target, len(load.Executors)-len(r.Release)))
	}
	return r
}

func (p *Policy) retarget(now time.Time, load Load) {
	cores := max(load.Cores/p.taskCPUs, 1)
	useful := min(max((load.Waiting+load.Running+cores-1)/cores, p.least), p.most)
	if load.Waiting > 0 && load.Running == 0 {
		// Every executor turns the tasks down, so only another can help.
		useful = min(max(useful, len(load.Executors)+1), p.most)
	}
	// The initial executors are not called off before the first job has had a chance to use them.
	if p.hasWorked = p.hasWorked || load.Waiting+load.Running+len(load.LastTask) > 0; p.hasWorked {
		p.target = min(p.target, useful)
	}
	if load.Waiting == 0 {
		p.nextGrowth = time.Time{}
		return
	}
	if p.nextGrowth.IsZero() {
		p.nextGrowth, p.step = now.Add(p.firstWait), 1
	}
	if now.Before(p.nextGrowth) {
		return
	}
	p.nextGrowth = now.Add(p.laterWait)
	wanted := max(p.target, len(load.Executors)) + p.step
	if p.target = min(wanted, useful); p.target == wanted {
		p.step *= 2
	} else {
		p.step = 1
	}
}
