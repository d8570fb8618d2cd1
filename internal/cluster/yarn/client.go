package yarn

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hibana-go/hibana/internal/cluster/yarn/wire"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop"
	"github.com/hibana-go/hibana/internal/hadoop/ipc"
	"github.com/hibana-go/hibana/internal/hadoop/yarnrpc"
	"github.com/hibana-go/hibana/internal/rpc"
)

const (
	applicationType = "HIBANA"
	// cleanupTimeout bounds the tidying up after a failure or an interrupt.
	cleanupTimeout = 30 * time.Second
	// queuedNotice is how long an application may wait in its queue before the user is told why.
	queuedNotice = 20 * time.Second
	uploads      = 4
)

// client submits applications and watches them, from outside the cluster.
type client struct {
	sizer
	rm   *yarnrpc.Client
	log  *slog.Logger
	root staging // opened by stagingOf
	// credentials are those of the application that submit has submitted.
	credentials credentials
}

func newClient(settings conf.Values, log *slog.Logger) (*client, error) {
	config, err := hadoop.Load(settings)
	if err != nil {
		return nil, err
	}
	rm, err := yarnrpc.NewClient(config)
	if err != nil {
		return nil, err
	}
	return &client{sizer: sizer{config, settings}, rm: rm, log: log}, nil
}

func (c *client) Close() error {
	if c.root.fs != nil {
		c.root.fs.Close()
	}
	return c.rm.Close()
}

func (c *client) stagingOf(ctx context.Context, id yarnrpc.ApplicationID) (s staging, err error) {
	if c.root.fs == nil {
		if c.root, err = openStagingRoot(ctx, c.config, c.settings); err != nil {
			return staging{}, err
		}
	}
	return c.root.of(id), nil
}

// application is what is submitted.
type application struct {
	name     string
	plan     *wire.Plan        // submit fills in all but the driver and the tracking URL
	files    map[string]string // local files by their staged names
	first    yarnrpc.Resource
	executor yarnrpc.Resource
}

// submit returns once the application is in its queue. If it fails, nothing is left behind.
func (c *client) submit(ctx context.Context, app application) (id yarnrpc.ApplicationID, err error) {
	id, largest, err := c.rm.NewApplication(ctx)
	if err != nil {
		return id, err
	}
	if err := errors.Join(app.role().check(app.first, largest), executorRole.check(app.executor, largest)); err != nil {
		return id, err
	}
	folder, err := c.stagingOf(ctx, id)
	if err != nil {
		return id, err
	}
	defer func() {
		if err != nil {
			c.abandon(ctx, id, err)
		}
	}()
	p := app.plan
	p.Application, p.User, p.Settings, p.Staging, p.Key = id.String(), c.config.User, c.settings.Given(), folder.url(), rpc.NewKey()
	if c.credentials, err = c.delegate(ctx, app); err != nil {
		return id, err
	}
	resources, err := c.stage(ctx, folder, app)
	if err != nil {
		return id, fmt.Errorf("staging the program (see %s): %w", conf.StagingDir.Name, err)
	}
	report, err := c.rm.Submit(ctx, yarnrpc.ApplicationSubmissionContext{
		ApplicationID: id, ApplicationName: app.name, ApplicationType: applicationType,
		Queue: conf.Queue.Get(c.settings), MaxAppAttempts: int32(min(conf.MaxAppAttempts.Get(c.settings), 1<<20)),
		Resource: app.first, AMContainerResourceRequest: c.labelledRequest(app.first),
		AMContainerSpec:          appMasterLaunch(resources, ipc.EncodeTokens(c.credentials.tokens)),
		CancelTokensWhenComplete: !c.credentials.keepTokens, ApplicationTags: conf.Tags.Get(c.settings),
	})
	if err != nil {
		return id, refused(err)
	}
	if report.YarnApplicationState > yarnrpc.Finished {
		return id, app.role().failure(report)
	}
	if err := c.root.sweep(ctx, c.rm); err != nil {
		c.log.Warn("could not remove old staging folders", "error", err)
	}
	return id, nil
}

// labelledRequest asks for the first container on nodes with a label. The submission's own label would hold for the executors too.
func (c *client) labelledRequest(size yarnrpc.Resource) []yarnrpc.ResourceRequest {
	label := conf.AppMasterNodeLabel.Get(c.settings)
	if label == "" {
		return nil
	}
	return []yarnrpc.ResourceRequest{{ResourceName: yarnrpc.Anywhere, Capability: size, NumContainers: 1, RelaxLocality: true, NodeLabelExpression: label}}
}

func (a application) role() role {
	if a.plan.GetDriver() != nil {
		return driverRole
	}
	return appMasterRole
}

func (c *client) stage(ctx context.Context, folder staging, app application) ([]yarnrpc.StringLocalResourceMap, error) {
	var stores []string
	if app.plan.Driver != nil { // in client mode the driver tells its executors, and no key need be staged
		stores = []string{hadoop.S3Prefix, hadoop.AzurePrefix}
	}
	site, err := c.config.SiteFile(stores...)
	if err != nil {
		return nil, err
	}
	if err := folder.fs.MkdirPrivate(ctx, folder.dir); err != nil {
		return nil, err
	}
	names := []string{siteFile, planFile}
	group, uploadCtx := errgroup.WithContext(ctx)
	group.SetLimit(uploads)
	group.Go(func() error { return folder.put(uploadCtx, siteFile, bytes.NewReader(site)) })
	group.Go(func() error { return folder.putMessage(uploadCtx, planFile, app.plan) })
	for name, content := range c.credentials.files {
		names = append(names, name)
		group.Go(func() error { return folder.put(uploadCtx, name, bytes.NewReader(content)) })
	}
	for name, local := range app.files {
		names = append(names, name)
		group.Go(func() error { return folder.putFile(uploadCtx, name, local) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return folder.resources(ctx, names...)
}

// awaitAttempt returns once an ApplicationMaster later than the given attempt runs, or the application has ended.
func (c *client) awaitAttempt(ctx context.Context, id yarnrpc.ApplicationID, after int32) (yarnrpc.ApplicationReport, error) {
	start, notice := time.Now(), queuedNotice
	return c.rm.Await(ctx, id, func(r yarnrpc.ApplicationReport) bool {
		if r.YarnApplicationState == yarnrpc.Accepted && time.Since(start) > notice {
			c.log.Warn("waiting for YARN to start the application", "id", id.String(), "queue", r.Queue, "why", brief(r.Diagnostics))
			notice *= 3
		}
		return r.YarnApplicationState == yarnrpc.Running && r.RPCPort > 0 && r.CurrentApplicationAttemptID.AttemptID > after
	})
}

func (c *client) removeStaging(ctx context.Context, id yarnrpc.ApplicationID) {
	folder, err := c.stagingOf(ctx, id)
	if err == nil {
		err = folder.remove(ctx)
	}
	if err != nil {
		c.log.Warn("could not remove the staging folder", "id", id.String(), "error", err)
	}
}

// abandon ends an application that may or may not have been submitted, even if ctx has ended.
func (c *client) abandon(ctx context.Context, id yarnrpc.ApplicationID, why error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	if err := c.rm.Kill(ctx, id, "its client gave up: "+brief(why.Error())); err != nil && !errors.Is(err, yarnrpc.ErrUnknownApplication) {
		c.log.Warn("could not stop the application", "id", id.String(), "error", err)
	}
	c.removeStaging(ctx, id)
}

func addressOf(report yarnrpc.ApplicationReport) string {
	return yarnrpc.NodeID{Host: report.Host, Port: report.RPCPort}.String()
}

// dialAppMaster does no I/O.
func dialAppMaster(key rpc.Key, address string) (wire.AppMasterClient, *rpc.Client, error) {
	transport, err := rpc.NewClient(key)
	if err != nil {
		return nil, nil, err
	}
	return wire.NewAppMasterClient(transport.Control, rpc.URL(address), rpc.ClientOptions(maxMessage)), transport, nil
}

// maxMessage leaves room for the longest command line that Linux allows.
const maxMessage = 16 << 20

func toBytes(strings []string) [][]byte {
	converted := make([][]byte, len(strings))
	for i, s := range strings {
		converted[i] = []byte(s)
	}
	return converted
}

func toStrings(slices [][]byte) []string {
	converted := make([]string, len(slices))
	for i, b := range slices {
		converted[i] = string(b)
	}
	return converted
}
