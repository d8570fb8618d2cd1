//go:build !nocloud || kubernetes

package pods

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/conf"
)

// findCluster returns the API server that the settings name, with its credentials, and the namespace to use.
func findCluster(settings conf.Values) (_ *rest.Config, namespace string, _ error) {
	master, err := cluster.ParseMaster(conf.Master.Get(settings))
	if err != nil {
		return nil, "", err
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.MigrationRules = nil // they would write to the user's files
	kubeconfig, err := rules.Load()
	if err != nil {
		return nil, "", fmt.Errorf("reading the kubeconfig: %w", err)
	}
	overrides := &clientcmd.ConfigOverrides{
		CurrentContext: cmp.Or(conf.KubeContext.Get(settings), contextFor(kubeconfig, master.APIServer)),
		Context:        api.Context{Namespace: conf.KubeNamespace.Get(settings)},
	}
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
	config, err := loader.ClientConfig()
	switch {
	case clientcmd.IsEmptyConfig(err) && master.APIServer != "":
		return &rest.Config{Host: master.APIServer}, cmp.Or(overrides.Context.Namespace, "default"), nil
	case clientcmd.IsEmptyConfig(err):
		return nil, "", errors.New("master k8s needs a kubeconfig with a current context ($KUBECONFIG or ~/.kube/config), or a pod with a service account's token")
	case err != nil:
		return nil, "", fmt.Errorf("reading the kubeconfig: %w", err)
	}
	if master.APIServer != "" {
		// The current context may be another cluster's. Its credentials go only to a server that its own CA vouches for.
		hasCA := config.CAFile != "" || len(config.CAData) > 0
		if server, _ := url.Parse(master.APIServer); overrides.CurrentContext == "" && (!hasCA || server.Scheme != "https") {
			config = new(rest.Config)
		}
		config.Host = master.APIServer
	}
	namespace, _, err = loader.Namespace()
	return config, namespace, err
}

// contextFor returns a context whose cluster is at a URL, by preference the current one, or "" if there is none.
func contextFor(kubeconfig *api.Config, server string) string {
	for _, name := range append([]string{kubeconfig.CurrentContext}, slices.Sorted(maps.Keys(kubeconfig.Contexts))...) {
		if context := kubeconfig.Contexts[name]; context != nil && server != "" {
			if c := kubeconfig.Clusters[context.Cluster]; c != nil && endpoint(c.Server) == endpoint(server) {
				return name
			}
		}
	}
	return ""
}

// endpoint spells a URL in one way, so that two can be compared.
func endpoint(server string) string {
	u, err := url.Parse(server)
	if err != nil {
		return server
	}
	return u.Scheme + "://" + hostPort(u) + strings.TrimSuffix(u.Path, "/")
}

func hostPort(u *url.URL) string {
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), map[string]string{"http": "80"}[u.Scheme], "443"))
}
