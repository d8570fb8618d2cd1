package task

import "time"

// Metrics is what one attempt did. Only the attempt's goroutine writes it.
type Metrics struct {
	RunTime      time.Duration
	Input        Volume
	Output       Volume
	ShuffleRead  Volume
	ShuffleWrite Volume
	SpilledBytes int64
}

// Volume is an amount of data.
type Volume struct{ Bytes, Records int64 }
