package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/task"
)

const (
	// DriverPodPort is the port of a driver in a pod. It is Spark's, so that a NetworkPolicy written for Spark fits.
	DriverPodPort    = 7078
	defaultExecutors = 2
)

// InPod reports whether this process runs in a pod.
func InPod() bool { return os.Getenv("KUBERNETES_SERVICE_HOST") != "" }

// DriverPort is fixed in a pod, for NetworkPolicies. Elsewhere it is a free one, since drivers may share the machine.
func DriverPort(settings conf.Values) int {
	if InPod() && !conf.DriverPort.IsSet(settings) {
		return DriverPodPort
	}
	return conf.DriverPort.Get(settings)
}

// DriverHost returns this machine's address on the route to the API server.
func DriverHost(ctx context.Context, settings conf.Values, log *slog.Logger) (string, error) {
	h, answer, err := startHelper(ctx, "route", Application{Settings: settings.Given()}, log)
	if err != nil {
		return "", err
	}
	return answer.Host, h.stop()
}

type manager struct {
	helper *helper
	feed   *cluster.Feed
	// listening ends when the helper has exited.
	listening sync.WaitGroup
}

// Open returns a manager whose executors are pods.
func Open(ctx context.Context, app cluster.Application) (cluster.Manager, error) {
	described := Application{
		ID: app.ID, Name: app.Name, Binary: app.Binary, Driver: app.Driver, Key: app.Key,
		Cores: cmp.Or(app.Cores, conf.TaskCPUs.Get(app.Settings)), Memory: app.Memory, Settings: app.Settings.Given(),
	}
	for _, arg := range app.Args {
		described.Args = append(described.Args, []byte(arg))
	}
	h, _, err := startHelper(ctx, "manage", described, app.Log)
	if err != nil {
		return nil, err
	}
	m := &manager{helper: h, feed: cluster.NewFeed()}
	m.listening.Go(m.listen)
	return m, nil
}

func (m *manager) listen() {
	for {
		switch r, err := m.helper.receive(); {
		case err != nil:
			if err := m.helper.stop(); err != nil {
				m.feed.Send(cluster.Failed{Err: fmt.Errorf("the process that manages the executors' pods has ended: %w", err)})
			}
			return
		case r.Started != nil:
			m.feed.Send(*r.Started)
		case r.Exited != nil:
			m.feed.Send(*r.Exited)
		case r.Failure != "":
			m.feed.Send(cluster.Failed{Err: errors.New(r.Failure)})
		}
	}
}

func (m *manager) Events() <-chan cluster.Event { return m.feed.Events() }

func (m *manager) Request(_ context.Context, d cluster.Demand) error {
	if d.Executors == cluster.Unlimited {
		d.Executors = defaultExecutors
	}
	return m.helper.send(Order{Executors: &d.Executors})
}

func (m *manager) Release(_ context.Context, id task.ExecutorID) error {
	return m.helper.send(Order{Release: id})
}

// Replace implements [cluster.Replacer].
func (m *manager) Replace(_ context.Context, id task.ExecutorID) error {
	return m.helper.send(Order{Replace: id})
}

// Close returns once the pods' deletion has been asked for. If that fails the helper warns, and the job's outcome stands.
func (m *manager) Close(error) error {
	m.helper.input.Close()
	m.listening.Wait()
	m.feed.Close()
	return nil
}
