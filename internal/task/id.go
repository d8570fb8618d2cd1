package task

// Numeric ids are unique within an application and start at 1, so zero means none.
type (
	// ID names one attempt at one partition. It is never reused, not even by a stage retry.
	ID int64
	// ActionID names one call of an action, such as Count, which may run several jobs.
	ActionID int
	// JobID names one pass over some partitions of an RDD.
	JobID int
	// StageID names a set of tasks that run the same code.
	StageID int
	// RDDID names a node of the lineage graph.
	RDDID int
	// ShuffleID names a shuffle dependency and its map output. Those for the pieces of hot partitions count down from -1.
	ShuffleID int
	// BroadcastID names a broadcast value.
	BroadcastID int
	// AccumulatorID names an accumulator.
	AccumulatorID int
	// ExecutorID names an executor. A replacement gets a new one.
	ExecutorID string
)

// BlockID names one partition of one RDD.
type BlockID struct {
	RDD       RDDID
	Partition int
}

// MapOutput says where the output of one map partition is.
type MapOutput struct {
	Executor ExecutorID
	Attempt  ID
	// Digest is a hash of the output. Two attempts that agree on it are interchangeable.
	Digest uint64
	Bytes  int64
}
