//go:build !nocloud || kubernetes

package submit

import "github.com/hibana-go/hibana/internal/cluster/kubernetes/pods"

var newKubernetesSubmitter = pods.NewSubmitter
