// Package yarnrpc speaks YARN's three protocols: a client's to the ResourceManager, and an
// ApplicationMaster's to the ResourceManager and to NodeManagers.
package yarnrpc

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/hibana-go/hibana/internal/hadoop"
	"github.com/hibana-go/hibana/internal/hadoop/ipc"
	"github.com/hibana-go/hibana/internal/hadoop/pb"
)

const (
	protocolPrefix = "org.apache.hadoop.yarn.api."
	propertyPrefix = "yarn.resourcemanager."
	// PrincipalProperty names the ResourceManager's Kerberos principal.
	PrincipalProperty = propertyPrefix + "principal"

	pollInterval = 100 * time.Millisecond
	nodeRunning  = 2
)

// ErrUnknownApplication reports an id that the ResourceManager never had, or has forgotten.
var ErrUnknownApplication = errors.New("the ResourceManager knows no such application")

// service is one of the ResourceManager's ports.
type service struct{ protocol, property, defaultPort string }

var (
	clientService    = service{"ApplicationClientProtocolPB", "address", "8032"}
	schedulerService = service{"ApplicationMasterProtocolPB", "scheduler.address", "8030"}
)

// locate finds the service on each ResourceManager. Unlike Hadoop, it does not fall back to this machine.
func (s service) locate(config *hadoop.Config) (ipc.Daemon, error) {
	suffixes, source := []string{""}, propertyPrefix+s.property
	if ids := config.List(propertyPrefix + "ha.rm-ids"); config.IsTrue(propertyPrefix+"ha.enabled") && len(ids) > 0 {
		suffixes, source = nil, source+".*"
		for _, id := range ids {
			suffixes = append(suffixes, "."+id)
		}
	}
	var addresses []string
	for _, suffix := range suffixes {
		address := config.Get(propertyPrefix + s.property + suffix)
		if address == "" {
			address = config.Get(propertyPrefix + "hostname" + suffix)
		}
		if address == "" {
			return ipc.Daemon{}, fmt.Errorf("no ResourceManager is configured: set %s to the folder of a yarn-site.xml that has %shostname%s or %[2]s%[4]s%[3]s",
				hadoop.ConfDirEnv, propertyPrefix, suffix, s.property)
		}
		if _, _, err := net.SplitHostPort(address); err != nil {
			address = net.JoinHostPort(address, s.defaultPort)
		}
		addresses = append(addresses, address)
	}
	return config.Daemon("ResourceManager", protocolPrefix+s.protocol, addresses, source+" in yarn-site.xml"), nil
}

// Client submits applications and asks about them.
type Client struct {
	rpc *ipc.Client
	// Addresses has one for each ResourceManager.
	Addresses []string
}

// NewClient does no I/O.
func NewClient(config *hadoop.Config) (*Client, error) {
	daemon, err := clientDaemon(config)
	if err != nil {
		return nil, err
	}
	return &Client{ipc.NewClient(daemon), daemon.Addresses}, nil
}

func clientDaemon(config *hadoop.Config) (ipc.Daemon, error) {
	daemon, err := clientService.locate(config)
	return config.Secure(daemon, hadoop.Trust{
		Principal: PrincipalProperty,
		Token:     func(_, _ string) hadoop.TokenFilter { return hadoop.TokenFilter{Kind: ipc.ResourceManagerToken} },
	}), err
}

// NewIssuer returns the source of the delegation tokens with which a container can be a [Client].
func NewIssuer(ctx context.Context, config *hadoop.Config) (hadoop.Issuer, error) {
	daemon, err := clientDaemon(config.WithoutTokens())
	if err != nil {
		return hadoop.Issuer{}, err
	}
	var names []string
	for _, address := range daemon.Addresses {
		name, err := config.TokenService(ctx, address)
		if err != nil { // the name of a standby that is gone must not hold up a submission
			name = address
		}
		names = append(names, name)
	}
	return hadoop.Issuer{Daemon: daemon, Kind: ipc.ResourceManagerToken, Service: strings.Join(names, ",")}, nil
}

// Close closes the connections.
func (c *Client) Close() error { return c.rpc.Close() }

// NewApplication returns a fresh id, and the size of the largest container.
func (c *Client) NewApplication(ctx context.Context) (ApplicationID, Resource, error) {
	var reply getNewApplicationResponse
	err := c.rpc.Call(ctx, "getNewApplication", pb.Empty{}, &reply)
	return reply.ApplicationID, reply.MaximumCapability, err
}

// Submit returns once the application is stored and in its queue, or has been turned down.
func (c *Client) Submit(ctx context.Context, app ApplicationSubmissionContext) (ApplicationReport, error) {
	for {
		if err := c.rpc.Call(ctx, "submitApplication", submitApplicationRequest{app}, &pb.Empty{}); err != nil {
			return ApplicationReport{}, err
		}
		report, err := c.Await(ctx, app.ApplicationID, func(r ApplicationReport) bool { return r.YarnApplicationState >= Accepted })
		if !errors.Is(err, ErrUnknownApplication) { // else the ResourceManager failed before it had stored it
			return report, err
		}
	}
}

// Report describes an application.
func (c *Client) Report(ctx context.Context, id ApplicationID) (ApplicationReport, error) {
	var reply getApplicationReportResponse
	err := c.rpc.Call(ctx, "getApplicationReport", getApplicationReportRequest{id}, &reply)
	return reply.ApplicationReport, known(id, err)
}

func known(id ApplicationID, err error) error {
	if ipc.IsRemote(err, "ApplicationNotFoundException") {
		return fmt.Errorf("%s: %w", id, ErrUnknownApplication)
	}
	return err
}

// Await returns the first report for which done is true, or that of the application's end.
func (c *Client) Await(ctx context.Context, id ApplicationID, done func(ApplicationReport) bool) (ApplicationReport, error) {
	for pause := 10 * time.Millisecond; ; pause = min(pause+pause/4, time.Second) {
		report, err := c.Report(ctx, id)
		if err != nil || report.YarnApplicationState.Ended() || done(report) {
			return report, err
		}
		if err := ipc.Sleep(ctx, pause); err != nil {
			return report, err
		}
	}
}

// Kill returns once the application has ended.
func (c *Client) Kill(ctx context.Context, id ApplicationID, why string) error {
	for {
		var reply killApplicationResponse
		if err := c.rpc.Call(ctx, "forceKillApplication", killApplicationRequest{id, why}, &reply); err != nil || reply.IsKillCompleted {
			return known(id, err)
		}
		if err := ipc.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// Racks maps each host that can run containers to its rack. A label leaves out the hosts that lack it.
func (c *Client) Racks(ctx context.Context, label string) (map[string]string, error) {
	var reply getClusterNodesResponse
	err := c.rpc.Call(ctx, "getClusterNodes", getClusterNodesRequest{[]int32{nodeRunning}}, &reply)
	racks := map[string]string{}
	for _, node := range reply.NodeReports {
		if label == "" || slices.Contains(node.NodeLabels, label) {
			racks[node.NodeID.Host] = node.RackName
		}
	}
	return racks, err
}
