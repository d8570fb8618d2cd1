package local

import (
	"context"
	"sync"

	"github.com/hibana-go/hibana/internal/data/shared"
	"github.com/hibana-go/hibana/internal/engine/driver"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/engine/scheduler"
)

// A Copier stands between the driver and its tasks, as the network does on a cluster. Only tests have one.
// It may compute a partition twice, so its tasks are never given a [plan.Share] of one.
type Copier interface {
	// Pack takes a snapshot of a stage, and returns a function that makes the stage that one task runs.
	Pack(*plan.Stage, *shared.Registry) (unpack func() (*plan.Stage, error), _ error)
}

type copierKey struct{}

// WithCopier returns a context with which a local application starts with a copier.
func WithCopier(ctx context.Context, c Copier) context.Context {
	return context.WithValue(ctx, copierKey{}, c)
}

// CopierOf returns the copier that [WithCopier] has put in a context, or nil.
func CopierOf(ctx context.Context) Copier {
	c, _ := ctx.Value(copierKey{}).(Copier)
	return c
}

// copiedStage is a [driver.Stage] whose tasks run what a copier makes.
type copiedStage struct {
	stage
	packed func() (func() (*plan.Stage, error), error)
}

func (b *Backend) newCopiedStage(s *scheduler.Stage) driver.Stage {
	return copiedStage{stage{b}, sync.OnceValues(func() (func() (*plan.Stage, error), error) { return b.copier.Pack(&s.Stage, b.driver.Shared) })}
}

func (s copiedStage) Pack() error {
	_, err := s.packed()
	return err
}

func (s copiedStage) Launch(t scheduler.Task) error {
	unpack, err := s.packed()
	if err != nil {
		return err
	}
	code, err := unpack()
	if err == nil {
		s.launch(t, code)
	}
	return err
}
