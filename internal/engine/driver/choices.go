package driver

import (
	"slices"

	"github.com/hibana-go/hibana/internal/engine/scheduler"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
)

// maxChoices bounds the choices that the tasks of one stage can report.
const maxChoices = 32

// stageChoices has the choices that have been reported for each stage.
type stageChoices map[task.StageID][]event.StageChoice

// add takes the choices that a task made, and returns the events of those that are news.
func (s stageChoices) add(t scheduler.Task, choices []event.Choice) []event.StageChoice {
	known := len(s[t.Stage.ID])
	for _, choice := range choices {
		e := event.StageChoice{Stage: t.Stage.ID, Attempt: t.StageAttempt, Choice: choice}
		if reported := s[e.Stage]; len(reported) < maxChoices && !slices.Contains(reported, e) {
			s[e.Stage] = append(reported, e)
		}
	}
	return s[t.Stage.ID][known:]
}
