package conf

// Settings of dynamic allocation.
var (
	DynamicAllocation = declare("spark.dynamicAllocation.enabled", "false", boolean,
		"Whether executors are added while tasks wait and released when idle.")
	MinExecutors = declare("spark.dynamicAllocation.minExecutors", "0", atLeast(0),
		"The fewest executors that dynamic allocation keeps.")
	MaxExecutors = declare("spark.dynamicAllocation.maxExecutors", "", atLeast(1),
		"The most executors that dynamic allocation asks for. Default: no limit.")
	InitialExecutors = declare("spark.dynamicAllocation.initialExecutors", "0", atLeast(0),
		"Executors to start with, if more than minExecutors and spark.executor.instances.")
	BacklogTimeout = declare("spark.dynamicAllocation.schedulerBacklogTimeout", "1s", seconds,
		"How long tasks wait before the first extra executor is asked for.")
	SustainedBacklogTimeout = declare("spark.dynamicAllocation.sustainedSchedulerBacklogTimeout", "", seconds,
		"The time between later requests, each twice the last. Default: schedulerBacklogTimeout.")
	ExecutorIdleTimeout = declare("spark.dynamicAllocation.executorIdleTimeout", "60s", seconds,
		"How long an executor that holds nothing may be idle.")
	CachedExecutorIdleTimeout = declare("spark.dynamicAllocation.cachedExecutorIdleTimeout", "", seconds,
		"How long an executor with cached blocks may be idle. Default: for ever.")
	ShuffleTrackingTimeout = declare("spark.dynamicAllocation.shuffleTracking.timeout", "", milliseconds,
		"How long an executor may be idle with shuffle output that only a later job could read. Default: while its RDD is reachable.")
)
