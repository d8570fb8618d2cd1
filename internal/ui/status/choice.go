package status

import (
	"slices"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/ui/human"
)

// These bound what the store keeps of the choices of one attempt at a stage.
const maxChoices, maxChoiceText = 32, 500

func (s *Store) noteChoice(e *event.StageChoice) {
	if a := s.stages[e.Stage].attempt(e.Attempt); a != nil {
		a.addChoice(e.Choice)
	}
}

func (a *attempt) addChoice(c event.Choice) {
	c.What, c.Why = human.Clip(c.What, maxChoiceText), human.Clip(c.Why, maxChoiceText)
	if len(a.Choices) < maxChoices && !slices.Contains(a.Choices, c) {
		a.Choices = append(a.Choices, c)
	}
}
