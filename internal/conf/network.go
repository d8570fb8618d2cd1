package conf

import (
	"errors"
	"time"
)

// Settings of the traffic between a driver and its executors, and among those.
var (
	NetworkTimeout = declare("spark.network.timeout", "120s", positiveDuration,
		"How long a driver or an executor may stay silent before it counts as lost.")
	HeartbeatInterval = declare("spark.executor.heartbeatInterval", "10s", positiveDuration,
		"How often a driver and its executors show that they are alive; at most a quarter of spark.network.timeout.")
	MaxSizeInFlight = declare("spark.reducer.maxSizeInFlight", "48m", size(1),
		"The most shuffle input that a task fetches ahead of reading it; at most an eighth of its share of the executor's memory.")
	FetchRetries = declare("spark.shuffle.io.maxRetries", "3", atLeast(0),
		"How often a fetch is tried again after its connection fails.")
	FetchRetryWait = declare("spark.shuffle.io.retryWait", "1s", duration,
		"The wait before a fetch is tried again.")
	BroadcastBlockSize = declare("spark.broadcast.blockSize", "1m", size(1<<10),
		"The chunks in which broadcasts and files are checked and passed on from one executor to the next.")
)

func positiveDuration(s string) (time.Duration, error) {
	d, err := duration(s)
	if err == nil && d < time.Millisecond {
		err = errors.New("want at least 1ms")
	}
	return d, err
}
