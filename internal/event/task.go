package event

import "github.com/hibana-go/hibana/internal/task"

// TaskStart reports a task that was sent to an executor.
type TaskStart struct {
	Task         task.ID      `json:"task"`
	Stage        task.StageID `json:"stage"`
	StageAttempt int          `json:"stageAttempt,omitzero"`
	Partition    int          `json:"partition"`
	// Attempt counts the earlier attempts at the partition.
	Attempt     int             `json:"attempt,omitzero"`
	Executor    task.ExecutorID `json:"executor"`
	Locality    Locality        `json:"locality,omitzero"`
	Speculative bool            `json:"speculative,omitzero"`
}

// TaskEnd reports the end of a task. A task that never gets one ends with its executor.
type TaskEnd struct {
	Task    task.ID      `json:"task"`
	Outcome Outcome      `json:"outcome"`
	Metrics task.Metrics `json:"metrics,omitzero"`
	Failure *Failure     `json:"failure,omitzero"`
}

// Locality says how near a task ran to its input, by Spark's names. It is empty if the task had no preference.
type Locality string

// The localities.
const (
	ProcessLocal Locality = "PROCESS_LOCAL"
	NodeLocal    Locality = "NODE_LOCAL"
	Anywhere     Locality = "ANY"
)
