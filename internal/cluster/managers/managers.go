// Package managers picks the cluster manager that a master URL names.
package managers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/kubernetes"
	"github.com/hibana-go/hibana/internal/cluster/local"
	"github.com/hibana-go/hibana/internal/cluster/standalone"
	"github.com/hibana-go/hibana/internal/cluster/yarn"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/rpc"
)

// Open registers an application. No executor starts before the first [cluster.Manager.Request].
// The manager outlives ctx.
func Open(ctx context.Context, master cluster.Master, app cluster.Application) (cluster.Manager, error) {
	if os.Getenv(cluster.LaunchEnv) != "" { // or each executor would start executors, without end
		return nil, errors.New("this process was started as an executor but runs as a driver; call rdd.ServeIfExecutor first in main or TestMain")
	}
	switch master.Kind {
	case cluster.LocalCluster:
		return local.Open(master, app)
	case cluster.YARN:
		return yarn.Open(ctx, app)
	case cluster.Kubernetes:
		return kubernetes.Open(ctx, app)
	case cluster.Standalone:
		return standalone.Open(ctx, master, app)
	default:
		return nil, errors.New("this master has no cluster manager")
	}
}

// Listen opens the driver's port, and returns it with the host:port for [cluster.Application.Driver].
func Listen(ctx context.Context, master cluster.Master, settings conf.Values, key rpc.Key, log *slog.Logger) (*rpc.Server, string, error) {
	host, bind := conf.DriverHost.Get(settings), conf.DriverBindAddress.Get(settings)
	if host == "" && bind == "" {
		var err error
		if host, err = driverHost(ctx, master, settings, log); err != nil {
			return nil, "", fmt.Errorf("finding a route to the master: %w", err)
		}
	}
	port := conf.DriverPort.Get(settings)
	if master.Kind == cluster.Kubernetes {
		port = kubernetes.DriverPort(settings)
	}
	server, err := rpc.Listen(key, cmp.Or(bind, host), port, log)
	if err != nil {
		return nil, "", fmt.Errorf("opening the driver's port (see %s and %s): %w", conf.DriverHost.Name, conf.DriverPort.Name, err)
	}
	if host == "" {
		return server, server.Address(), nil
	}
	return server, net.JoinHostPort(host, strconv.Itoa(server.Port())), nil
}

// driverHost leaves loopback only for a master that is elsewhere.
func driverHost(ctx context.Context, master cluster.Master, settings conf.Values, log *slog.Logger) (string, error) {
	switch master.Kind {
	case cluster.Standalone:
		return rpc.HostToward(master.Addresses...)
	case cluster.YARN:
		return yarn.DriverHost(settings)
	case cluster.Kubernetes:
		return kubernetes.DriverHost(ctx, settings, log)
	default:
		return rpc.Loopback, nil
	}
}
