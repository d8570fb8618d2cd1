package conf

// Settings of HDFS and YARN.
var (
	HadoopConnectTimeout = declare("hibana.hadoop.connectTimeout", "15s", duration,
		"How long to try a NameNode or ResourceManager that has not answered yet.")
	HadoopFailoverTimeout = declare("hibana.hadoop.failoverTimeout", "5min", duration,
		"How long to wait for a NameNode or ResourceManager that is restarting or failing over.")
)
