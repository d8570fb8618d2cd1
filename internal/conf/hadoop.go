package conf

// Settings of the connections to Hadoop's daemons.
var (
	HadoopConnectTimeout = declare("hibana.hadoop.connectTimeout", "15s", duration,
		"How long to try a NameNode or ResourceManager that has not answered yet.")
	HadoopFailoverTimeout = declare("hibana.hadoop.failoverTimeout", "5min", duration,
		"How long to wait for a NameNode or ResourceManager that is restarting or failing over.")
)

// Settings of YARN.
var (
	Queue = declare("spark.yarn.queue", "default", text,
		"The YARN queue to run in.")
	StagingDir = declare("spark.yarn.stagingDir", "", text,
		"The HDFS folder under which the program is kept while it runs on YARN. Default: the user's home folder.")
	MaxAppAttempts = declare("spark.yarn.maxAppAttempts", "", atLeast(1),
		"How often YARN starts an ApplicationMaster that is lost, the first time included. Default: the cluster's setting.")
	AppMasterMemory = declare("spark.yarn.am.memory", "", processMemory,
		"The size of the ApplicationMaster's container in client mode. Default: 256m, or what YARN's virtual-memory check needs.")
	AppMasterWait = declare("spark.yarn.am.waitTime", "100s", milliseconds,
		"How long the ApplicationMaster waits for the driver to connect in client mode.")
	AllocateInterval = declare("spark.yarn.scheduler.heartbeat.interval-ms", "1000", withUnit("ms", positiveDuration),
		"The time between the ApplicationMaster's heartbeats while it waits for nothing.")
	ExecutorMemoryOverhead = declare("spark.executor.memoryOverhead", "", processMemory,
		"What an executor's YARN container or Kubernetes pod has beyond spark.executor.memory. Default: a tenth of that, at least 384m, or what YARN's virtual-memory check needs.")
	DriverMemoryOverhead = declare("spark.driver.memoryOverhead", "", processMemory,
		"The same for the driver in cluster mode.")
	YARNPlatform = declare("hibana.yarn.platform", "", oneOf("linux/amd64", "linux/arm64"),
		"What to build a program for in YARN's cluster mode. Default: this machine's platform if it runs Linux, else linux/amd64.")
)
