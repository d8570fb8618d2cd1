package conf

import "strings"

// Settings of Kubernetes.
var (
	KubeContext = declare("spark.kubernetes.context", "", text,
		"The kubeconfig's context to use. Default: one whose server is the master's URL, else the current one.")
	KubeNamespace = declare("spark.kubernetes.namespace", "", text,
		"The namespace of the application's pods. Default: that of the context, or of the driver's own pod.")
	KubeImage = declare("spark.kubernetes.container.image", "", text,
		"The image of the application's pods. Default: the pod template's, else that of the driver's pod, else localhost/hibana:latest.")
	KubeCommandImage = declare("hibana.kubernetes.commandImage", "", text,
		"The stock image, if spark.kubernetes.container.image lacks the hibana command. An init container then copies it from here.")
	KubePullPolicy = declare("spark.kubernetes.container.image.pullPolicy", "IfNotPresent", oneOf("Always", "IfNotPresent", "Never"),
		"When nodes pull the image.")
	KubePullSecrets = declare("spark.kubernetes.container.image.pullSecrets", "", list,
		"The Secrets, separated by commas, with which nodes pull the image.")
	KubeNodeSelector = declareFamily("spark.kubernetes.node.selector.",
		"A label that the nodes of all pods must have. kubernetes.io/arch also says what to build the program for in cluster mode.")
	KubeScheduler = declare("spark.kubernetes.scheduler.name", "", text,
		"The scheduler of the application's pods. Default: the cluster's.")
	KubeOverheadFactor = declare("spark.kubernetes.memoryOverheadFactor", "0.1", between(0, 10),
		"The share of its memory that a pod gets on top, at least 384m, unless its memoryOverhead is set.")
	KubeScratchInMemory = declare("spark.kubernetes.local.dirs.tmpfs", "false", boolean,
		"Keep pods' scratch files in memory, where they count toward the pod's limit.")
	KubeDriverEnv = declareFamily("spark.kubernetes.driverEnv.",
		"An environment variable of the driver in Kubernetes' cluster mode.")
	KubeDriverPod = declare("spark.kubernetes.driver.pod.name", "", text,
		"The name of the driver's pod, which owns the executors. Default: a new name in cluster mode; the host name for a driver that runs in a pod.")
	KubeExecutorPrefix = declare("spark.kubernetes.executor.podNamePrefix", "", text,
		"How the names of executors' pods start. Default: the application's name and a random word.")
	KubeGracePeriod = declare("spark.kubernetes.executor.terminationGracePeriodSeconds", "", seconds,
		"How long an executor's pod has between SIGTERM and SIGKILL. Default: the pod template's, else 30s.")
	KubeDeleteOnTermination = declare("spark.kubernetes.executor.deleteOnTermination", "true", boolean,
		"Set it to false to keep the pods of executors that have ended, and their logs, until the driver's pod is deleted.")
	KubeBatchSize = declare("spark.kubernetes.allocation.batch.size", "10", atLeast(1),
		"The most executors' pods that are created at once.")
	KubeBatchDelay = declare("spark.kubernetes.allocation.batch.delay", "1s", milliseconds,
		"The wait between two such batches.")
	KubeMaxPending = declare("spark.kubernetes.allocation.maxPendingPods", "", atLeast(1),
		"The most executors' pods that may be waiting to start. Default: no limit.")
	KubeStartTimeout = declare("hibana.kubernetes.startTimeout", "2min", duration,
		"How long a pod's image, Secrets or permissions may be missing before an application with no executor fails. Lack of room or quota is waited out.")
	KubeAPITimeout = declare("hibana.kubernetes.apiTimeout", "5min", duration,
		"How long to wait for an API server that is restarting or throttling. An application that has started waits for ever.")
	BlockManagerPort = declare("spark.blockManager.port", "7079", portNumber,
		"On Kubernetes, the port at which an executor serves the others.")
	DriverBlockManagerPort = declare("spark.driver.blockManager.port", "", portNumber,
		"On Kubernetes, the port at which the driver serves the program. Default: spark.blockManager.port in a pod, and a free one elsewhere.")

	KubeDriver   = declarePod("driver", "The driver's", "hibana if it exists, else the namespace's default")
	KubeExecutor = declarePod("executor", "An executor's", "the driver's")
)

// Pod holds the settings that the driver's pod and the executors' each have, under names that differ only in the role.
type Pod struct {
	Image, ServiceAccount, RequestCores, LimitCores, TemplateFile, TemplateContainer Setting[string]
	Labels, Annotations, NodeSelector, Secrets, SecretKeys, Volumes                  Family
}

func declarePod(role, whose, defaultAccount string) Pod {
	prefix := "spark.kubernetes." + role + "."
	own := func(doc string) string {
		return strings.NewReplacer("WHOSE", whose, "whose", strings.ToLower(whose), "ROLE", role).Replace(doc)
	}
	return Pod{
		Image: declare(prefix+"container.image", "", text,
			own("WHOSE image. Default: spark.kubernetes.container.image.")),
		ServiceAccount: declare("spark.kubernetes.authenticate."+role+".serviceAccountName", "", text,
			own("WHOSE service account. Default: "+defaultAccount+".")),
		RequestCores: declare(prefix+"request.cores", "", text,
			own("WHOSE CPU request, such as 500m. Default: spark.ROLE.cores.")),
		LimitCores: declare(prefix+"limit.cores", "", text,
			own("WHOSE CPU limit. Default: none.")),
		TemplateFile: declare(prefix+"podTemplateFile", "", text,
			own("A local YAML file with the pod that whose pod starts from.")),
		TemplateContainer: declare(prefix+"podTemplateContainerName", "", text,
			own("WHOSE container in that template. Default: the first.")),
		Labels:       declareFamily(prefix+"label.", own("A label of whose pod.")),
		Annotations:  declareFamily(prefix+"annotation.", own("An annotation of whose pod.")),
		NodeSelector: declareFamily(prefix+"node.selector.", own("A label that whose node must have.")),
		Secrets:      declareFamily(prefix+"secrets.", own("The path in whose pod at which the Secret of this name is mounted.")),
		SecretKeys:   declareFamily(prefix+"secretKeyRef.", own("An environment variable of whose pod, as SECRET:KEY.")),
		Volumes: declareFamily(prefix+"volumes.",
			own("A volume of whose pod, as TYPE.NAME.mount.path and TYPE.NAME.options.OPTION. Those named spark-local-dir-… hold the scratch files.")),
	}
}
