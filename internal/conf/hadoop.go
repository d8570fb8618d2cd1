package conf

// Settings of the connections to Hadoop's daemons.
var (
	HadoopConnectTimeout = declare("hibana.hadoop.connectTimeout", "15s", duration,
		"How long to try a NameNode or ResourceManager that has not answered yet, or a Kerberos KDC.")
	HadoopFailoverTimeout = declare("hibana.hadoop.failoverTimeout", "5min", duration,
		"How long to wait for a NameNode or ResourceManager that is restarting or failing over.")
	ProxyUser = declare("hibana.hadoop.proxyUser", "", text,
		"Whom to act as on Hadoop, if the cluster lets the user who logs in act for others.")
)

// Settings of Kerberos.
var (
	Principal = declare("spark.kerberos.principal", "", text,
		"The Kerberos principal to log in as. Default: the one in the keytab or the ticket cache.")
	Keytab = declare("spark.kerberos.keytab", "", text,
		"The file with that principal's keys. In YARN's cluster mode the ApplicationMaster gets them too, to replace delegation tokens. Default: use the ticket cache.")
	RenewalCredentials = declare("spark.kerberos.renewal.credentials", "keytab", oneOf("keytab", "ccache"),
		"With ccache, a driver in YARN's client mode replaces delegation tokens even without a keytab, for as long as the ticket cache is kept fresh.")
	AccessFileSystems = declare("spark.kerberos.access.hadoopFileSystems", "", list,
		"The hdfs:// URLs, separated by commas, for which containers need delegation tokens besides fs.defaultFS and the staging folder.")
	UnrenewedFileSystems = declare("spark.yarn.kerberos.renewal.excludeHadoopFileSystems", "", list,
		"The hdfs:// URLs, separated by commas, whose tokens the ResourceManager must not try to renew.")
)

// Settings of YARN.
var (
	Queue = declare("spark.yarn.queue", "default", text,
		"The YARN queue to run in.")
	StagingDir = declare("spark.yarn.stagingDir", "", text,
		"An HDFS folder, which users may share. The program is kept in a folder of the user's name below it while it runs on YARN. Default: the user's home folder.")
	Tags = declare("spark.yarn.tags", "", list,
		"Tags, separated by commas, by which YARN can find the application.")
	AppMasterNodeLabel = declare("spark.yarn.am.nodeLabelExpression", "", text,
		"The label of the nodes that may run the ApplicationMaster, and so the driver in cluster mode. Default: the queue's.")
	ExecutorNodeLabel = declare("spark.yarn.executor.nodeLabelExpression", "", text,
		"The label of the nodes that may run executors. Default: the queue's.")
	WaitAppCompletion = declare("spark.yarn.submit.waitAppCompletion", "true", boolean,
		"Whether hibana submit waits for the application's end in YARN's cluster mode. False is the same as --detach.")
	MaxAppAttempts = declare("spark.yarn.maxAppAttempts", "", atLeast(0),
		"How often YARN starts an ApplicationMaster that is lost, the first time included. Default, or 0: the cluster's setting.")
	AppMasterMemory = declare("spark.yarn.am.memory", "", processMemory,
		"The size of the ApplicationMaster's container in client mode. Default: 256m, or what YARN's virtual-memory check needs.")
	AppMasterWait = declare("spark.yarn.am.waitTime", "100s", milliseconds,
		"How long the ApplicationMaster waits for the driver to connect in client mode.")
	AllocateInterval = declare("spark.yarn.scheduler.heartbeat.interval-ms", "1000", withUnit("ms", positiveDuration),
		"The time between the ApplicationMaster's heartbeats while it waits for nothing.")
	ExecutorMemoryOverhead = declare("spark.executor.memoryOverhead", "", withUnit("m", size(0)),
		"What an executor's YARN container or Kubernetes pod has beyond spark.executor.memory. Default: a tenth of that, at least 384m, or what YARN's virtual-memory check needs.")
	DriverMemoryOverhead = declare("spark.driver.memoryOverhead", "", withUnit("m", size(0)),
		"The same for the driver in cluster mode.")
	YARNPlatform = declare("hibana.yarn.platform", "", oneOf("linux/amd64", "linux/arm64"),
		"What to build a program for in YARN's cluster mode. Default: this machine's platform if it runs Linux, else linux/amd64.")
)
