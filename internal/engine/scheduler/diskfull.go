package scheduler

import (
	"fmt"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/ui/human"
)

// makeRoomFor drops the idle shuffles after an attempt has found its scratch disk full. It reports whether
// any have been dropped since the attempt began, in which case another attempt may well succeed.
func (s *Scheduler) makeRoomFor(a *attempt) bool {
	if s.idleBytes > 0 {
		s.chose(a.stage, event.Choice{
			What: fmt.Sprintf("%s of shuffle output that no running action needs was dropped, and the task ran again.", human.Bytes(s.idleBytes)),
			Why:  fmt.Sprintf("The scratch disk of executor %s was full.", a.Executor),
		})
		s.trimIdle(0)
		s.roomMadeAfter = s.lastTask
	}
	return a.ID <= s.roomMadeAfter
}
