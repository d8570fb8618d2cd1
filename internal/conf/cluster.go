package conf

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// Settings of an application on a cluster, most of them also flags of `hibana submit`.
var (
	DeployMode = declare("spark.submit.deployMode", "client", oneOf("client", "cluster"),
		"Where the driver runs: on the submitting machine, or on the cluster.")
	Files = declare("spark.files", "", list,
		"Files, separated by commas, that tasks get from Task.File. PATH#NAME gives one another name.")
	Archives = declare("spark.archives", "", list,
		"Like spark.files, but each .zip, .jar, .tar, .tar.gz or .tgz is unpacked, and Task.File returns the folder.")
	DriverHost = declare("spark.driver.host", "", text,
		"The name or address at which executors reach the driver. Default: this machine's address on the route to the master.")
	DriverBindAddress = declare("spark.driver.bindAddress", "", text,
		"The address that the driver listens on. Default: spark.driver.host.")
	DriverPort = declare("spark.driver.port", "0", portNumber,
		"The port that the driver listens on. 0 takes a free one. In a Kubernetes pod the default is 7078.")
	DriverMemory = declare("spark.driver.memory", "1g", processMemory,
		"Memory that the driver is given in cluster mode. If set, it is also the driver's memory limit under `hibana submit`.")
	DriverCores = declare("spark.driver.cores", "1", atLeast(1),
		"Cores that the driver is given in cluster mode.")
	Supervise = declare("spark.driver.supervise", "false", boolean,
		"In a standalone cluster's cluster mode, start the driver again when it fails or its worker is lost.")
	ExecutorInstances = declare("spark.executor.instances", "", atLeast(0),
		"Executors to start. Default, or 0: as many as a standalone cluster has room for; 2 on YARN and Kubernetes.")
	MaxCores = declare("spark.cores.max", "", atLeast(1),
		"The most cores that the application takes from a standalone cluster. Default: all that are free.")
	MaxExecutorRetries = declare("spark.deploy.maxExecutorRetries", "10", failureLimit,
		"The application fails when this many executors in a row exit before they reach the driver. -1 is no limit.")
	SecretFile = declare("spark.authenticate.secret.file", "", text,
		"The standalone cluster's secret. Default: $HIBANA_SECRET_FILE, or hibana/secret in the user's configuration folder.")
)

func list(s string) ([]string, error) {
	var items []string
	for item := range strings.SplitSeq(s, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items, nil
}

// failureLimit reads a number of failures. As in Spark, -1 is no limit, and 0 acts as 1 does.
func failureLimit(s string) (int, error) {
	n, err := atLeast(-1)(s)
	if n < 0 {
		return math.MaxInt, err
	}
	return max(n, 1), err
}

func portNumber(s string) (int, error) {
	port, err := strconv.ParseUint(s, 10, 16)
	if err != nil {
		return 0, errors.New("want a port from 0 to 65535")
	}
	return int(port), nil
}
