package conf

// Settings of the traffic between a driver and its executors, and among those.
var (
	NetworkTimeout = declare("spark.network.timeout", "120s", withUnit("s", positiveDuration),
		"How long a driver or an executor may stay silent before it counts as lost.")
	HeartbeatInterval = declare("spark.executor.heartbeatInterval", "10s", withUnit("ms", positiveDuration),
		"How often a driver and its executors show that they are alive; at most a quarter of spark.network.timeout.")
	MaxSizeInFlight = declareScaledSize("spark.reducer.maxSizeInFlight", "48m", "MiB", 1,
		"The most shuffle input that a task holds in memory ahead of reading it; at most an eighth of its share of the executor's memory.")
	FetchRetries = declare("spark.shuffle.io.maxRetries", "3", atLeast(0),
		"How often a fetch is tried again after its connection fails.")
	FetchRetryWait = declare("spark.shuffle.io.retryWait", "1s", seconds,
		"The wait before a fetch is tried again.")
	BroadcastBlockSize = declareScaledSize("spark.broadcast.blockSize", "1m", "KiB", 1<<10,
		"The chunks in which broadcasts and files are checked and passed on from one executor to the next.")
)
