package cluster

import (
	"context"
	"errors"
	"io"

	"github.com/hibana-go/hibana/internal/conf"
)

// Submitter runs drivers on a cluster, for `hibana submit`.
type Submitter interface {
	// Platform returns the GOOS/GOARCH to build a driver for.
	Platform(ctx context.Context) (string, error)
	// Submit returns once the cluster has accepted the driver and needs nothing more from this machine.
	Submit(ctx context.Context, s Submission) (id string, err error)
	// Follow copies the driver's output until it ends, and returns its exit status. The error says why
	// it ended, if it did not exit by itself. Cancelling ctx leaves the driver running.
	Follow(ctx context.Context, id string, stdout, stderr io.Writer) (status int, err error)
	// Status describes a submission or an application, as labels and values in the order to show them.
	Status(ctx context.Context, id string) ([]Field, error)
	// Kill stops a submission or an application. For one that has ended, it returns nil or [ErrEnded].
	Kill(ctx context.Context, id string) error
	Close() error
}

// ErrEnded reports that there was nothing left to kill.
var ErrEnded = errors.New("nothing to kill")

// Field is a line of a status.
type Field struct{ Label, Value string }

// Submission is a driver to run in cluster mode.
type Submission struct {
	// Binary is a local executable for Platform.
	Binary, Platform string
	// InImage says that Binary is a path in a Kubernetes pod's image instead. Platform is then empty.
	InImage bool
	Args    []string
	// Settings must reach the driver in [conf.SettingsEnv]. The name, master and deploy mode are set.
	Settings conf.Values
	// Files maps a file name in the driver's working folder to the local file to put there.
	// spark.files and spark.archives name these as ./NAME; their URLs are left as they were.
	Files map[string]string
}
