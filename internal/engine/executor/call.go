package executor

import (
	"log/slog"
	"slices"
	"sync"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/task"
)

// Call is one operator's computing of one partition. It is the operator's only way to its inputs and its executor.
type Call struct {
	// Attempt is how the operator fails, notices that it was killed, and counts what it does.
	*task.Attempt
	Partition int

	attempt *attempt
	id      task.RDDID
	inputs  []plan.Input
	node    *plan.Node // nil for a sink
	// These serve [Call.YieldBatch].
	cursor       int
	tracksCursor bool

	mu        sync.Mutex // user code may add to accumulators from goroutines of its own
	subtotals []Subtotal
	userLog   *slog.Logger
}

func (c *Call) partition() plan.Partition { return plan.Partition{Node: c.node, Index: c.Partition} }

// Type returns the type of the records that the call computes. A sink has none.
func (c *Call) Type() *codec.Type { return c.node.Type() }

// InputType returns the type of a narrow input's records.
func (c *Call) InputType(input int) *codec.Type { return c.inputs[input].Parent.Type() }

// Split returns what a source is to read.
func (c *Call) Split() any { return c.attempt.task.Inputs.Split(c.partition()) }

// AttemptNumber counts the earlier attempts at the task.
func (c *Call) AttemptNumber() int { return c.attempt.task.Attempt }

// Workspace makes buffers that count against the executor's memory, and spill to its scratch folder.
func (c *Call) Workspace() *shuffle.Workspace { return &c.attempt.workspace }

// Stores returns the way to users' files.
func (c *Call) Stores() *storage.Stores { return c.attempt.executor.cfg.Stores }

// Settings returns the application's settings.
func (c *Call) Settings() conf.Values { return c.attempt.executor.cfg.Settings }

// File returns the local path of a file that was added to the application.
func (c *Call) File(name string) (string, error) {
	return c.attempt.executor.cfg.Remote.File(c.Context(), name)
}

// Log returns the executor's log.
func (c *Call) Log() *slog.Logger { return c.attempt.executor.cfg.Log }

// OpenGate returns the gate of a user's function that is about to be called, once for the partition. The operator defers Close.
func (c *Call) OpenGate() *task.Gate {
	gate := c.NewGate(c.Log())
	gate.Open()
	return gate
}

// Warn has the driver log a message. It does so once for each RDD or sink, however many tasks raise the message.
func (c *Call) Warn(message string) {
	a, w := c.attempt, Warning{c.id, message}
	a.mu.Lock()
	defer a.mu.Unlock()
	if !slices.Contains(a.warnings, w) {
		a.warnings = append(a.warnings, w)
	}
}

// Chose has the stage's page say what the operator chose to do, and why. Equal choices show once, however many tasks
// make them, so the text should not name a partition or its size. A choice made when planning goes in [plan.Layout].
func (c *Call) Chose(choice event.Choice) { c.attempt.choices = append(c.attempt.choices, choice) }

// Suspect has the driver log a message for each subject that all the RDD's partitions raise, except those that abstain.
// A partition that does not call Suspect clears every subject.
func (c *Call) Suspect(messages map[string]string, abstains bool) {
	c.attempt.suspicions = append(c.attempt.suspicions, Suspicions{c.id, c.Partition, c.node.Partitions, messages, abstains})
}

// SetSkim asks the task's [plan.Skimmable] sources to read only a part of their splits, or again to read all.
// A source that cannot skim its split sets it to false, which tells the sink that it has seen every record.
func (c *Call) SetSkim(skim bool) { c.attempt.skim = skim }

// Skim returns what SetSkim was last given.
func (c *Call) Skim() bool { return c.attempt.skim }
