package conf

import "math"

// Settings of the scheduler.
var (
	TaskMaxFailures = declare("spark.task.maxFailures", "", atLeast(1),
		"Failures of one task that fail its job. Default: 4 on a cluster; in local mode 1, or the F of local[N,F].")
	TaskCPUs = declare("spark.task.cpus", "1", atLeast(1),
		"Cores that each task counts for, if it runs goroutines or programs of its own. An executor with fewer runs one task at a time.")
	StageMaxAttempts = declare("spark.stage.maxConsecutiveAttempts", "4", atLeast(1),
		"Attempts at a stage that may end in a fetch failure before its jobs fail.")
	SchedulerMode = declare("spark.scheduler.mode", "FIFO", oneOf("FIFO", "FAIR"),
		"How concurrent jobs share cores: in order of submission, or by pool.")

	LocalityWait = declare("spark.locality.wait", "3s", milliseconds,
		"How long a stage turns down free cores far from its data, at each level of locality.")
	LocalityWaitProcess = declare("spark.locality.wait.process", "", milliseconds,
		"The wait for the executor that caches a partition. Default: spark.locality.wait.")
	LocalityWaitNode = declare("spark.locality.wait.node", "", milliseconds,
		"The wait for a host that stores a partition. Default: spark.locality.wait.")

	Speculation = declare("spark.speculation", "false", boolean,
		"Whether slow tasks get a second attempt on another executor.")
	SpeculationInterval = declare("spark.speculation.interval", "100ms", milliseconds,
		"How often to look for slow tasks.")
	SpeculationQuantile = declare("spark.speculation.quantile", "0.9", between(0, 1),
		"The share of a stage's tasks that must finish before any counts as slow.")
	SpeculationMultiplier = declare("spark.speculation.multiplier", "3", between(0, math.MaxInt16),
		"A task is slow once it has run this many times the median.")
	SpeculationMinRuntime = declare("spark.speculation.minTaskRuntime", "100ms", milliseconds,
		"No task is slow before it has run this long.")

	Exclusion = declare("spark.excludeOnFailure.enabled", "false", boolean,
		"Whether to keep tasks away from executors and hosts where tasks fail.")
	ExclusionTimeout = declare("spark.excludeOnFailure.timeout", "1h", milliseconds,
		"How long an executor or host stays excluded from the application.")
	ExcludeTaskPerExecutor = declare("spark.excludeOnFailure.task.maxTaskAttemptsPerExecutor", "1", atLeast(1),
		"Failures of a task on an executor that exclude the executor for that task.")
	ExcludeTaskPerHost = declare("spark.excludeOnFailure.task.maxTaskAttemptsPerNode", "2", atLeast(1),
		"Failures of a task on a host that exclude the host for that task.")
	ExcludeStageTasks = declare("spark.excludeOnFailure.stage.maxFailedTasksPerExecutor", "2", atLeast(1),
		"Different tasks that must fail on an executor to exclude it for their stage.")
	ExcludeStageExecutors = declare("spark.excludeOnFailure.stage.maxFailedExecutorsPerNode", "2", atLeast(1),
		"Executors excluded for a stage that exclude their host for it.")
	ExcludeAppTasks = declare("spark.excludeOnFailure.application.maxFailedTasksPerExecutor", "2", atLeast(1),
		"Different tasks that must fail on an executor, in stages that succeed, to exclude it from the application.")
	ExcludeAppExecutors = declare("spark.excludeOnFailure.application.maxFailedExecutorsPerNode", "2", atLeast(1),
		"Executors excluded from the application that exclude their host.")
	ExcludeOnFetchFailure = declare("spark.excludeOnFailure.application.fetchFailure.enabled", "false", boolean,
		"Whether one failure to fetch from an executor excludes it from the application.")
	UnschedulableTimeout = declare("spark.scheduler.excludeOnFailure.unschedulableTaskSetTimeout", "120s", seconds,
		"How long a task that is excluded everywhere waits for a new executor before its jobs fail.")
)
