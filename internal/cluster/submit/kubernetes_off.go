//go:build nocloud && !kubernetes

package submit

import (
	"errors"
	"log/slog"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/conf"
)

// ErrNoKubernetes is the answer of a command that was built without Kubernetes' libraries.
var ErrNoKubernetes = errors.New("this hibana command was built with the tag nocloud, which leaves out Kubernetes")

func newKubernetesSubmitter(conf.Values, *slog.Logger) (cluster.Submitter, error) {
	return nil, ErrNoKubernetes
}
