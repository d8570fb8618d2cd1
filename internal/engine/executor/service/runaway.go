package service

import (
	"runtime/debug"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/engine/executor/control"
)

// limitStack makes endless recursion fail while the stack still fits in the executor's memory. Beyond that, the
// garbage collector would scan it over and over. A stack grows by doubling, so it briefly takes half as much again.
func limitStack(processLimit int64) {
	goLimit := debug.SetMaxStack(1 << 20)
	debug.SetMaxStack(int(min(processLimit/2, int64(goLimit))))
}

// reportStuck returns a function that tells the driver when so many killed tasks run on that no other can start.
func (s *service) reportStuck(cores int, settings conf.Values) func(tasks int) {
	slots := cores / conf.TaskCPUs.Get(settings)
	return func(tasks int) {
		if tasks >= slots {
			s.link.Send(control.Stuck{})
		}
	}
}

// hasOwnLog reports whether what an executor logs goes anywhere but to the driver's standard error.
func hasOwnLog(settings conf.Values) bool {
	master, _ := cluster.ParseMaster(conf.Master.Get(settings)) // the driver has checked it
	return master.Kind != cluster.LocalCluster
}
