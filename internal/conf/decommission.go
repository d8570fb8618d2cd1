package conf

// Settings of decommissioning: what an executor does when it is told that its machine is going away.
var (
	Decommission = declare("spark.decommission.enabled", "true", boolean,
		"Whether an executor that gets SIGTERM, or a notice from YARN, finishes its tasks and hands over its data before it exits.")
	DecommissionTimeout = declare("spark.executor.decommission.forceKillTimeout", "2min", seconds,
		"The longest that such an executor stays. 0 leaves that to whoever sent the signal.")
	DecommissionPeerTimeout = declare("hibana.decommission.peerTimeout", "20s", duration,
		"How long it waits for a new executor to hand its data to, if there is no other.")
	HandOverData = declare("spark.storage.decommission.enabled", "true", boolean,
		"Whether it hands over any data.")
	HandOverShuffles = declare("spark.storage.decommission.shuffleBlocks.enabled", "true", boolean,
		"Whether it hands over its shuffle output.")
	HandOverTransfers = declare("spark.storage.decommission.shuffleBlocks.maxThreads", "8", atLeast(1),
		"How many transfers of its shuffle output go on at once.")
	HandOverBlocks = declare("spark.storage.decommission.rddBlocks.enabled", "true", boolean,
		"Whether it hands over its cached blocks.")
	HandOverTries = declare("spark.storage.decommission.maxReplicationFailuresPerBlock", "3", atLeast(1),
		"How many copies of one block or map output may fail before it is left to be computed again.")
)
