package memory

import (
	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/docker/go-units"
)

// Limits are the sizes that decide where a task spills. The driver fixes them for the
// application, because spilling changes the order in which values are combined.
type Limits struct {
	// Buffer is what one shuffle buffer holds before it spills.
	Buffer int64
	// Group is the largest group that is handed to user code as a slice.
	Group int64
	// Sample is the size of the keys from which the driver chooses the ranges of a sort.
	Sample int64
}

// BudgetFor returns the budget of a process. The rest is for user code and garbage.
func BudgetFor(processLimit int64) int64 { return processLimit / 2 }

// LimitsFor shares a process's budget among its cores. A task often fills one buffer while it drains another.
func LimitsFor(processLimit int64, cores int) Limits {
	share := BudgetFor(processLimit) / int64(cores)
	return Limits{Buffer: min(share/2, MaxBuffer), Group: share, Sample: min(processLimit/16, 256*units.MiB)}
}

// MaxBuffer lets a buffer use 32-bit offsets.
const MaxBuffer = units.GiB

// DefaultLimit returns half of the memory of the machine, or of the cgroup if that has less.
func DefaultLimit() int64 {
	available, err := memlimit.FromSystem()
	if err != nil {
		available = 2 * units.GiB
	}
	if cgroup, err := memlimit.FromCgroup(); err == nil {
		available = min(available, cgroup)
	}
	return int64(available / 2)
}
