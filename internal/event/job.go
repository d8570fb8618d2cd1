package event

import "github.com/hibana-go/hibana/internal/task"

// JobStart reports an action, or a job that an action needs first, such as the sample for a sort.
type JobStart struct {
	Job task.JobID `json:"job"`
	// Action is the method that the user called, such as "Collect".
	Action      string `json:"action"`
	Site        Site   `json:"site,omitzero"`
	Description string `json:"description,omitzero"`
	Pool        string `json:"pool,omitzero"`
}

// JobEnd reports the end of a job.
type JobEnd struct {
	Job     task.JobID `json:"job"`
	Outcome Outcome    `json:"outcome"`
	Failure *Failure   `json:"failure,omitzero"`
}

// StagePlanned reports a stage that a job needs to run. Another job may be running it already.
type StagePlanned struct {
	Job   task.JobID `json:"job"`
	Stage Stage      `json:"stage"`
}

// StageSubmitted reports an attempt at a stage, before the first of its tasks starts.
type StageSubmitted struct {
	Job   task.JobID `json:"job"`
	Stage Stage      `json:"stage"`
	// Attempt counts from 0.
	Attempt int `json:"attempt"`
	// Tasks is the number of partitions that this attempt must compute.
	Tasks int `json:"tasks"`
	// Sizes is zero unless the stage reads a shuffle.
	Sizes PartitionSizes `json:"sizes,omitzero"`
}

// StageSkipped reports a stage whose output a job found ready.
type StageSkipped struct {
	Job   task.JobID `json:"job"`
	Stage Stage      `json:"stage"`
}

// StageEnd reports the end of an attempt at a stage. Tasks that it killed may end after it.
type StageEnd struct {
	Stage   task.StageID `json:"stage"`
	Attempt int          `json:"attempt"`
	Outcome Outcome      `json:"outcome"`
	Failure *Failure     `json:"failure,omitzero"`
	// Accumulators are those that the attempt's tasks added to, each with the sum of what they added.
	Accumulators []Accumulator `json:"accumulators,omitzero"`
}

// Accumulator is the value of an accumulator, as text.
type Accumulator struct {
	ID    task.AccumulatorID `json:"id"`
	Name  string             `json:"name"`
	Value string             `json:"value"`
}

// Stage describes the code that a stage's tasks run.
type Stage struct {
	ID task.StageID `json:"id"`
	// Tasks is how many partitions it covers. Zero is all those of the RDD that it computes.
	Tasks int `json:"tasks,omitzero"`
	// Writes is the shuffle that the stage fills, or zero if it delivers a job's result.
	Writes task.ShuffleID `json:"writes,omitzero"`
	// Helps is the stage whose hot partitions this one computes in pieces, if there is one.
	Helps task.StageID `json:"helps,omitzero"`
	// RDDs has the RDD that the stage computes first, then its ancestors up to shuffles and checkpoints.
	RDDs []RDD `json:"rdds"`
	// Choices are those that were made before its tasks ran.
	Choices []Choice `json:"choices,omitzero"`
}

// RDD is a node of a stage's graph.
type RDD struct {
	ID task.RDDID `json:"id"`
	// Operation is the method that built it, such as "ReduceByKey".
	Operation string `json:"operation"`
	// Name comes from Named, or is a source's path.
	Name string `json:"name,omitzero"`
	// Named is set if Name comes from Named.
	Named      bool  `json:"named,omitzero"`
	Site       Site  `json:"site,omitzero"`
	Partitions int   `json:"partitions"`
	Level      Level `json:"level,omitzero"`
	// Checkpointed is set once the RDD is read from its checkpoint.
	Checkpointed bool `json:"checkpointed,omitzero"`
	// Parents are the RDDs that it reads within the stage, and Reads the shuffles that it reads.
	Parents []task.RDDID     `json:"parents,omitzero"`
	Reads   []task.ShuffleID `json:"reads,omitzero"`
	Notes   []Note           `json:"notes,omitzero"`
}

// Level is where a persisted RDD is kept, by Spark's names. It is empty for other RDDs.
type Level string

// The storage levels.
const (
	MemoryOnly    Level = "MEMORY_ONLY"
	MemoryAndDisk Level = "MEMORY_AND_DISK"
	DiskOnly      Level = "DISK_ONLY"
)

// Note is a fact about an RDD that may explain a slow stage.
type Note struct {
	Kind      NoteKind `json:"kind"`
	Partition int      `json:"partition"`
	Path      string   `json:"path,omitzero"`
	Bytes     int64    `json:"bytes,omitzero"`
}

// NoteKind says what a [Note] is about.
type NoteKind string

// Unsplittable notes a file larger than a split that one task must read whole, such as a gzip file.
const Unsplittable NoteKind = "unsplittable"
