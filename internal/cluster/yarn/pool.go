package yarn

import (
	"maps"
	"slices"
	"time"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/hadoop/yarnrpc"
	"github.com/hibana-go/hibana/internal/task"
)

// pool is the executors of one Context.
type pool struct {
	number      int32 // from 1
	size        yarnrpc.Resource
	label       string // of the nodes that may run them, or empty
	launch      func(task.ExecutorID) yarnrpc.ContainerLaunchContext
	trackingURL string
	feed        *cluster.Feed

	wanted  int
	tasks   map[string]int64 // waiting, by preferred host
	perHost map[string]int   // executors that are neither leaving nor told to stop
	backoff cluster.Backoff
	// waitingSince is when the pool last got a container or began to lack one.
	waitingSince time.Time
}

// Each pool has two priorities, so that containers which may be anywhere do not wait for those near data.
func (p *pool) nearData() yarnrpc.Priority { return yarnrpc.Priority{Priority: 2*p.number - 1} }
func (p *pool) anywhere() yarnrpc.Priority { return yarnrpc.Priority{Priority: 2 * p.number} }

func (p *pool) missing() int {
	n := p.wanted
	for _, running := range p.perHost {
		n -= running
	}
	return max(n, 0)
}

// asks returns the requests for the missing containers. While insist is set, those near data may go nowhere else.
func (p *pool) asks(racks map[string]string, insist bool) []yarnrpc.ResourceRequest {
	var asks []yarnrpc.ResourceRequest
	ask := func(priority yarnrpc.Priority, place string, n int, relax bool) {
		request := yarnrpc.ResourceRequest{
			Priority: priority, ResourceName: place, Capability: p.size, NumContainers: int32(min(n, 1<<20)), RelaxLocality: relax,
		}
		if place == yarnrpc.Anywhere {
			request.NodeLabelExpression = p.label
		}
		if n > 0 {
			asks = append(asks, request)
		}
	}
	placed, perRack := 0, map[string]int{}
	for host, n := range p.place(racks) {
		ask(p.nearData(), host, n, true)
		perRack[racks[host]] += n
		placed += n
	}
	for rack, n := range perRack {
		ask(p.nearData(), rack, n, !insist)
	}
	ask(p.nearData(), yarnrpc.Anywhere, placed, !insist)
	ask(p.anywhere(), yarnrpc.Anywhere, p.missing()-placed, true)
	return asks
}

// place gives each missing container to the host that then has the most waiting tasks per executor,
// until every host has a core for each of its tasks.
func (p *pool) place(racks map[string]string) map[string]int {
	hosts := slices.Sorted(maps.Keys(p.tasks))
	planned := map[string]int{}
	for range p.missing() {
		best, most := "", 0.0
		for _, host := range hosts {
			executors := int64(p.perHost[host] + planned[host])
			share := float64(p.tasks[host]) / float64(executors+1)
			if _, runsContainers := racks[host]; runsContainers && executors*int64(p.size.VirtualCores) < p.tasks[host] && share > most {
				best, most = host, share
			}
		}
		if most == 0 {
			break
		}
		planned[best]++
	}
	return planned
}
