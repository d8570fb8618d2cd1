package scheduler

import (
	"slices"

	"github.com/hibana-go/hibana/internal/engine/plan"
)

// Locality is how near to its data a task runs.
type Locality uint8

// The levels of locality, best first.
const (
	ProcessLocal Locality = iota // on an executor that caches the data
	NodeLocal                    // on a host that has it
	NoPreference
	Anywhere
)

// String returns Spark's name for the level.
func (l Locality) String() string {
	return [...]string{"PROCESS_LOCAL", "NODE_LOCAL", "NO_PREF", "ANY"}[l]
}

// preference is where a task's data is. At most one field is set.
type preference struct {
	executors []*executor
	hosts     []string
}

// preferenceFor returns the first cached or stored partition on the way back from a task's own.
func (s *Scheduler) preferenceFor(st *stage, index int) preference {
	if !st.located {
		return preference{}
	}
	for p := range (plan.Partition{Node: st.Node, Index: st.partition(index)}).Lineage {
		if p.Node.Persisted() {
			if holders := staying(s.holders(p.Block())); len(holders) > 0 {
				return preference{executors: holders}
			}
		}
		if p.Node.Hosts != nil && len(p.Node.Hosts[p.Index]) > 0 {
			return preference{hosts: p.Node.Hosts[p.Index]}
		}
	}
	return preference{}
}

func (p preference) on(e *executor) Locality {
	switch {
	case slices.Contains(p.executors, e):
		return ProcessLocal
	case slices.Contains(p.hosts, e.host),
		slices.ContainsFunc(p.executors, func(holder *executor) bool { return holder.host == e.host }):
		return NodeLocal
	case len(p.executors)+len(p.hosts) == 0:
		return NoPreference
	}
	return Anywhere
}
