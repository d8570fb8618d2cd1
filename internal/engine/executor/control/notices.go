package control

import "github.com/hibana-go/hibana/internal/task"

// Noticed reports a line that a task has for the driver's log.
type Noticed struct{ Notice task.Notice }

// Stuck reports that killed tasks have held all the executor's cores for too long. It is repeated while they do.
type Stuck struct{}

func (Noticed) report() {}
func (Stuck) report()   {}
