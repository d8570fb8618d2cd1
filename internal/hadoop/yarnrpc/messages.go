package yarnrpc

import "github.com/hibana-go/hibana/internal/hadoop/ipc"

// Each message has the name that Hadoop gives it, and only the fields used here.

// ApplicationID names an application.
type ApplicationID struct {
	ID               int32 `pb:"1"`
	ClusterTimestamp int64 `pb:"2"`
}

// ApplicationAttemptID names one run of an application's master. They count from 1.
type ApplicationAttemptID struct {
	ApplicationID ApplicationID `pb:"1"`
	AttemptID     int32         `pb:"2"`
}

// ContainerID names a container.
type ContainerID struct {
	AppAttemptID ApplicationAttemptID `pb:"2"`
	ID           int64                `pb:"3"`
}

// NodeID is the address of a NodeManager.
type NodeID struct {
	Host string `pb:"1"`
	Port int32  `pb:"2"`
}

// Resource is the size of a container. Memory is in MiB.
type Resource struct {
	Memory       int64 `pb:"1"`
	VirtualCores int32 `pb:"2"`
}

// Priority orders an application's requests, and tells their containers apart.
type Priority struct {
	Priority int32 `pb:"1"`
}

// URL is the place of a file.
type URL struct {
	Scheme string `pb:"1"`
	Host   string `pb:"2"`
	Port   int32  `pb:"3,optional"`
	File   string `pb:"4"`
}

// LocalResource is a file that a NodeManager downloads for a container.
type LocalResource struct {
	Resource   URL   `pb:"1"`
	Size       int64 `pb:"2"`
	Timestamp  int64 `pb:"3"`
	Type       int32 `pb:"4"`
	Visibility int32 `pb:"5"`
}

// StringLocalResourceMap gives a file its name in the container's working folder.
type StringLocalResourceMap struct {
	Key   string        `pb:"1"`
	Value LocalResource `pb:"2"`
}

// StringStringMap is an environment variable.
type StringStringMap struct {
	Key   string `pb:"1"`
	Value string `pb:"2"`
}

// ContainerLaunchContext says what a container runs. A shell expands its names, variables and command.
type ContainerLaunchContext struct {
	LocalResources []StringLocalResourceMap `pb:"1"`
	Tokens         []byte                   `pb:"2"`
	Environment    []StringStringMap        `pb:"4"`
	Command        []string                 `pb:"5"`
}

// ApplicationSubmissionContext describes a new application.
type ApplicationSubmissionContext struct {
	ApplicationID            ApplicationID          `pb:"1"`
	ApplicationName          string                 `pb:"2"`
	Queue                    string                 `pb:"3"`
	AMContainerSpec          ContainerLaunchContext `pb:"5"`
	CancelTokensWhenComplete bool                   `pb:"6"`
	MaxAppAttempts           int32                  `pb:"8"`
	Resource                 Resource               `pb:"9"`
	ApplicationType          string                 `pb:"10"`
	ApplicationTags          []string               `pb:"12"`
	// AMContainerResourceRequest, if there is one, counts in place of Resource.
	AMContainerResourceRequest []ResourceRequest `pb:"17"`
}

// ApplicationReport is what the ResourceManager knows of an application. Times are in Unix milliseconds.
type ApplicationReport struct {
	ApplicationID               ApplicationID        `pb:"1"`
	User                        string               `pb:"2"`
	Queue                       string               `pb:"3"`
	Name                        string               `pb:"4"`
	Host                        string               `pb:"5"`
	RPCPort                     int32                `pb:"6"`
	YarnApplicationState        State                `pb:"8"`
	TrackingURL                 string               `pb:"9"`
	Diagnostics                 string               `pb:"10"`
	StartTime                   int64                `pb:"11"`
	FinishTime                  int64                `pb:"12"`
	FinalApplicationStatus      FinalStatus          `pb:"13"`
	OriginalTrackingURL         string               `pb:"15"`
	CurrentApplicationAttemptID ApplicationAttemptID `pb:"16"`
	ApplicationTags             []string             `pb:"20"`
}

// ResourceRequest sets how many containers are still wanted at a host, a rack or [Anywhere].
type ResourceRequest struct {
	Priority      Priority `pb:"1"`
	ResourceName  string   `pb:"2"`
	Capability    Resource `pb:"3"`
	NumContainers int32    `pb:"4"`
	// RelaxLocality, if false for a rack or Anywhere, allows only the hosts that are asked for.
	RelaxLocality bool `pb:"5"`
	// NodeLabelExpression is allowed only for Anywhere, and then holds for the whole priority.
	NodeLabelExpression string `pb:"6,optional"`
	AllocationRequestID int64  `pb:"8"`
}

// Container is a grant of room on a node.
type Container struct {
	ID             ContainerID `pb:"1"`
	NodeID         NodeID      `pb:"2"`
	Resource       Resource    `pb:"4"`
	Priority       Priority    `pb:"5"`
	ContainerToken ipc.Token   `pb:"6"`
}

// ContainerStatus says how a container ended.
type ContainerStatus struct {
	ContainerID ContainerID `pb:"1"`
	Diagnostics string      `pb:"3"`
	ExitStatus  int32       `pb:"4"`
}

type nodeReport struct {
	NodeID     NodeID   `pb:"1"`
	RackName   string   `pb:"3"`
	NodeState  int32    `pb:"7"`
	NodeLabels []string `pb:"10"`
}

type nmToken struct {
	NodeID NodeID    `pb:"1"`
	Token  ipc.Token `pb:"2"`
}

type getNewApplicationResponse struct {
	ApplicationID     ApplicationID `pb:"1"`
	MaximumCapability Resource      `pb:"2"`
}

type submitApplicationRequest struct {
	ApplicationSubmissionContext ApplicationSubmissionContext `pb:"1"`
}

type getApplicationReportRequest struct {
	ApplicationID ApplicationID `pb:"1"`
}

type getApplicationReportResponse struct {
	ApplicationReport ApplicationReport `pb:"1"`
}

type killApplicationRequest struct {
	ApplicationID ApplicationID `pb:"1"`
	Diagnostics   string        `pb:"2,optional"`
}

type killApplicationResponse struct {
	IsKillCompleted bool `pb:"1"`
}

type getClusterNodesRequest struct {
	NodeStates []int32 `pb:"1"`
}

type getClusterNodesResponse struct {
	NodeReports []nodeReport `pb:"1"`
}

type registerApplicationMasterRequest struct {
	Host        string `pb:"1"`
	RPCPort     int32  `pb:"2"`
	TrackingURL string `pb:"3"`
}

type registerApplicationMasterResponse struct {
	MaximumCapability Resource `pb:"1"`
}

type allocateRequest struct {
	Ask         []ResourceRequest `pb:"1"`
	Release     []ContainerID     `pb:"2"`
	ResponseID  int32             `pb:"4"`
	TrackingURL string            `pb:"11,optional"`
}

type allocateResponse struct {
	ResponseID                 int32             `pb:"2"`
	AllocatedContainers        []Container       `pb:"3"`
	CompletedContainerStatuses []ContainerStatus `pb:"4"`
	UpdatedNodes               []nodeReport      `pb:"6"`
	Preempt                    preemptionMessage `pb:"8"`
	NMTokens                   []nmToken         `pb:"9"`
	AMRMToken                  *ipc.Token        `pb:"12"`
}

type preemptionMessage struct {
	StrictContract strictPreemptionContract `pb:"1"`
	Contract       preemptionContract       `pb:"2"`
}

type strictPreemptionContract struct {
	Container []preemptionContainer `pb:"1"`
}

type preemptionContract struct {
	Container []preemptionContainer `pb:"2"`
}

type preemptionContainer struct {
	ID ContainerID `pb:"1"`
}

type finishApplicationMasterRequest struct {
	Diagnostics            string      `pb:"1"`
	FinalApplicationStatus FinalStatus `pb:"3"`
}

type finishApplicationMasterResponse struct {
	IsUnregistered bool `pb:"1"`
}

type startContainerRequest struct {
	ContainerLaunchContext ContainerLaunchContext `pb:"1"`
	ContainerToken         ipc.Token              `pb:"2"`
}

type startContainersRequest struct {
	StartContainerRequest []startContainerRequest `pb:"1"`
}

type startContainersResponse struct {
	FailedRequests []containerExceptionMap `pb:"3"`
}

type stopContainersRequest struct {
	ContainerID []ContainerID `pb:"1"`
}

type stopContainersResponse struct {
	FailedRequests []containerExceptionMap `pb:"2"`
}

type containerExceptionMap struct {
	Exception serializedException `pb:"2"`
}

type serializedException struct {
	Message   string `pb:"1"`
	ClassName string `pb:"3"`
}
