package event

import "github.com/hibana-go/hibana/internal/task"

// Choice is a way of computing a stage that the engine picked by itself. Both fields are whole sentences for people.
type Choice struct {
	What string `json:"what"`
	Why  string `json:"why"`
}

// StageChoice reports a choice that a task made. Each is reported once for an attempt at a stage, however many tasks make it.
type StageChoice struct {
	Stage   task.StageID `json:"stage"`
	Attempt int          `json:"attempt,omitzero"`
	Choice  Choice       `json:"choice"`
}

// PartitionSizes describes how much shuffle input the partitions of a stage have, in bytes before compression.
// The sizes are estimates if a map task wrote for more than a few partitions.
type PartitionSizes struct {
	Median  int64 `json:"median"`
	Largest int64 `json:"largest"`
	// LargestPartition is the first partition of the largest size.
	LargestPartition int `json:"largestPartition"`
}
