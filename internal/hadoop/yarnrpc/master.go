package yarnrpc

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hibana-go/hibana/internal/hadoop"
	"github.com/hibana-go/hibana/internal/hadoop/ipc"
	"github.com/hibana-go/hibana/internal/hadoop/sasl"
)

// nodeTimeout is how long a NodeManager gets. Another node can run the container meanwhile.
const nodeTimeout = 10 * time.Second

// ErrResync reports a new ResourceManager, which knows the running containers but none of the requests.
var ErrResync = errors.New("the ResourceManager has restarted")

// Master is an ApplicationMaster's side of YARN. One goroutine calls Allocate and Finish; any may
// start and stop containers.
type Master struct {
	// Largest is the size of the largest container in the application's queue, or zero if unknown.
	Largest Resource

	rpc        *ipc.Client
	protection sasl.Policy
	self       registerApplicationMasterRequest
	responseID int32

	mu         sync.Mutex
	nodeTokens map[NodeID]ipc.Token
}

// Register announces the ApplicationMaster that listens at self, with the tokens of its container.
func Register(ctx context.Context, config *hadoop.Config, tokens []ipc.Token, self NodeID, trackingURL string) (*Master, error) {
	daemon, err := schedulerService.locate(config)
	if err != nil {
		return nil, err
	}
	token := hadoop.TokenFilter{Kind: ipc.AppMasterToken}.Find(tokens)
	if token == nil {
		return nil, errors.New("the container has no token for the ResourceManager")
	}
	daemon.ConnectTimeout = daemon.FailoverTimeout // it has just started this container, so the address is right
	m := &Master{
		rpc: ipc.NewClient(daemon), protection: daemon.Protection, nodeTokens: map[NodeID]ipc.Token{},
		self: registerApplicationMasterRequest{self.Host, self.Port, trackingURL},
	}
	m.rpc.SetToken(*token)
	m.Largest, err = m.register(ctx)
	return m, err
}

func (m *Master) register(ctx context.Context) (Resource, error) {
	var reply registerApplicationMasterResponse
	err := m.rpc.Call(ctx, "registerApplicationMaster", m.self, &reply)
	if ipc.IsRemote(err, "InvalidApplicationMasterRequestException") { // it worked, but the reply was lost
		err = nil
	}
	m.responseID = 0
	return reply.MaximumCapability, err
}

// call registers again with a ResourceManager that has restarted, and then returns [ErrResync].
func (m *Master) call(ctx context.Context, method string, request, reply any) error {
	err := m.rpc.Call(ctx, method, request, reply)
	if !ipc.IsRemote(err, "ApplicationMasterNotRegisteredException") {
		return err
	}
	if _, err := m.register(ctx); err != nil {
		return err
	}
	return ErrResync
}

// Allocation is the answer to a heartbeat.
type Allocation struct {
	Granted []Container
	Ended   []ContainerStatus
	Notice  Notice
}

// Allocate is the heartbeat. It changes the requests and gives containers back. An empty trackingURL leaves it as it is.
func (m *Master) Allocate(ctx context.Context, asks []ResourceRequest, release []ContainerID, trackingURL string) (Allocation, error) {
	request := allocateRequest{Ask: asks, Release: release, ResponseID: m.responseID}
	if trackingURL != "" && trackingURL != m.self.TrackingURL {
		m.self.TrackingURL, request.TrackingURL = trackingURL, trackingURL
	}
	var reply allocateResponse
	if err := m.call(ctx, "allocate", request, &reply); err != nil {
		return Allocation{}, err
	}
	m.responseID = reply.ResponseID
	// New tokens come when the ResourceManager changes its keys, and the old ones soon stop working.
	if reply.AMRMToken != nil {
		m.rpc.SetToken(*reply.AMRMToken)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, t := range reply.NMTokens {
		m.nodeTokens[t.NodeID] = t.Token
	}
	return Allocation{reply.AllocatedContainers, reply.CompletedContainerStatuses, reply.notice()}, nil
}

// Finish returns once the ResourceManager has stored the outcome, so that it starts no other attempt.
func (m *Master) Finish(ctx context.Context, status FinalStatus, diagnostics string) error {
	defer m.rpc.Close()
	for {
		var reply finishApplicationMasterResponse
		err := m.call(ctx, "finishApplicationMaster", finishApplicationMasterRequest{diagnostics, status}, &reply)
		if reply.IsUnregistered || err != nil && !errors.Is(err, ErrResync) {
			return err
		}
		if err := ipc.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// Start has a container's NodeManager run a command in it.
func (m *Master) Start(ctx context.Context, c Container, launch ContainerLaunchContext) error {
	var reply startContainersResponse
	request := startContainersRequest{[]startContainerRequest{{launch, c.ContainerToken}}}
	err := m.callNode(ctx, c.NodeID, "startContainers", request, &reply)
	return firstFailure(err, reply.FailedRequests)
}

// Stop has a container's NodeManager kill it. One that has already ended keeps its exit status.
func (m *Master) Stop(ctx context.Context, c Container) error {
	var reply stopContainersResponse
	err := m.callNode(ctx, c.NodeID, "stopContainers", stopContainersRequest{[]ContainerID{c.ID}}, &reply)
	return firstFailure(err, reply.FailedRequests)
}

func firstFailure(err error, failed []containerExceptionMap) error {
	if err == nil && len(failed) > 0 {
		return ipc.NewRemoteError(failed[0].Exception.ClassName, failed[0].Exception.Message)
	}
	return err
}

func (m *Master) callNode(ctx context.Context, node NodeID, method string, request, reply any) error {
	m.mu.Lock()
	token, ok := m.nodeTokens[node]
	m.mu.Unlock()
	if !ok {
		return fmt.Errorf("the ResourceManager sent no token for %s", node)
	}
	client := ipc.NewClient(ipc.Daemon{
		Name: "NodeManager", Protocol: protocolPrefix + "ContainerManagementProtocolPB",
		Addresses: []string{node.String()}, Source: "named by the ResourceManager",
		ConnectTimeout: nodeTimeout, FailoverTimeout: nodeTimeout, Protection: m.protection,
	})
	defer client.Close()
	client.SetToken(token)
	return client.Call(ctx, method, request, reply)
}
