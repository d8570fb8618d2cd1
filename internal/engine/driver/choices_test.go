package driver

import (
	"fmt"
	"testing"

	"github.com/hibana-go/hibana/internal/engine/scheduler"
	"github.com/hibana-go/hibana/internal/event"
)

func TestAChoiceIsReportedOnceForAnAttemptAtAStage(t *testing.T) {
	reported, first := stageChoices{}, scheduler.Task{Stage: &scheduler.Stage{ID: 1}}
	retry, a, b := first, event.Choice{What: "a"}, event.Choice{What: "b"}
	retry.StageAttempt++
	want := func(of scheduler.Task, news int, choices ...event.Choice) {
		t.Helper()
		if got := reported.add(of, choices); len(got) != news {
			t.Errorf("%v gave the events %v, want %d", choices, got, news)
		}
	}
	want(first, 1, a)
	want(first, 1, a, b)
	want(first, 0, b)
	want(retry, 1, b)

	var many []event.Choice
	for i := range 2 * maxChoices {
		many = append(many, event.Choice{What: fmt.Sprint(i)})
	}
	want(first, maxChoices-3, many...)
}
