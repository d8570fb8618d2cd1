package task

import "time"

// Metrics is what one attempt did. Only the attempt's goroutine writes it.
// The JSON names are part of the event log's format.
type Metrics struct {
	RunTime      time.Duration `json:"runNanos,omitzero"`
	Input        Volume        `json:"input,omitzero"`
	Output       Volume        `json:"output,omitzero"`
	ShuffleRead  Volume        `json:"shuffleRead,omitzero"`
	ShuffleWrite Volume        `json:"shuffleWrite,omitzero"`
	SpilledBytes int64         `json:"spilledBytes,omitzero"`
}

// Volume is an amount of data.
type Volume struct {
	Bytes   int64 `json:"bytes"`
	Records int64 `json:"records"`
}
