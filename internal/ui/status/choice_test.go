package status

import (
	"slices"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/event"
)

func TestAStageKeepsItsChoicesAndSizes(t *testing.T) {
	planned, made := event.Choice{What: "Planned.", Why: "Small."}, event.Choice{What: "Made.", Why: "Large."}
	sizes := event.PartitionSizes{Median: 10, Largest: 90, LargestPartition: 3}
	s := New(Limits{Jobs: 10, Stages: 10, Tasks: 10}, time.Now)
	for _, e := range []event.Event{
		&event.JobStart{Job: 1},
		&event.StageSubmitted{Job: 1, Stage: event.Stage{ID: 2, Choices: []event.Choice{planned}}, Sizes: sizes},
		&event.StageChoice{Stage: 2, Choice: made},
		&event.StageChoice{Stage: 2, Choice: planned},
		&event.StageChoice{Stage: 7, Choice: made},
	} {
		s.Handle(time.Now(), e)
	}
	if got := s.Attempts(2)[0]; !slices.Equal(got.Choices, []event.Choice{planned, made}) || got.Sizes != sizes {
		t.Errorf("the stage has the choices %v and the sizes %v", got.Choices, got.Sizes)
	}
}
